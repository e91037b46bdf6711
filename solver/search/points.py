"""Events laid out so that distances are cheap. A distance is the sum of two parts.

sparse  Quantities, split into the parts above and below their median, categories and tokens.
        For such non-negative vectors |x − y| = |x| + |y| − 2·Σ min(x, y), and the sum skips the zeros of x.
        Most security features sit at one value most of the time, so most of the work is skipped.
dense   min(|x − y|, cap), for what that identity cannot serve: fixed features, and ranges so wide that its
        subtraction would lose precision.

A quantity that may be missing becomes three at half its cost: (x, 1 − x, 0), or if missing (0, 0, 1).
Values are then as far apart as before, and each is 1 from a missing one.

Each value of a category has ½ in a column of its own. But where one value is usual, it has no entry at all:
the next commonest has 1 in a shared column, and any other has ½ there beside its own. All stay 1 apart.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Integers, Mask
from solver.features import Features, PlainFeatures
from solver.jit import inlined_kernel, kernel
from solver.merge import fixed_groups

UNREACHABLE = 1e280  # a distance this long stands for infinity, which would turn into NaN in sums

_FIXED_COST = 1e290
_LARGEST_DIFFERENCE = 1e200
_WIDEST_SPARSE_RANGE = 1e4
_MEDIAN_SAMPLE = 63


class Points(NamedTuple):
    dense: Floats  # (n, dense columns)
    dense_caps: Floats
    dense_weights: Floats
    starts: Integers  # the sparse part, in compressed rows
    columns: NDArray[np.uint32]
    values: Floats
    norms: Floats
    largest_norm: float
    most_entries: int
    column_count: int


def take(points: Points, events: Integers) -> Points:
    """A copy of just these events, side by side in memory."""
    starts, columns, values = _take_rows(points.starts, points.columns, points.values, events)
    return points._replace(
        dense=points.dense[events], starts=starts, columns=columns, values=values, norms=points.norms[events]
    )


@dataclass(frozen=True)
class Layout:
    """Which part each feature goes to. A flag is one value of one category, or one token."""

    has_gaps: Mask
    medians: Floats  # this and the next are of the quantities once those with gaps are split
    is_dense: Mask
    first_flags: Integers  # of each category, and then of the tokens
    flag_weights: Floats  # in the flag's own column
    shared_weights: Floats  # in its category's

    @classmethod
    def fit(cls, features: Features, *, expect_missing: bool = False) -> Self:
        """Suit these events. Later events may hold new categories and, if expected, new missing values."""
        quantities, costs = features.quantities, features.quantity_costs
        ends = np.array([quantities.min(axis=0), quantities.max(axis=0)])  # NaN in a column with gaps
        has_gaps = np.logical_or(expect_missing, np.isnan(ends[0]))
        sample, _ = _without_gaps(quantities[:: -(-len(features) // _MEDIAN_SAMPLE)], costs, has_gaps)
        medians = np.sort(sample, axis=0)[len(sample) // 2]
        ends, costs = _without_gaps(
            np.vstack((ends, np.where(np.isnan(ends), [[0], [1]], ends))), costs, has_gaps
        )
        is_dense = (np.abs(ends - medians).max(axis=0) * costs > _WIDEST_SPARSE_RANGE) & (costs > 0)

        # Each category has a flag for code −1, one for each code seen, and one for all that are new.
        sizes = features.categories.max(axis=0, initial=-1) + 3
        first_flags = np.concatenate(([0], np.cumsum(sizes)))
        weights = np.repeat(_finite(features.category_costs) / 2, sizes)
        sampled = features.categories[:: -(-len(features) // _MEDIAN_SAMPLE)] + (first_flags[:-1] + 1)
        shared = _spare_usual_values(
            weights, np.bincount(sampled.ravel(), minlength=len(weights)), first_flags
        )
        if features.tokens is not None and features.token_costs is not None:
            weights = np.concatenate((weights, _finite(features.token_costs)))
        return cls(has_gaps, medians, is_dense, first_flags, weights, shared)

    def place(self, features: Features) -> Points:
        quantities, costs = _without_gaps(features.quantities, features.quantity_costs, self.has_gaps)
        flags = self.first_flags, self.flag_weights, self.shared_weights
        plain, sparse_costs = (
            features.plain()._replace(quantities=quantities),
            np.where(self.is_dense, 0.0, costs),
        )
        starts, columns, values, norms, most = _pack(plain, self.medians, sparse_costs, *flags)
        dense, caps, weights = _dense_part(
            quantities[:, self.is_dense], costs[self.is_dense], fixed_groups(features)
        )
        width = 2 * len(costs) + len(self.flag_weights) + len(self.first_flags)
        sparse_part = starts, columns, values, norms, float(norms.max(initial=0.0)), most, width
        return Points(dense, caps, weights, *sparse_part)


def _without_gaps(quantities: Floats, costs: Floats, has_gaps: Mask) -> tuple[Floats, Floats]:
    """The quantities and their costs, with each that has gaps split in three."""
    quantities, costs = np.require(quantities, np.float64, ["C", "W"]), _finite(costs)
    if not has_gaps.any():
        return quantities, costs
    values = quantities.compress(has_gaps, axis=1)
    is_missing = np.isnan(values)
    rising, falling = np.where(is_missing, 0.0, values), np.where(is_missing, 0.0, 1 - values)
    split = np.concatenate((quantities.compress(~has_gaps, axis=1), rising, falling, is_missing), axis=1)
    return np.ascontiguousarray(split), np.concatenate((costs[~has_gaps], *[costs[has_gaps] / 2] * 3))


def _dense_part(values: Floats, weights: Floats, groups: Floats | None) -> tuple[Floats, Floats, Floats]:
    caps = np.full(len(weights), _LARGEST_DIFFERENCE)
    if groups is not None:
        values = np.column_stack((values, groups))
        caps, weights = np.append(caps, 1.0), np.append(weights, _FIXED_COST)
    return np.ascontiguousarray(values), caps, weights


def _finite(costs: Floats) -> Floats:
    return np.where(np.isinf(costs), 0.0, costs).astype(np.float64)


@kernel
def _take_rows(
    starts: Integers, columns: NDArray[np.uint32], values: Floats, rows: Integers
) -> tuple[Integers, NDArray[np.uint32], Floats]:
    new_starts = np.zeros(len(rows) + 1, np.int64)
    for place in range(len(rows)):
        new_starts[place + 1] = new_starts[place] + starts[rows[place] + 1] - starts[rows[place]]
    new_columns, new_values = np.empty(new_starts[-1], np.uint32), np.empty(new_starts[-1])
    for place in range(len(rows)):
        source, target = np.uint64(starts[rows[place]]), np.uint64(new_starts[place])
        for entry in range(np.uint64(new_starts[place + 1] - new_starts[place])):
            new_columns[target + entry], new_values[target + entry] = (
                columns[source + entry],
                values[source + entry],
            )
    return new_starts, new_columns, new_values


@kernel
def _spare_usual_values(weights: Floats, counts: Integers, first_flags: Integers) -> Floats:
    """Move weight to a category's shared column wherever that makes fewer entries. Returns that weight."""
    shared = np.zeros(len(weights))
    for category in range(len(first_flags) - 1):
        first, end = first_flags[category], first_flags[category + 1]
        usual, second, total = first, end - 1, 0
        for flag in range(first, end):
            if counts[flag] > counts[usual]:
                usual, second = flag, usual
            elif counts[flag] > counts[second] and flag != usual:
                second = flag
            total += counts[flag]
        if 2 * counts[usual] + counts[second] > total:
            for flag in range(first, end):
                shared[flag] = weights[flag]
            shared[usual], shared[second] = 0.0, 2 * weights[second]
            weights[usual] = weights[second] = 0.0
    return shared


