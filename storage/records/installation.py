"""What the database holds about the installation as a whole."""

import os
import secrets
from contextlib import suppress

import sqlalchemy as sa

from core.errors import UnavailableError
from storage.database import Database, metadata

SECRET_BYTES = 32

# Facts about this very database, which a backup does not carry to another.
installation = sa.Table(
    "installation",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)
secret = sa.Table("secret", metadata, sa.Column("value", sa.LargeBinary, primary_key=True))


def get_fact(connection: sa.Connection, name: str) -> str | None:
    return connection.scalar(sa.select(installation.c.value).filter_by(name=name))


def set_fact(connection: sa.Connection, name: str, value: str) -> None:
    connection.execute(installation.delete().filter_by(name=name))
    connection.execute(installation.insert().values(name=name, value=value))


def create_installation(connection: sa.Connection) -> None:
    """Gives a new database its id and its secret."""
    if not get_fact(connection, "id"):
        set_fact(connection, "id", secrets.token_hex(6))
        connection.execute(secret.insert().values(value=secrets.token_bytes(SECRET_BYTES)))


class Installation:
    """Remembers the id and the secret, so that calls which need no more than these need no database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._id, self._secret, self._reader = "", b"", 0

    def id(self) -> str:
        if not self._id:
            self.refresh()
        return self._id

    def secret(self) -> bytes:
        """A child process reads it again, since its parent's may be from before a restore."""
        if not self._secret:
            self.refresh()
        elif self._reader != os.getpid():
            with suppress(UnavailableError):
                self.refresh()
        return self._secret

    def refresh(self) -> None:
        self._reader = os.getpid()
        with self._database.read() as connection:
            self._secret = connection.execute(secret.select()).scalar_one()
            self._id = get_fact(connection, "id") or ""
