"""Finds, creates and locks review queues."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from core.errors import InvalidError, NotFoundError
from storage.database import Database, DiskFullError, metadata
from storage.queues.columns import fields_of
from storage.queues.records import QueueState
from storage.queues.rows import QueueRows
from storage.queues.table_rows import TableRows, select_all
from storage.queues.tables import deliveries, queues
from storage.records.versions import NAME_PATTERN

_FIELDS = fields_of(QueueState)
_ROWS_AT_ONCE = 1000
_DELETED = "deleted "  # starts the name of a queue whose rows are being erased; no real name has a space
_IS_DELETED = queues.c.name.startswith(_DELETED)


class QueueStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._mark = "?" if database.is_sqlite else "%s"

    @contextmanager
    def created(self, name: str, options: dict[str, Any]) -> Iterator[QueueRows | None]:
        """As `locked`, for a new queue. None, and no change, if the name is taken."""
        if not re.fullmatch(NAME_PATTERN, name):
            raise InvalidError(
                f"{name[:80]!r} cannot name a queue. Use up to 64 letters, digits, '_', '-' and '.', "
                "starting with a letter or digit.",
                field="queue",
            )
        state = QueueState(0, name, f"c{secrets.token_hex(3)}", options, time.time())
        row = dict(zip(asdict(state), _encoded(state), strict=True))
        del row["id"]
        insert = self._database.insert(queues).values(row).on_conflict_do_nothing().returning(queues.c.id)
        with self._database.write(key=name) as connection:
            is_new = connection.scalar(insert) is not None
            with self._saving(connection, name) if is_new else nullcontext() as rows:
                yield rows

    def names(self) -> list[str]:
        with self._database.read() as connection:
            return sorted(connection.scalars(sa.select(queues.c.name).where(~_IS_DELETED)))

    def states(self) -> list[QueueState]:
        with self._database.read() as connection:
            return list(map(_decoded, connection.execute(sa.select(queues).where(~_IS_DELETED))))

    def state(self, name: str) -> QueueState:
        with self._database.read() as connection:
            return _decoded(self._row(connection, name))

    def delete(self, name: str) -> None:
        """Frees the name at once, and then erases the rows a few at a time, so that no other writer waits."""
        with self._database.write(key=name, frees_space=True) as connection:
            queue_id = _decoded(self._row(connection, name, lock=True)).id
            connection.execute(queues.update().filter_by(id=queue_id).values(name=f"{_DELETED}{queue_id}"))
            connection.execute(deliveries.delete().filter_by(queue_id=queue_id))
        self._erase(queue_id)

    def finish_deleting(self) -> None:
        """Erases what a process that was killed in `delete` has left."""
        with self._database.read() as connection:
            left = connection.scalars(sa.select(queues.c.id).where(_IS_DELETED)).all()
        for queue_id in left:
            self._erase(queue_id)

    def _erase(self, queue_id: int) -> None:
        limit, is_gone = _ROWS_AT_ONCE, False
        while not is_gone:
            try:
                is_gone = self._erase_some(queue_id, limit)
            except DiskFullError:  # Each page that is erased passes through SQLite's log.
                if not (limit := limit // 4):
                    raise
        self._database.erase_deleted()

    def _erase_some(self, queue_id: int, limit: int) -> bool:
        with self._database.write(frees_space=True) as connection:
            # Another process may have finished, and SQLite then gives the id to the next queue.
            is_it = queues.c.id == queue_id, _IS_DELETED
            if connection.scalar(sa.select(queues.c.id).where(*is_it).with_for_update()) is None:
                return True
            for table in (table for table in metadata.sorted_tables if "record" in table.info):
                limit -= TableRows(self._database, connection, queue_id, table).delete_where(limit=limit)
                if not limit:
                    return False
            connection.execute(queues.delete().where(*is_it))
        return True

    @contextmanager
    def snapshot(self, name: str) -> Iterator[QueueRows]:
        """The queue at one moment, to read."""
        with self._database.snapshot() as connection:
            yield QueueRows(
                self._database, connection, _decoded(self._row(connection, name)), is_writable=False
            )

    @contextmanager
    def locked(self, name: str) -> Iterator[QueueRows]:
        """One transaction, in which no other process changes this queue. It saves `state` at its end."""
        with self._database.write(key=name) as connection, self._saving(connection, name) as rows:
            yield rows

    @contextmanager
    def _saving(self, connection: sa.Connection, name: str) -> Iterator[QueueRows]:
        stored = self._row(connection, name, lock=True)
        yield (rows := QueueRows(self._database, connection, _decoded(stored), is_writable=True))
        rows.cases.flush()
        columns = zip(_FIELDS, stored, _encoded(rows.state), strict=True)
        if changed := {f"{field.name} = {self._mark}": new for field, old, new in columns if new != old}:
            sql = f"UPDATE queues SET {', '.join(changed)} WHERE id = {self._mark}"
            connection.connection.execute(sql, (*changed.values(), rows.state.id))

    def _row(self, connection: sa.Connection, name: str, *, lock: bool = False) -> tuple[Any, ...]:
        sql = f"{select_all(queues)} WHERE name = {self._mark}"
        sql += " FOR UPDATE" * (lock and not self._database.is_sqlite)
        if re.fullmatch(NAME_PATTERN, name) and (
            rows := connection.connection.execute(sql, [name]).fetchall()
        ):
            return rows[0]
        raise NotFoundError(f"There is no queue named {name[:80]!r}. Create it first.", field="queue")


def _decoded(row: Any) -> QueueState:
    return QueueState(
        *(x.decode(value) if x.decode else value for x, value in zip(_FIELDS, row, strict=True))
    )


def _encoded(state: QueueState) -> list[Any]:
    values = zip(_FIELDS, vars(state).values(), strict=True)
    return [x.encode(value) if x.encode else value for x, value in values]
