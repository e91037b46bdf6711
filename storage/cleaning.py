"""Deletes the files that no row names, which a crash or a failed transaction leaves."""

import time

from storage.database import Database
from storage.files import Files
from storage.migrations import is_current
from storage.tables import named_files

GRACE_SECONDS = 6 * 3600  # A file is written before its row, which in a large restore is long before.


def delete_unnamed_files(database: Database, files: Files) -> None:
    old = files.own_before(time.time() - GRACE_SECONDS)
    with database.snapshot() as connection:
        is_current(connection)  # A later release may name files in tables that this one does not know.
        unnamed = old - named_files(connection)
    files.delete(*unnamed)
