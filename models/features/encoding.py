"""A cache of a table's fields as arrays."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from core.arrays import Floats, Integers
from ingest import Table
from ingest.table.overlay import with_blanks
from models.features.ranks import RankTable
from models.features.tokens import Texts

Result = TypeVar("Result")


class EncodedTable:
    """A table with its arrays cached, for `Model.score` and `Space` to share. Never change the arrays."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.absent: set[str] = set()  # the optional fields that no event has
        self._results: dict[Hashable, Any] = {}

    @staticmethod
    def of(events: "Events") -> "EncodedTable":
        return events if isinstance(events, EncodedTable) else EncodedTable(events)

    def __len__(self) -> int:
        return len(self.table)

    def allow_absent(self, names: Sequence[str]) -> None:
        """From now on, each of these fields that no event has counts as missing in all."""
        if absent := [name for name in names if self.table.find(name) is None]:
            self.absent.update(absent)
            self.table = with_blanks(self.table, absent)

    def numbers(self, names: tuple[str, ...]) -> Floats:
        return self._cached(("numbers", names), lambda: self.table.numbers(names))

    def mid_ranks(self, names: tuple[str, ...], ranks: RankTable) -> Floats:
        return self._cached(("ranks", ranks), lambda: ranks.mid_ranks(self.numbers(names)))

    def categories(self, name: str) -> tuple[Integers, list[str]]:
        return self._cached(("categories", name), lambda: self.table.categories(name))

    def codes(self, name: str, known: Mapping[str, int]) -> Integers:
        """Each event's code in `known`: −1 if missing, and from len(known) up for each new label."""
        codes, labels = self.categories(name)
        unseen = iter(range(len(known), len(known) + len(labels)))
        recoded = [known[label] if label in known else next(unseen) for label in labels]
        return np.array([*recoded, -1], np.int32)[codes]

    def texts(self, name: str, tokenizer: int) -> Texts:
        return self._cached(("texts", name, tokenizer), lambda: Texts(self.table.strings(name), tokenizer))

    def tokens(self, name: str, tokenizer: int, vocabulary: Mapping[str, int]) -> sparse.csr_array:
        # The vocabulary is kept with the result so that its id cannot pass to another.
        key = ("tokens", name, id(vocabulary))
        return self._cached(key, lambda: (self.texts(name, tokenizer).presence(vocabulary), vocabulary))[0]

    def _cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]


Events: TypeAlias = Table | EncodedTable
