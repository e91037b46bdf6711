"""Numbers that are never given out twice, even after their owner is deleted."""

import sqlalchemy as sa

from storage.database import Database, metadata

counters = sa.Table(
    "counters",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
)


def advance(database: Database, connection: sa.Connection, name: str, by: int = 1) -> int:
    """The counter's new value. Others who advance it, even by 0, wait until this transaction ends."""
    statement = database.upsert(counters, add=True).returning(counters.c.value)
    return connection.execute(statement, {"name": name, "value": by}).scalar_one()
