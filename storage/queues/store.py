"""Finds, creates and locks review queues."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from core.errors import InvalidError, NotFoundError
from storage.database import Database
from storage.queues.rows import QueueRows
from storage.queues.tables import queues
from storage.records.versions import NAME_PATTERN

_BY_NAME = sa.select(queues).where(queues.c.name == sa.bindparam("name"))
_LOCKED = _BY_NAME.with_for_update()


class QueueStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, options: dict[str, Any]) -> bool:
        """False, and no change, if the name is taken."""
        if not re.fullmatch(NAME_PATTERN, name):
            raise InvalidError(
                f"{name[:80]!r} cannot name a queue. Use up to 64 letters, digits, '_', '-' and '.', "
                "starting with a letter or digit.",
                field="queue",
            )
        row = {"name": name, "tag": f"c{secrets.token_hex(3)}", "options": options, "created": time.time()}
        insert = self._database.insert(queues).values(row).on_conflict_do_nothing().returning(queues.c.id)
        with self._database.write() as connection:
            return connection.scalar(insert) is not None

    def names(self) -> list[str]:
        with self._database.read() as connection:
            return sorted(connection.scalars(sa.select(queues.c.name)))

    def delete(self, name: str) -> None:
        with self.locked(name) as rows:
            rows.connection.execute(queues.delete().where(queues.c.name == name))
        self._database.erase_deleted()

    @contextmanager
    def reading(self, name: str) -> Iterator[QueueRows]:
        with self._database.read() as connection:
            yield self._rows(connection, _BY_NAME, name)

    @contextmanager
    def locked(self, name: str) -> Iterator[QueueRows]:
        """One transaction, in which no other process changes this queue."""
        with self._database.write() as connection:
            rows = self._rows(connection, _LOCKED, name)
            yield rows
            rows.save_queue()

    def _rows(self, connection: sa.Connection, query: sa.Select[Any], name: str) -> QueueRows:
        found = (
            connection.execute(query, {"name": name}).first() if re.fullmatch(NAME_PATTERN, name) else None
        )
        if found is None:
            raise NotFoundError(f"There is no queue named {name[:80]!r}. Create it first.", field="queue")
        return QueueRows(self._database, connection, found._asdict())