@kernel
def _pack(
    features: PlainFeatures,
    medians: Floats,
    costs: Floats,
    first_flags: Integers,
    flag_weights: Floats,
    shared_weights: Floats,
) -> tuple[Integers, NDArray[np.uint32], Floats, Floats, int]:
    quantities, categories, token_starts, tokens = features
    count, first_flag = len(categories), 2 * len(costs)
    starts, norms = np.zeros(count + 1, np.int64), np.zeros(count)
    most = quantities.size + 2 * categories.size + len(tokens) + 1  # pages that stay unused cost nothing
    columns, values = np.empty(most, np.uint32), np.empty(most)
    end = most_entries = 0
    for event in range(count):
        for feature in range(len(costs)):
            offset = (quantities[event, feature] - medians[feature]) * costs[feature]
            end = _append(columns, values, end, 2 * feature + (offset < 0), abs(offset))
        for category in range(categories.shape[1]):
            flag = min(first_flags[category] + 1 + categories[event, category], first_flags[category + 1] - 1)
            end = _append(
                columns, values, end, first_flag + len(flag_weights) + category, shared_weights[flag]
            )
            end = _append(columns, values, end, first_flag + flag, flag_weights[flag])
        for token in tokens[token_starts[event] : token_starts[event + 1]]:
            flag = first_flags[-1] + token
            end = _append(columns, values, end, first_flag + flag, flag_weights[flag])
        starts[event + 1], most_entries = end, max(most_entries, end - starts[event])
        for entry in range(starts[event], end):
            norms[event] += values[entry]
    return starts, columns[:end], values[:end], norms, most_entries


@inlined_kernel
def _append(columns: NDArray[np.uint32], values: Floats, end: int, column: int, value: float) -> int:
    """Add an entry, unless it is 0. Returns the new end."""
    columns[np.uint64(end)], values[np.uint64(end)] = column, value
    return end + (value > 0)
