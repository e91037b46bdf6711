"""What Alembic runs, on the connection and in the transaction that `alembic_config` gave it."""

from typing import Any, Literal

import sqlalchemy as sa
from alembic import context

from storage.tables import metadata


def _render_plain_type(kind: str, item: Any, _: object) -> str | Literal[False]:
    """A revision must not import Spotcheck's own column types, which may change."""
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, sa.TypeDecorator) else False


if hasattr(context, "config"):  # Only under Alembic, and not for a tool that imports every module.
    context.configure(
        context.config.attributes["connection"],
        target_metadata=metadata,
        render_as_batch=True,  # SQLite can alter a table only by copying it.
        render_item=_render_plain_type,
    )
    context.run_migrations()
