"""The tables of review queues. Times are seconds since 1970, by each queue's own clock."""

from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

from storage.database import metadata


class JsonText(sa.TypeDecorator[Any]):
    """JSON in a text column. LIKE can search it, and it can hold the NUL that PostgreSQL's text cannot."""

    impl = Text
    cache_ok = True

    @staticmethod
    def encode(value: Any) -> str | None:
        return None if value is None else orjson.dumps(value).decode()

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return self.encode(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else orjson.loads(value)


def _of_queue(name: str, *parts: sa.schema.SchemaItem, **options: Any) -> sa.Table:
    owner: Column[int] = Column("queue_id", sa.ForeignKey("queues.id", ondelete="CASCADE"), primary_key=True)
    return sa.Table(name, metadata, owner, *parts, **options)


def _index_where_set(*columns: str) -> sa.Index:
    is_set = sa.text(f"{columns[-1]} IS NOT NULL")
    return sa.Index(None, "queue_id", *columns, sqlite_where=is_set, postgresql_where=is_set)


queues = sa.Table(
    "queues",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("tag", Text, nullable=False),  # starts each case's id, so that a new queue reuses no ids
    Column("options", JsonText, nullable=False),
    Column("created", Double, nullable=False),
    Column("clock", Double),  # the latest time that a caller gave
    Column("started", Double),  # when the first event came
    Column("due", Double),  # no case's deadline comes before this
    Column("purged", Double),
    Column("last_case", BigInteger, nullable=False, default=0),
    Column("open_cases", BigInteger, nullable=False, default=0),
    Column("last_review", Double),
    Column("review_credit", Double, nullable=False, default=0),
    Column("audit_credit", Double, nullable=False, default=0),
)

cases = _of_queue(
    "queue_cases",
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("state", Text, nullable=False),
    # When an open case expires, or a lease ends. An expired case keeps it until its chance of an audit.
    Column("deadline", Double),
    Column("open_key", BigInteger),  # the key's hash, for as long as events may join
    Column("key_hash", BigInteger, nullable=False),
    Column("kind_hash", BigInteger, nullable=False),
    Column("host_hash", BigInteger, nullable=False),
    Column("count", BigInteger, nullable=False),
    Column("first_seen", Double, nullable=False),
    Column("last_seen", Double, nullable=False),
    Column("rule", Integer, nullable=False),  # 1 for always_inspect, −1 for never_inspect
    Column("prior", Double, nullable=False),
    Column("novelty", Double, nullable=False),
    Column("severity", Double),
    Column("attack_value", Double, nullable=False),
    Column("inspection_cost", Double, nullable=False),
    Column("handed_out", Double),
    Column("chosen_by", Text),
    Column("score", Double),
    Column("inspection_probability", Double),
    Column("verdict", Text),
    Column("judged", Double),
    Column("ended", Double),  # when it was closed or expired
    Column("overflowed", Boolean, nullable=False),
    Column("audit_probability", Double),
    Column("audit_time", Double),  # when it was due to expire
    Column("audited", Boolean, nullable=False),
    Column("features", JsonText, nullable=False),
    Column("kind", JsonText, nullable=False),
    Column("host", JsonText),
    Column("key", JsonText, nullable=False),
    Column("novelty_reasons", JsonText, nullable=False),
    Column("reasons", JsonText),
    Column("note", JsonText),
    Column("lesson", JsonText),  # what its verdict added to the weights, so that it can be taken back
    Column("lead", Integer, nullable=False),  # the highest-scoring of `events`
    Column("events", JsonText, nullable=False),  # last, since SQLite reads a row from its start
    sa.Index(None, "queue_id", "state", "number"),
    _index_where_set("state", "deadline"),
    _index_where_set("open_key"),
    _index_where_set("handed_out"),
    _index_where_set("verdict", "judged"),
    _index_where_set("overflowed", "ended"),
)

# How often each key and each kind has been seen. `hash` is keyed, so no row holds an event's values.
sightings = _of_queue(
    "queue_sightings",
    Column("hash", BigInteger, primary_key=True, autoincrement=False),
    Column("hours", Double, nullable=False),
    Column("last_hour", BigInteger, nullable=False),
    Column("quiet_hours", BigInteger),
    Column("count", BigInteger, nullable=False),
    Column("peak", Double, nullable=False),
    sqlite_with_rowid=False,
)

# What verdicts have taught about each key, kind and host.
weights = _of_queue(
    "queue_weights",
    Column("hash", BigInteger, primary_key=True, autoincrement=False),
    Column("evidence", Double, nullable=False),
    Column("precision", Double, nullable=False),
    Column("malicious", BigInteger, nullable=False),
    Column("benign", BigInteger, nullable=False),
    Column("updated", Double, nullable=False),
    sqlite_with_rowid=False,
)

# The report's figures, so that it never reads the cases. `kind` is "" for a figure of the whole queue.
totals = _of_queue(
    "queue_totals",
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    Column("kind", JsonText, primary_key=True),
    Column("amount", Double, nullable=False),
    sqlite_with_rowid=False,
)

# The case of each alert that `deduplicate_by` identified.
alerts = _of_queue(
    "queue_alerts",
    Column("hash", BigInteger, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
    Column("time", Double, nullable=False),
    sa.Index(None, "queue_id", "time"),
    sqlite_with_rowid=False,
)

# The reply to each call that had an Idempotency-Key.
receipts = _of_queue(
    "queue_receipts",
    Column("hash", BigInteger, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("reply", LargeBinary, nullable=False),
    sa.Index(None, "queue_id", "time"),
)
