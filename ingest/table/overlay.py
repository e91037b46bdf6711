"""A table with some of its fields added or replaced."""

from collections.abc import Iterable, Mapping

from ingest.table.base import Table
from ingest.table.columns import Column, ListColumn


class Overlay(Table):
    def __init__(self, base: Table, columns: Mapping[str, Column]) -> None:
        super().__init__(len(base))
        self._base = base
        self._laid_over = {base.find(name) or name: column for name, column in columns.items()}

    def _list_names(self) -> Iterable[str]:
        return [*self._base.names, *self._laid_over]

    def _read_column(self, name: str) -> Column:
        return self._laid_over.get(name) or self._base.column(name)

    def _source_row(self, row: int) -> int:
        return self._base._source_row(row)


def with_blanks(table: Table, names: Iterable[str]) -> Table:
    """The table, in which each of these fields that no event has counts as missing."""
    absent = [name for name in names if table.find(name) is None]
    return Overlay(table, dict.fromkeys(absent, ListColumn([None] * len(table)))) if absent else table
