"""Mid-ranks: where a number stands among reference values, from 0 for the lowest to 1 for the highest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from solver.arrays import Floats, Integers
from solver.jit import kernel

LARGEST = float(np.finfo(np.float64).max)  # stands in for infinity, which JSON cannot hold
UNSEEN = -2


@dataclass(frozen=True, eq=False)
class Ranks:
    """Rising distinct `values`, with how many reference events lie `below` each and how many `up_to` it."""

    values: Floats
    below: Integers
    up_to: Integers

    def thinned(self, limit: int) -> Self:
        """Keep about `limit` values, at even quantiles. No rank moves by more than 1/limit."""
        if len(self.values) <= limit:
            return self
        kept = np.unique(np.searchsorted(self.up_to, np.linspace(1, self.up_to[-1], limit + 1)))
        return type(self)(self.values[kept], self.below[kept], self.up_to[kept])

    def to_json(self) -> dict[str, Any]:
        return {"values": self.values.tolist(), "below": self.below.tolist(), "up_to": self.up_to.tolist()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        counts = (np.array(data[key], np.int64) for key in ("below", "up_to"))
        return cls(np.array(data["values"], np.float64), *counts)


@dataclass(frozen=True, eq=False)
class RankTable:
    """The Ranks of several features, end to end, so that one call handles a whole block of numbers."""

    starts: Integers
    values: Floats
    below: Integers
    up_to: Integers

    @classmethod
    def fit(cls, numbers: Floats, columns: Integers) -> Self:
        ordered = numbers.T[columns]
        ordered.sort(axis=1)
        return cls(*_count_values(np.ascontiguousarray(ordered)))

    @classmethod
    def join(cls, parts: Sequence[Ranks]) -> Self:
        none = np.empty(0, np.int64)
        return cls(
            np.cumsum([0, *(len(part.values) for part in parts)]),
            np.concatenate([np.empty(0), *(part.values for part in parts)]),
            np.concatenate([none, *(part.below for part in parts)]),
            np.concatenate([none, *(part.up_to for part in parts)]),
        )

    def split(self) -> list[Ranks]:
        starts = self.starts.tolist()
        spans = map(slice, starts, starts[1:])
        return [Ranks(self.values[span], self.below[span], self.up_to[span]) for span in spans]

    def mid_ranks(self, numbers: Floats) -> Floats:
        """(mid-rank − 1) / (count − 1) for each cell, and NaN where it is missing."""
        return _mid_ranks(numbers, self.starts, self.values, self.below, self.up_to)

    def positions(self, numbers: Floats, columns: Integers) -> Integers:
        """Each cell's place among its feature's values: −1 if it is missing, UNSEEN if it is not there."""
        return _positions(numbers, columns, self.starts, self.values)


@kernel
def _count_values(ordered: Floats) -> tuple[Integers, Floats, Integers, Integers]:
    starts = np.zeros(len(ordered) + 1, np.int64)
    for feature, column in enumerate(ordered):
        distinct, previous = 0, np.nan
        for row in range(len(column)):
            if np.isnan(column[row]):
                break
            column[row] = min(max(column[row], -LARGEST), LARGEST) + 0.0  # adding zero turns −0 into 0
            distinct += column[row] != previous
            previous = column[row]
        starts[feature + 1] = starts[feature] + distinct
    values = np.empty(starts[-1])
    below, up_to = np.empty(starts[-1], np.int64), np.empty(starts[-1], np.int64)
    for feature, column in enumerate(ordered):
        at = starts[feature] - 1
        for row, value in enumerate(column):
            if np.isnan(value):
                break
            if row == 0 or value != values[at]:
                at += 1
                values[at], below[at] = value, row
            up_to[at] = row + 1
    return starts, values, below, up_to


@kernel
def _floor(values: Floats, start: int, stop: int, value: float) -> int:
    """The last place in start..stop whose value is at most `value`, or else `start`."""
    count = stop - start if value > values[start] else 1  # most cells of sparse data hold the lowest value
    while count > 1:
        half = count >> 1
        start += half * (values[np.uint64(start + half)] <= value)
        count -= half
    return start


@kernel
def _mid_ranks(numbers: Floats, starts: Integers, values: Floats, below: Integers, up_to: Integers) -> Floats:
    ranks = np.empty(numbers.shape)
    for first in range(0, len(numbers), 256):  # in tiles, so that rows and one feature's values stay in cache
        for feature in range(numbers.shape[1]):
            start, stop = starts[feature], starts[feature + 1]
            scale = 1 / max(up_to[stop - 1] - 1, 1) if stop > start else 0.0
            for row in range(first, min(first + 256, len(numbers))):
                value = numbers[row, feature]
                if np.isnan(value) or stop == start:
                    ranks[row, feature] = value if np.isnan(value) else 0.5
                    continue
                value = min(max(value, -LARGEST), LARGEST)
                at = _floor(values, start, stop, value)
                if value == values[at]:
                    place = (below[at] + up_to[at]) / 2
                elif value < values[at]:
                    place = 0.0
                else:
                    place = float(up_to[at])
                    if at + 1 < stop and below[at + 1] > up_to[at]:  # thinning dropped values here
                        share = (value / 2 - values[at] / 2) / max(
                            values[at + 1] / 2 - values[at] / 2, 1e-300
                        )
                        place += share * (below[at + 1] - up_to[at])
                ranks[row, feature] = min(max((place - 0.5) * scale, 0.0), 1.0)
    return ranks


@kernel
def _positions(numbers: Floats, columns: Integers, starts: Integers, values: Floats) -> Integers:
    positions = np.empty((len(numbers), len(columns)), np.int32)
    for row in range(len(numbers)):
        for feature, column in enumerate(columns):
            start, stop = starts[feature], starts[feature + 1]
            value = numbers[row, column]
            if np.isnan(value) or stop == start:
                positions[row, feature] = -1 if np.isnan(value) else UNSEEN
                continue
            value = min(max(value, -LARGEST), LARGEST)
            at = _floor(values, start, stop, value)
            positions[row, feature] = at - start if values[at] == value else UNSEEN
    return positions
