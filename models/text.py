"""Text as a set of tokens. Stored vocabularies depend on `tokenize`, so it must never change."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

MAX_VOCABULARY = 5000

_TOKEN = re.compile(r"\w+|[$£€]")


def tokenize(text: str) -> set[str]:
    return set(_TOKEN.findall(text.casefold()))


class Texts:
    """One text field of a table, with each distinct text split once."""

    def __init__(self, strings: Sequence[str | None]) -> None:
        places: dict[str | None, int] = {}
        self._rows = np.array([places.setdefault(text, len(places)) for text in strings], np.intp)
        self._tokens = [None if text is None else tokenize(text) for text in places]

    def vocabulary(self) -> tuple[str, ...]:
        """The tokens that most texts share, sorted. One that occurs once is kept only while there is room."""
        counts = Counter(chain.from_iterable(filter(None, self._tokens)))
        common = [token for token, count in counts.items() if count > 1 or len(counts) <= MAX_VOCABULARY]
        common.sort(key=lambda token: (-counts[token], token))
        return tuple(sorted(common[:MAX_VOCABULARY]))

    def presence(self, columns: Mapping[str, int]) -> sparse.csr_array:
        """A row for each event and a column for each token, plus a last one that marks a missing text."""
        held = [
            [len(columns)] if tokens is None else sorted(map(columns.__getitem__, columns.keys() & tokens))
            for tokens in self._tokens
        ]
        starts = np.cumsum([0, *map(len, held)])
        indices = np.fromiter(chain.from_iterable(held), np.int64, starts[-1])
        distinct = sparse.csr_array(
            (np.ones(len(indices), np.bool_), indices, starts), shape=(len(held), len(columns) + 1)
        )
        return distinct if len(held) == len(self._rows) else distinct[self._rows]
