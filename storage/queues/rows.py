"""The queries on one review queue. Rows go in and out as dicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from storage.database import Database
from storage.queues.tables import JsonText, alerts, cases, queues, receipts, sightings, totals, weights

Row = dict[str, Any]

_VALUES_IN_A_QUERY = 10_000  # SQLite takes 32,766 parameters, and PostgreSQL 65,535
_QUEUE: Any = sa.bindparam("queue")
_VALUES: Any = sa.bindparam("values", expanding=True)
_OPEN_COLUMNS = (
    *("number", "key_hash", "kind_hash", "host_hash", "first_seen", "last_seen", "rule", "audited"),
    *("prior", "novelty", "severity", "attack_value", "inspection_cost"),
)
_NUMERIC_COLUMNS = tuple(column for column in cases.c if not isinstance(column.type, sa.TypeDecorator))
_ADD_CASES = cases.insert()
_SAVE_QUEUE = queues.update().where(queues.c.id == _QUEUE)
_SAVE_CASES = cases.update().where(cases.c.queue_id == _QUEUE, cases.c.number == sa.bindparam("case"))


class CaseFilter(NamedTuple):
    states: Sequence[str] = ()
    verdicts: Sequence[str] = ()
    since: float | None = None  # by `last_seen`
    until: float | None = None  # by `first_seen`
    search: str | None = None
    before: int | None = None  # a case's number


class HashedRows:
    """One queue's rows of a table whose key is a hash."""

    def __init__(self, rows: "QueueRows", table: sa.Table) -> None:
        self._rows, self._table = rows, table

    def get(self, hashes: Iterable[int]) -> dict[int, Row]:
        return self._rows.lookup(self._table.c.hash, hashes)

    def put(self, rows: Iterable[Row]) -> None:
        self._rows.upsert(self._table, rows)


