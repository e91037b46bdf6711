"""A table with some of its fields added or replaced."""

from collections.abc import Iterable, Mapping

from ingest.table.base import Table, View
from ingest.table.columns import Column, ListColumn


class Overlay(View):
    """A table whose `columns` take the place of its own. Its whole events stay as they were sent."""

    def __init__(self, base: Table, columns: Mapping[str, Column]) -> None:
        super().__init__(base)
        self._laid_over = {base.find(name) or name: column for name, column in columns.items()}

    def find(self, name: str) -> str | None:
        return self._base.find(name) or Table.find(self, name)

    def _list_names(self) -> Iterable[str]:
        return [*self._base.fields, *self._laid_over]

    def _read_column(self, name: str) -> Column:
        return self._laid_over.get(name) or self._base.column(name)


def with_blanks(table: Table, names: Iterable[str]) -> Table:
    """The table, in which each of these fields that no event has counts as missing."""
    absent = [name for name in names if table.find(name) is None]
    return Overlay(table, dict.fromkeys(absent, ListColumn([None] * len(table)))) if absent else table
