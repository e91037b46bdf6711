"""Every table. Migrations, backups and cleaning go by this list of the modules that define them."""

from importlib import import_module

import sqlalchemy as sa

from storage.database import metadata
from storage.files import file_columns
from storage.records.installation import secret

MODULES = (
    *(
        f"records.{name}"
        for name in ("counters", "games", "installation", "jobs", "limits", "rates", "versions")
    ),
    "queues.tables",
)

for module in MODULES:
    import_module(f"storage.{module}")

# What users have stored, with each table after those that it refers to.
RECORDS = [table for table in metadata.sorted_tables if table.name not in ("installation", "job_workers")]


def is_empty(connection: sa.Connection) -> bool:
    """Whether users have stored nothing."""
    tables = (table for table in RECORDS if table is not secret)
    return not any(connection.scalar(sa.select(sa.exists(table.select()))) for table in tables)


def named_files(connection: sa.Connection) -> set[str]:
    columns = (column for table in RECORDS for column in file_columns(table))
    return {name for column in columns for name in connection.scalars(sa.select(column)) if name}