class QueueRows:
    """`queue` is the queue's own row. Changes to it are saved when the transaction ends."""

    def __init__(self, database: Database, connection: sa.Connection, queue: Row) -> None:
        self.connection, self.queue = connection, queue
        self._database, self._saved, self._id = database, dict(queue), queue["id"]
        self.sightings, self.weights = HashedRows(self, sightings), HashedRows(self, weights)
        self.alerts, self.receipts = HashedRows(self, alerts), HashedRows(self, receipts)

    def save_queue(self) -> None:
        if changed := {name: value for name, value in self.queue.items() if value != self._saved[name]}:
            self.connection.execute(_SAVE_QUEUE, changed | {"queue": self._id})

    # Cases

    def cases(self, numbers: Iterable[int], *, with_text: bool = True) -> dict[int, Row]:
        return self.lookup(cases.c.number, numbers, () if with_text else _NUMERIC_COLUMNS)

    def joinable_cases(self, key_hashes: Iterable[int]) -> dict[int, Row]:
        return self.lookup(cases.c.open_key, key_hashes)

    def add_cases(self, rows: Sequence[Row]) -> None:
        self._write(_ADD_CASES, rows)

    def change_cases(self, changes: Mapping[int, Row]) -> None:
        """Sets columns of the cases with these numbers."""
        by_columns: dict[tuple[str, ...], list[Row]] = {}
        for number, change in changes.items():
            by_columns.setdefault(tuple(change), []).append(change | {"case": number})
        for alike in by_columns.values():
            self._write(_SAVE_CASES, alike)

    def open_cases(self) -> dict[str, Sequence[Any]]:
        """What choosing needs of every open case, column by column."""
        columns = [*(cases.c[name] for name in _OPEN_COLUMNS), sa.type_coerce(cases.c.features, sa.Text)]
        found = self._of_cases(sa.select(*columns).where(cases.c.state == "open").order_by(cases.c.number))
        *numbers, features = list(zip(*found.all(), strict=True)) or [()] * len(columns)
        return dict(zip(_OPEN_COLUMNS, numbers, strict=True)) | {
            "features": orjson.loads(f"[{','.join(features)}]")
        }

    def due_cases(self, states: Sequence[str], time: float) -> list[Row]:
        """The cases whose deadline has come by then, earliest first, without their events."""
        query = sa.select(*_NUMERIC_COLUMNS).where(cases.c.state.in_(states), cases.c.deadline <= time)
        return _dicts(self._of_cases(query.order_by(cases.c.deadline, cases.c.number)))

    def next_deadline(self) -> float | None:
        earliest = sa.select(sa.func.min(cases.c.deadline)).where(cases.c.deadline.is_not(None))
        found = (self._of_cases(earliest.where(cases.c.state == s)).scalar() for s in ("open", "in_review"))
        return min((time for time in found if time is not None), default=None)

    def oldest_open(self) -> float | None:
        query = sa.select(cases.c.first_seen).where(cases.c.state == "open")
        return self._of_cases(query.order_by(cases.c.number).limit(1)).scalar()

    def count_in_review(self) -> int:
        return self._of_cases(sa.select(sa.func.count()).where(cases.c.state == "in_review")).scalar_one()

    def reviews_by_kind(self, since: float) -> dict[int, int]:
        query = sa.select(cases.c.kind_hash, sa.func.count()).where(cases.c.handed_out > since)
        return dict(self._of_cases(query.group_by(cases.c.kind_hash)).all())

    def malicious_cases(self, since: float) -> Sequence[tuple[int, int, float]]:
        """The host, the kind and the latest time of those that were judged since then."""
        columns = cases.c.host_hash, cases.c.kind_hash
        query = sa.select(*columns, sa.func.max(cases.c.last_seen)).group_by(*columns)
        return self._of_cases(query.where(cases.c.verdict == "malicious", cases.c.judged > since)).all()

    def find_cases(self, wanted: CaseFilter, limit: int) -> list[Row]:
        """The newest first."""
        query = sa.select(cases).order_by(cases.c.number.desc()).limit(limit)
        for column, values in ((cases.c.state, wanted.states), (cases.c.verdict, wanted.verdicts)):
            query = query.where(column.in_(values)) if values else query
        if wanted.since is not None:
            query = query.where(cases.c.last_seen >= wanted.since)
        if wanted.until is not None:
            query = query.where(cases.c.first_seen < wanted.until)
        if wanted.before is not None:
            query = query.where(cases.c.number < wanted.before)
        if wanted.search:
            text = orjson.dumps(wanted.search).decode()[1:-1]
            searched = (sa.type_coerce(column, sa.Text) for column in (cases.c.note, cases.c.events))
            query = query.where(sa.or_(*(column.icontains(text, autoescape=True) for column in searched)))
        return _dicts(self._of_cases(query))

    def delete_overflow(self, keep: int) -> None:
        """Deletes all but the latest cases that a flood expired, and the sightings that only it made."""
        flooded = sa.select(cases.c.number, cases.c.key_hash, cases.c.kind_hash).where(
            cases.c.overflowed == sa.true(), cases.c.ended.is_not(None), cases.c.verdict.is_(None)
        )
        surplus = self._of_cases(flooded.order_by(cases.c.ended.desc()).offset(keep)).all()
        for part in _parts(number for number, *_ in surplus):
            self._delete(cases, cases.c.number.in_(part))
        for part in _parts({hash for _, *hashes in surplus for hash in hashes}):
            self._delete(sightings, sightings.c.hash.in_(part), sightings.c.quiet_hours.is_(None))

    # The report's totals

    def add_to_totals(self, amounts: Mapping[tuple[int, str, str], float]) -> None:
        """The keys are (hour, name, kind)."""
        rows = (
            {"hour": hour, "name": name, "kind": kind, "amount": amount}
            for (hour, name, kind), amount in amounts.items()
            if amount
        )
        self.upsert(totals, rows, add=True)

    def totals(self, first_hour: int, last_hour: int, step: int) -> Sequence[tuple[int, str, float]]:
        """The whole queue's figures, summed over steps of so many hours: (step's number, name, amount)."""
        place = ((totals.c.hour - first_hour) // step).label("place")
        return self._sums(place, first_hour, last_hour, totals.c.kind == "")

    def totals_by_kind(self, first_hour: int, last_hour: int) -> Sequence[tuple[str, str, float]]:
        return self._sums(totals.c.kind, first_hour, last_hour, totals.c.kind != "")

    def _sums(self, by: Any, first_hour: int, last_hour: int, condition: Any) -> Sequence[Any]:
        query = sa.select(by, totals.c.name, sa.func.sum(totals.c.amount)).group_by(by, totals.c.name)
        in_span = totals.c.queue_id == self._id, totals.c.hour.between(first_hour, last_hour)
        return self.connection.execute(query.where(*in_span, condition)).all()

    # Retention

    def purge(self, *, cases_before: float, alerts_before: float, receipts_before: float) -> None:
        self._delete(cases, cases.c.overflowed.in_([False, True]), cases.c.ended < cases_before)
        self._delete(alerts, alerts.c.time < alerts_before)
        self._delete(receipts, receipts.c.time < receipts_before)

    def purge_history(self, *, kinds_before: float, history_before: float) -> None:
        """Reads whole tables, so it is for once a day."""
        self._delete(totals, totals.c.hour < kinds_before // 3600, totals.c.kind != "")
        self._delete(sightings, sightings.c.last_hour < history_before // 3600)
        self._delete(weights, weights.c.updated < history_before)

    # For any table

    def lookup(
        self, column: sa.Column[int], values: Iterable[int], only: tuple[Any, ...] = ()
    ) -> dict[int, Row]:
        query, name = _select_among(column, only), column.name
        results = (self.connection.execute(query, {"queue": self._id, "values": x}) for x in _parts(values))
        return {row[name]: row for result in results for row in _dicts(result)}

    def upsert(self, table: sa.Table, rows: Iterable[Row], *, add: bool = False) -> None:
        self._write(self._database.upsert(table, add=add), list(rows))

    def _write(self, statement: sa.Insert | sa.Update, rows: Sequence[Row]) -> None:
        """Gives the driver its rows directly, which takes half the time of SQLAlchemy's handling of each."""
        if not rows:
            return
        queue_id = "queue_id" if statement.is_insert else _QUEUE.key
        sql, names = _compiled(statement, self.connection.dialect, (queue_id, *rows[0]))
        json_names = {column.name for column in statement.table.c if isinstance(column.type, JsonText)}
        columns: list[Iterable[Any]] = []
        for name in names:
            values = [self._id] * len(rows) if name == queue_id else map(itemgetter(name), rows)
            columns.append(map(JsonText.encode, values) if name in json_names else values)
        own: list[Any] = list(zip(*columns, strict=True))
        if not self.connection.dialect.positional:
            own = [dict(zip(names, row, strict=True)) for row in own]
        self.connection.exec_driver_sql(sql, own)

    def _delete(self, table: sa.Table, *conditions: Any) -> None:
        self.connection.execute(table.delete().where(table.c.queue_id == self._id, *conditions))

    def _of_cases(self, query: sa.Select[*tuple[Any, ...]]) -> Any:
        return self.connection.execute(query.where(cases.c.queue_id == self._id))


@cache
def _select_among(column: sa.Column[int], only: tuple[Any, ...]) -> sa.Select[Any]:
    """Built once, since building a statement takes longer than running it."""
    return sa.select(*only or [column.table]).where(column.table.c.queue_id == _QUEUE, column.in_(_VALUES))


@lru_cache(maxsize=256)
def _compiled(
    statement: sa.Insert | sa.Update, dialect: sa.Dialect, names: tuple[str, ...]
) -> tuple[str, list[str]]:
    compiled = statement.compile(dialect=dialect, column_keys=list(names))
    return str(compiled), compiled.positiontup or list(compiled.params)


def _parts(values: Iterable[int]) -> Iterator[list[int]]:
    ordered = sorted(values)
    return (
        ordered[start : start + _VALUES_IN_A_QUERY] for start in range(0, len(ordered), _VALUES_IN_A_QUERY)
    )


def _dicts(result: sa.Result[Any]) -> list[Row]:
    names = list(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result.all()]
