"""One queue's rows of one table, as typed records.

The statements that every call runs go straight to the driver, which takes a third of SQLAlchemy's time.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any, Generic, Literal, TypeVar

import sqlalchemy as sa

from storage.database import Database
from storage.queues.columns import Field, fields_of, to_json

Record = TypeVar("Record", bound=tuple[Any, ...])
Write = Literal["insert", "replace", "add", "update", "delete"]

_ROWS_IN_A_STATEMENT = 50  # Inserting so many at once takes two thirds of the time.


class TableRows(Generic[Record]):
    def __init__(self, database: Database, connection: sa.Connection, queue_id: int, table: sa.Table) -> None:
        self.table, self.queue_id = table, queue_id
        self._is_sqlite, self._connection = database.is_sqlite, connection
        self._record: Any = table.info["record"]
        self._fields = fields_of(self._record)

    def get(self, values: Iterable[int], by: str | None = None) -> dict[int, Record]:
        """The records that have these values in the column `by`, or else in their first."""
        by = by or self._fields[0].name
        place, wanted = self._record._fields.index(by), sorted(values)
        if not wanted:
            return {}
        sql = f"{select_all(self.table)} WHERE queue_id = "
        if self._is_sqlite:
            sql += f"? AND {by} IN (SELECT value FROM json_each(?))"
            found = self._driver.execute(sql, (self.queue_id, to_json(wanted)))
        else:  # A plan that was prepared for a few values could compare each row with each of many.
            sql += f"%s AND {by} = ANY(%s)"
            prepare = None if len(wanted) < _ROWS_IN_A_STATEMENT else False
            found = self._driver.execute(sql, (self.queue_id, wanted), prepare=prepare)
        return {record[place]: record for record in self._records(found.fetchall())}

    def find(self, *conditions: Any, order: Sequence[Any] = (), limit: int | None = None) -> list[Record]:
        query = sa.select(*self.table.c[1:]).where(*conditions).order_by(*order).limit(limit)
        return self._records(self.run(query).all())

    def run(self, query: sa.Select[*tuple[Any, ...]]) -> Any:
        return self._connection.execute(query.where(self.table.c.queue_id == self.queue_id))

    def write(
        self, how: Write, records: Iterable[tuple[Any, ...]], only: Sequence[int] | None = None, **same: int
    ) -> None:
        """`replace` and `add` say what becomes of a row with the same key. `only` are places of fields.

        No two of the records may have the same key. `same` are values that all rows get.
        """
        if not (columns := list(zip(*records, strict=True))):
            return
        count = len(columns[0])
        if how == "delete":
            only = range(len(self.table.primary_key) - 1)
        elif how == "insert":  # Drivers are slow to take a null.
            only = [place for place, x in enumerate(columns) if x[0] is not None or x.count(None) < count]
        values: dict[str, Iterable[Any]] = {}
        for place in range(len(columns)) if only is None else only:
            field = self._fields[place]
            values[field.name] = converted(columns[place], field.encode)
        values |= {name: repeat(value, count) for name, value in {"queue_id": self.queue_id, **same}.items()}
        sql, order = _statement(self.table, how, tuple(values), self._is_sqlite, 1)
        rows, cursor = zip(*map(values.__getitem__, order), strict=True), self._driver.cursor()
        if count < _ROWS_IN_A_STATEMENT or how in ("update", "delete"):
            cursor.executemany(sql, rows)
        elif how == "insert" and not self._is_sqlite:
            with cursor.copy(f"COPY {self.table.name} ({', '.join(order)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(sql, islice(rows, count % _ROWS_IN_A_STATEMENT))
            sql, _ = _statement(self.table, how, order, self._is_sqlite, _ROWS_IN_A_STATEMENT)
            cells = [chain.from_iterable(rows)] * (_ROWS_IN_A_STATEMENT * len(order))
            cursor.executemany(sql, zip(*cells, strict=True))

    def delete_where(self, *conditions: Any, limit: int) -> int:
        """Deletes at most `limit` such rows, and returns how many."""
        key = list(self.table.primary_key)
        chosen = sa.select(*key).where(self.table.c.queue_id == self.queue_id, *conditions).limit(limit)
        return self._connection.execute(self.table.delete().where(sa.tuple_(*key).in_(chosen))).rowcount

    @property
    def _driver(self) -> Any:
        return self._connection.connection.dbapi_connection

    def _records(self, rows: Sequence[Sequence[Any]]) -> list[Record]:
        columns = decoded_columns(rows, self._fields) if rows else ()
        return list(map(self._record._make, zip(*columns, strict=True)))


def decoded_columns(rows: Sequence[Sequence[Any]], fields: Sequence[Field]) -> list[Sequence[Any]]:
    columns = zip(*rows, strict=True) if rows else [()] * len(fields)
    return [converted(column, field.decode) for column, field in zip(columns, fields, strict=True)]


def converted(values: Sequence[Any], convert: Callable[[Any], Any] | None) -> Sequence[Any]:
    return values if convert is None else [None if x is None else convert(x) for x in values]


@lru_cache(maxsize=32)
def select_all(table: sa.Table) -> str:
    names = (f'"{column.name}"' for column in table.c if column.name != "queue_id")
    return f"SELECT {', '.join(names)} FROM {table.name}"


@lru_cache(maxsize=1024)
def _statement(
    table: sa.Table, how: Write, names: tuple[str, ...], is_sqlite: bool, rows: int
) -> tuple[str, tuple[str, ...]]:
    """The SQL, which only for a kind of insert can take several rows, and the columns of its parameters."""
    mark, key = "?" if is_sqlite else "%s", tuple(table.primary_key.columns.keys())
    others = tuple(name for name in names if name not in key)
    is_same = " AND ".join(f'"{name}" = {mark}' for name in key)
    if how == "delete":
        return f"DELETE FROM {table.name} WHERE {is_same}", key
    if how == "update":
        changes = ", ".join(f'"{name}" = {mark}' for name in others)
        return f"UPDATE {table.name} SET {changes} WHERE {is_same}", others + key
    row = f"({', '.join([mark] * len(names))})"
    sql = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {', '.join([row] * rows)}"
    if how != "insert":
        changes = ", ".join(f"{x} = {f'{table.name}.{x} + ' * (how == 'add')}excluded.{x}" for x in others)
        sql += f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
    return sql, names
