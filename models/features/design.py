"""What every trained classifier sees of an event: a level for each number, and flags for the rest.

A level is a mid-rank stretched to [−1, 1], so units, outliers and infinities cannot upset a classifier.
The flags, in order: one for each number, raised if it is missing; for each category, one for a missing value
and one for each known value; for each text, one for each token and one for a missing text.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from models.features.encoding import EncodedTable
from models.features.schema import Schema
from solver.jit import kernel

_WIDEST_DENSE = 400
_MOST_DENSE_CELLS = 50_000_000


class Inputs(NamedTuple):
    """Event i raises `flags[starts[i]:starts[i + 1]]`, which rise. `ranks` is NaN where missing."""

    ranks: Floats
    starts: Integers
    flags: Integers

    @property
    def size(self) -> int:
        return len(self.ranks)

    def take(self, rows: Integers) -> Self:
        return type(self)(self.ranks[rows], *_take_flags(self.starts, self.flags, rows))


@dataclass(frozen=True, eq=False)
class Design:
    schema: Schema

    @lazy
    def category_starts(self) -> Integers:
        """The first flag of each category, and then of the tokens."""
        sizes = (len(feature.categories) + 1 for feature in self.schema.categories)
        return np.cumsum([len(self.schema.numbers), *sizes])

    @lazy
    def missing_flags(self) -> dict[str, int]:
        """The flag that each category or text raises when it is missing."""
        schema, starts = self.schema, self.category_starts
        text_ends = starts[-1] + np.cumsum([len(text.vocabulary) + 1 for text in schema.texts], dtype=int)
        names = (feature.name for feature in schema.categories + schema.texts)
        return dict(zip(names, [*starts[:-1], *(text_ends - 1)], strict=True))

    @lazy
    def flag_count(self) -> int:
        return int(self.category_starts[-1]) + sum(len(text.vocabulary) + 1 for text in self.schema.texts)

    def inputs(self, encoded: EncodedTable) -> Inputs:
        schema, count = self.schema, len(encoded)
        ranks = encoded.mid_ranks(schema.number_names, schema.rank_table)
        codes = np.empty((len(schema.categories), count), np.int32)
        for position, feature in enumerate(schema.categories):
            codes[position] = encoded.codes(feature.name, feature.codes)
        token_starts, tokens = np.zeros(count + 1, np.int64), np.empty(0, np.int32)
        if texts := [encoded.tokens(text.name, text.tokenizer, text.codes) for text in schema.texts]:
            held = texts[0] if len(texts) == 1 else sparse.hstack(texts, format="csr")
            token_starts, tokens = held.indptr.astype(np.int64), held.indices.astype(np.int32)
        return Inputs(ranks, *_raise_flags(ranks, codes, self.category_starts, token_starts, tokens))


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled inputs, to fit a classifier to. Each stands for `counts` equal events."""

    design: Design
    inputs: Inputs
    malicious: Mask
    counts: Floats

    def take(self, rows: Integers) -> Self:
        return type(self)(self.design, self.inputs.take(rows), self.malicious[rows], self.counts[rows])

    @lazy
    def flag_counts(self) -> Floats:
        """(2, flags): how many benign and how many malicious events raise each."""
        _, starts, flags = self.inputs
        return _count_flags(starts, flags, self.malicious, self.counts, self.design.flag_count)

    @lazy
    def class_counts(self) -> Floats:
        return np.bincount(self.malicious, self.counts, minlength=2).astype(np.float64)

    def matrix(self, dtype: type[np.floating[Any]], *, dense: bool = False) -> tuple[Any, Integers]:
        """The matrix for scikit-learn, and the place of each of its columns among levels and then flags.

        It leaves out flags that are never raised. To stay `dense`, it keeps only the most telling ones.
        """
        count, level_count = self.inputs.ranks.shape
        room = max(min(_WIDEST_DENSE, _MOST_DENSE_CELLS // count - level_count), 32)
        kept = np.flatnonzero(self.flag_counts.any(axis=0))
        if not level_count + len(kept):
            kept = np.arange(1)  # scikit-learn needs a column, even to learn only the base rate
        if dense and len(kept) > room:
            kept = np.sort(kept[np.argsort(-self._chi_squared(kept), kind="stable")[:room]])
        columns = np.concatenate([np.arange(level_count), level_count + kept])
        places = np.full(self.design.flag_count, -1)
        if len(kept) <= room:
            places[kept] = level_count + np.arange(len(kept))
            return _fill(np.zeros((count, len(columns)), dtype), *self.inputs, places), columns
        levels = _fill(np.zeros((count, level_count), dtype), *self.inputs, places)
        ones = np.ones(len(self.inputs.flags), dtype)
        starts = self.inputs.starts.astype(np.int32)  # scikit-learn's trees take no wider index
        flags = sparse.csr_array((ones, self.inputs.flags, starts), shape=(count, len(places)))
        return sparse.hstack([sparse.csr_array(levels), flags[:, kept]], format="csr"), columns

    def _chi_squared(self, flags: Integers) -> Floats:
        counts = self.flag_counts[:, flags]
        expected = np.outer(self.class_counts, counts.sum(axis=0)) / self.class_counts.sum()
        return ((counts - expected) ** 2 / expected).sum(axis=0)


@kernel
def level(rank: float) -> float:
    """Rounded as scikit-learn's trees round it, so that a split falls the same way in training and in use."""
    return 0.0 if np.isnan(rank) else float(np.float32(2 * rank - 1))


@kernel
def _raise_flags(
    ranks: Floats, codes: Integers, category_starts: Integers, token_starts: Integers, tokens: Integers
) -> tuple[Integers, Integers]:
    starts = np.zeros(len(ranks) + 1, np.int64)
    flags = np.empty(ranks.size + codes.size + len(tokens), np.int32)  # pages that stay unused cost nothing
    end = 0
    for event in range(len(ranks)):
        for feature in range(ranks.shape[1]):
            if np.isnan(ranks[event, feature]):
                flags[end] = feature
                end += 1
        for feature in range(len(codes)):
            flag = category_starts[feature] + 1 + codes[feature, event]
            if flag < category_starts[feature + 1]:  # an unseen category raises nothing
                flags[end] = flag
                end += 1
        for entry in range(token_starts[event], token_starts[event + 1]):
            flags[end] = category_starts[-1] + tokens[entry]
            end += 1
        starts[event + 1] = end
    return starts, flags[:end]


@kernel
def _take_flags(starts: Integers, flags: Integers, rows: Integers) -> tuple[Integers, Integers]:
    new_starts = np.zeros(len(rows) + 1, np.int64)
    for place, row in enumerate(rows):
        new_starts[place + 1] = new_starts[place] + starts[row + 1] - starts[row]
    taken = np.empty(new_starts[-1], np.int32)
    for place, row in enumerate(rows):
        for entry in range(starts[row + 1] - starts[row]):
            taken[new_starts[place] + entry] = flags[starts[row] + entry]
    return new_starts, taken


@kernel
def _count_flags(starts: Integers, flags: Integers, malicious: Mask, counts: Floats, width: int) -> Floats:
    totals = np.zeros((2, width))
    for event in range(len(counts)):
        for entry in range(starts[event], starts[event + 1]):
            totals[int(malicious[event]), flags[entry]] += counts[event]
    return totals


@kernel
def _fill(matrix: Floats, ranks: Floats, starts: Integers, flags: Integers, places: Integers) -> Floats:
    for event in range(len(ranks)):
        for feature in range(ranks.shape[1]):
            matrix[event, feature] = level(ranks[event, feature])
        for entry in range(starts[event], starts[event + 1]):
            if places[flags[entry]] >= 0:
                matrix[event, places[flags[entry]]] = 1
    return matrix
