"""The inputs of a trained classifier: a scaled rank for each number, and binary flags for the rest.

A scaled rank is a mid-rank stretched to [−1, 1], so units, outliers and infinities cannot upset a classifier.
The flags, in order: one for each number, set if it is missing; for each category, one for a missing value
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
    """Encoded events. Event i sets `flags[starts[i]:starts[i + 1]]`, and `ranks` is NaN where missing."""

    ranks: Floats
    starts: Integers
    flags: Integers

    @classmethod
    def of(cls, schema: Schema, encoded: EncodedTable) -> Self:
        ranks = encoded.mid_ranks(schema.number_names, schema.rank_table)
        codes = np.empty((len(schema.categories), len(encoded)), np.int32)
        for position, feature in enumerate(schema.categories):
            codes[position] = encoded.codes(feature.name, feature.codes)
        token_starts, tokens = np.zeros(len(encoded) + 1, np.int64), np.empty(0, np.int32)
        if texts := [encoded.tokens(text.name, text.tokenizer, text.codes) for text in schema.texts]:
            held = texts[0] if len(texts) == 1 else sparse.hstack(texts, format="csr")
            token_starts, tokens = held.indptr.astype(np.int64), held.indices.astype(np.int32)
        return cls(ranks, *_set_flags(ranks, codes, schema.category_starts, token_starts, tokens))


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled inputs to fit a classifier to. Each stands for `counts` equal events."""

    schema: Schema
    inputs: Inputs
    malicious: Mask
    counts: Floats

    @classmethod
    def of(cls, schema: Schema, encoded: EncodedTable, malicious: Mask) -> Self:
        return cls(schema, Inputs.of(schema, encoded), malicious, np.ones(len(encoded)))

    def take(self, rows: Integers) -> Self:
        flags = self.flag_matrix[rows]
        inputs = Inputs(self.inputs.ranks[rows], flags.indptr.astype(np.int64), flags.indices)
        return type(self)(self.schema, inputs, self.malicious[rows], self.counts[rows])

    @lazy
    def flag_matrix(self) -> sparse.csr_array:
        ranks, starts, flags = self.inputs
        parts = np.ones(len(flags), np.bool_), flags, starts.astype(np.int32)  # scikit-learn's trees need 32
        return sparse.csr_array(parts, shape=(len(ranks), self.schema.flag_count))

    @lazy
    def flag_counts(self) -> Floats:
        """How many benign and how many malicious events set each flag, with shape (2, flags)."""
        return np.stack([self.counts * ~self.malicious, self.counts * self.malicious]) @ self.flag_matrix

    @lazy
    def class_counts(self) -> Floats:
        return np.bincount(self.malicious, self.counts, minlength=2).astype(np.float64)

    def matrix(self, dtype: type[np.floating[Any]], *, dense: bool = False) -> tuple[Any, Integers]:
        """The matrix for scikit-learn, and the index of each of its columns among numbers and then flags.

        It leaves out flags that are never set. To stay `dense`, it keeps only the most informative ones.
        """
        count, numbers = self.inputs.ranks.shape
        room = max(min(_WIDEST_DENSE, _MOST_DENSE_CELLS // count - numbers), 32)
        kept = np.flatnonzero(self.flag_counts.any(axis=0))
        if not numbers + len(kept):
            kept = np.arange(1)  # scikit-learn needs a column, even to learn only the base rate
        if dense and len(kept) > room:
            kept = np.sort(kept[np.argsort(-self._chi_squared(kept), kind="stable")[:room]])
        columns = np.concatenate([np.arange(numbers), numbers + kept])
        scaled = (2 * self.inputs.ranks - 1).astype(np.float32)
        scaled[np.isnan(scaled)] = 0
        if len(kept) <= room:
            return np.hstack([scaled, self.flag_matrix[:, kept].toarray()], dtype=dtype), columns
        return sparse.hstack([sparse.csr_array(scaled), self.flag_matrix[:, kept]], "csr", dtype), columns

    def _chi_squared(self, flags: Integers) -> Floats:
        counts = self.flag_counts[:, flags]
        expected = np.outer(self.class_counts, counts.sum(axis=0)) / self.class_counts.sum()
        return ((counts - expected) ** 2 / expected).sum(axis=0)


@kernel
def scaled_rank(rank: float) -> float:
    """A mid-rank stretched to [−1, 1], in the 32 bits that scikit-learn's trees split on. Missing is 0."""
    return 0.0 if np.isnan(rank) else float(np.float32(2 * rank - 1))


@kernel
def _set_flags(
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
            if flag < category_starts[feature + 1]:  # an unseen category sets no flag
                flags[end] = flag
                end += 1
        for entry in range(token_starts[event], token_starts[event + 1]):
            flags[end] = category_starts[-1] + tokens[entry]
            end += 1
        starts[event + 1] = end
    return starts, flags[:end]
