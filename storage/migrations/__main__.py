"""`python -m storage.migrations "Add a column"` writes the revision that leads to today's tables."""

import subprocess
import sys

import sqlalchemy as sa
from alembic import command

from storage.migrations import FOLDER, alembic_config, revisions

if __name__ == "__main__":
    with sa.create_engine("sqlite://").begin() as connection:
        command.upgrade(config := alembic_config(connection), "head")
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{len(revisions()) + 1:04}")
    subprocess.run([sys.executable, "-m", "ruff", "format", FOLDER], check=True)
