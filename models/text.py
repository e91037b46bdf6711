"""Text as a set of tokens. Stored vocabularies depend on `tokenize`, so it must never change."""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from scipy import sparse

MAX_VOCABULARY = 5000

_MISSING = ""  # no real token is empty
_TOKEN = re.compile(r"\w+|[$£€]")


def tokenize(text: str) -> set[str]:
    return set(_TOKEN.findall(text.casefold()))


class Texts:
    """One text field of a table, with each distinct text split once."""

    def __init__(self, strings: Sequence[str | None]) -> None:
        places: dict[str | None, int] = {}
        self._rows = np.array([places.setdefault(text, len(places)) for text in strings], np.intp)
        self._ids: dict[str, int] = defaultdict(count().__next__)
        ids, starts = array("i"), array("q", [0])
        for text in places:
            ids.extend(map(self._ids.__getitem__, (_MISSING,) if text is None else tokenize(text)))
            starts.append(len(ids))
        self._tokens, self._starts = np.asarray(ids), np.asarray(starts)

    def vocabulary(self) -> tuple[str, ...]:
        """The tokens that most texts share, sorted. Those that occur once are kept only if all fit."""
        counts = dict(zip(self._ids, np.bincount(self._tokens).tolist(), strict=True))
        counts.pop(_MISSING, None)
        kept = sorted(token for token, uses in counts.items() if uses > 1 or len(counts) <= MAX_VOCABULARY)
        return tuple(sorted(sorted(kept, key=counts.__getitem__, reverse=True)[:MAX_VOCABULARY]))

    def presence(self, columns: Mapping[str, int]) -> sparse.csr_array:
        """A row for each event and a column for each token, plus a last one that marks a missing text."""
        places = np.array([columns.get(token, -1) for token in self._ids], np.int32)
        if _MISSING in self._ids:
            places[self._ids[_MISSING]] = len(columns)
        indices = places[self._tokens]
        known = np.flatnonzero(indices >= 0)
        distinct = sparse.csr_array(
            (np.ones(len(known), np.bool_), indices[known], np.searchsorted(known, self._starts)),
            shape=(len(self._starts) - 1, len(columns) + 1),
        )
        distinct.sort_indices()
        return distinct if distinct.shape[0] == len(self._rows) else distinct[self._rows]
