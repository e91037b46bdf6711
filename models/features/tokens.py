"""Text as a set of tokens."""

import re
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np
from scipy import sparse

MAX_VOCABULARY = 5000
TOKENIZER = 2  # the version that new vocabularies are made with

_MISSING = ""  # no real token is empty
# Stored vocabularies name their version, so never change a pattern: add another. Tokens that are joined by
# spaces must give the same tokens again, and a lone full stop none, since attacks are written that way.
_PATTERNS = {
    1: re.compile(r"\w+|[$£€]"),
    2: re.compile(r"\w+|\.\.[/\\]?|--|/\*|\*/|&&|\|\||\$[({]|\{\{|<[/?!%]|://|%[0-9a-f]{2}|[^\w\s.]"),
}


def tokenize(text: str, version: int = 1) -> set[str]:
    """Version 1 finds words and currency signs. Version 2 adds punctuation and operators such as `--`."""
    return set(_PATTERNS[version].findall(text.casefold()))


class Texts:
    """One text field of a table, with each distinct text split once."""

    def __init__(self, strings: Sequence[str | None], tokenizer: int) -> None:
        places: dict[str | None, int] = {}
        self._rows = np.array([places.setdefault(text, len(places)) for text in strings], np.intp)
        self._ids: dict[str, int] = defaultdict(count().__next__)
        ids, starts = array("i"), array("q", [0])
        for text in places:
            tokens = (_MISSING,) if text is None else tokenize(text, tokenizer)
            ids.extend(map(self._ids.__getitem__, tokens))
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
