"""Finds a tool's fields under the names that shippers and SIEMs give them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from core.arrays import Floats, Integers
from core.errors import InvalidError
from ingest.table.base import Table, View
from ingest.table.cells import fold
from ingest.table.columns import Codes

# Elasticsearch's and Splunk's wrappers and list marks, and the suffixes by which Log Analytics notes a type.
_DECORATION = re.compile(r"^_source\.|\{\}|\.keyword$|(?<=..)_[sdbgt]$")
_SEPARATORS = re.compile(r"[._ /-]+")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """One spelling for `id.orig_h`, `id_orig_h`, `_source.id.orig_h` and `id_orig_h_s`."""
    return _SEPARATORS.sub("_", _DECORATION.sub("", fold(name)))


class AnySpelling(View):
    """The same table, in which a name also finds a field that has the same plain name."""

    def __init__(self, base: Table) -> None:
        super().__init__(base)
        self._categories: dict[str, tuple[Codes, list[str]]] = {}  # recognition, keys and features share them
        self._by_plain_name: dict[str, list[str]] = {}
        for name in base.fields:
            self._by_plain_name.setdefault(plain_name(name), []).append(name)
        self.plain_names = frozenset(self._by_plain_name)

    def find(self, name: str) -> str | None:
        return self._base.find(name) or next(iter(self.spellings(name)), None)

    def spellings(self, name: str) -> list[str]:
        """A feed from several shippers may have several."""
        return self._by_plain_name.get(plain_name(name), [])

    def categories(self, name: str) -> tuple[Codes, list[str]]:
        if name not in self._categories:
            self._categories[name] = super().categories(name)
        return self._categories[name]

    def part(self, rows: Integers) -> "AnySpelling":
        """As `take`, with the categories that are known so far, whose labels need no cleaning again."""
        part = AnySpelling(self._base.take(rows))
        for name, (codes, labels) in self._categories.items():
            used, places = np.unique(codes[rows], return_inverse=True)
            missing = int(len(used) and used[0] < 0)
            part._categories[name] = (
                (places - missing).astype(np.int32),
                [labels[x] for x in used[missing:].tolist()],
            )
        return part

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        with suppress(InvalidError):  # `numbers` then refuses the field by the name that was asked for.
            return self._base.numbers([self.find(name) or name for name in names])
        return None
