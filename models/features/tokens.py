"""Text as a set of tokens."""

import heapq
from collections.abc import Mapping, Sequence
from itertools import compress, repeat

import numpy as np
from scipy import sparse

from models.features.tokenizer import tokenize_all

TOKENIZER = 2  # the version that new vocabularies are made with
MAX_VOCABULARY = 5000


def tokenize(text: str, version: int = 1) -> set[str]:
    """Version 1 finds words and currency signs. Version 2 adds punctuation and operators such as `--`."""
    return set(tokenize_all([text], version).tokens)


class Texts:
    """One text field of a table, with each distinct text split once."""

    def __init__(self, strings: Sequence[str | None], tokenizer: int) -> None:
        places: dict[str | None, int] = {}
        self._rows = np.array([places.setdefault(text, len(places)) for text in strings], np.intp)
        self._missing = places.get(None)
        self._tokens, self._ids, self._starts = tokenize_all([text or "" for text in places], tokenizer)

    def vocabulary(self) -> tuple[str, ...]:
        """The tokens that most texts share, sorted. Those that occur once are kept only if all fit."""
        if len(self._tokens) <= MAX_VOCABULARY:
            return tuple(sorted(self._tokens))
        uses = np.bincount(self._ids)
        least = max(np.partition(uses, -MAX_VOCABULARY)[-MAX_VOCABULARY], 2)
        kept = list(compress(self._tokens, (uses > least).tolist()))
        tied = compress(self._tokens, (uses == least).tolist())
        return tuple(sorted(kept + heapq.nsmallest(MAX_VOCABULARY - len(kept), tied)))

    def presence(self, columns: Mapping[str, int]) -> sparse.csr_array:
        """A row for each event and a column for each token, plus a last one that marks a missing text."""
        places = np.fromiter(map(columns.get, self._tokens, repeat(-1)), np.int32, len(self._tokens))
        indices = places[self._ids]
        known = np.flatnonzero(indices >= 0)
        indices, starts = indices[known], np.searchsorted(known, self._starts)
        if self._missing is not None:
            indices = np.insert(indices, starts[self._missing], len(columns))
            starts[self._missing + 1 :] += 1
        distinct = sparse.csr_array(
            (np.ones(len(indices), np.bool_), indices, starts), shape=(len(starts) - 1, len(columns) + 1)
        )
        distinct.sort_indices()
        return distinct if distinct.shape[0] == len(self._rows) else distinct[self._rows]
