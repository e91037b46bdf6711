"""Moves a format 1 data directory into the database, in one transaction."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from core.errors import ConflictError, DamagedError
from core.settings import Settings
from storage import tables
from storage.database import Database
from storage.files import Files
from storage.format1 import layout
from storage.format1.games import import_games
from storage.format1.jobs import copy_jobs
from storage.format1.limits import copy_limits
from storage.format1.rates import copy_rates
from storage.format1.versions import import_versions
from storage.migrations import lock_schema
from storage.records.installation import SECRET_BYTES, get_fact, secret, set_fact

log = logging.getLogger(__name__)


def upgrade(settings: Settings, database: Database, open_files: Callable[[Callable[[], str]], Files]) -> None:
    """The old files stay as they are until the transaction has been committed."""
    directory = settings.data_dir
    with FileLock(directory / layout.LOCK, mode=0o600):
        with database.write() as connection:
            lock_schema(connection)
            imported, prefix = get_fact(connection, "format1"), get_fact(connection, "id") or ""
            if layout.needs_import(directory) and imported != layout.fingerprint(directory):
                imported = _import(settings, connection, open_files(lambda: prefix))
                set_fact(connection, "format1", imported)
        layout.retire(directory, imported)
    log.info("The data directory has been upgraded")


def _import(settings: Settings, connection: sa.Connection, files: Files) -> str:
    directory = settings.data_dir
    if not tables.is_empty(connection):
        raise ConflictError(
            f"{directory} holds data of an earlier release, but the database is already in use, and the two "
            "cannot be merged. Use an empty database to upgrade that data, or move it out of the directory."
        )
    limits = directory / "limits"
    if any(limits.glob("*.witness")) and not (settings.redis_url or (limits / "counts.sqlite").exists()):
        raise ConflictError(
            f"{directory} needs an upgrade, and its limits were counted in Redis. "
            f"Set the service's SPOTCHECK_REDIS_URL, or delete {limits} to count afresh."
        )
    before = layout.fingerprint(directory)
    try:
        _import_secret(directory / layout.SECRET, connection)
        import_versions(directory, connection, files)
        copy_limits(connection, directory, settings.redis_url)
        copy_rates(connection, directory)
        copy_jobs(connection, directory, files)
        import_games(directory / layout.GAMES, connection)
        if layout.fingerprint(directory) != before:
            raise ConflictError(
                f"{directory} changed while it was being upgraded, so nothing was done. "
                "Stop every server and job worker of the earlier release, and start again."
            )
    except Exception:
        with suppress(sa.exc.SQLAlchemyError):  # A server that restarts again and again would fill the disk.
            files.delete(*tables.named_files(connection))
        raise
    return before


def _import_secret(path: Path, connection: sa.Connection) -> None:
    if path.exists():
        if len(value := path.read_bytes()) != SECRET_BYTES:
            raise DamagedError(f"{path} is damaged. Restore it from a backup, or delete it to get a new one.")
        connection.execute(secret.update().values(value=value))
