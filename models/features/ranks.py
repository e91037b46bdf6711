"""Mid-ranks: where a number stands among reference values, from 0 for the lowest to 1 for the highest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from core.arrays import Floats, Integers
from core.threads import for_each, slices
from solver.jit import kernel

LARGEST = float(np.finfo(np.float64).max)  # stands in for infinity, which JSON cannot hold
UNSEEN = -2

_CELLS_PER_THREAD = 60_000
_TILE = 512  # rows at a time, so that they stay in cache while each feature is taken in turn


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
        ordered = np.ascontiguousarray(numbers.T[columns])
        ordered.sort(axis=1)
        return cls(*_runs(ordered))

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
        ranks, table = np.empty(numbers.shape), (self.starts, self.values, self.below, self.up_to)
        parts = slices(len(numbers), max(_CELLS_PER_THREAD // max(numbers.shape[1], 1), _TILE))
        for_each(lambda part: _mid_ranks(numbers, part.start, ranks[part], *table), parts)
        return ranks

    def positions(self, numbers: Floats, columns: Integers) -> Integers:
        """Each cell's place among its feature's values: −1 if it is missing, UNSEEN if it is not there."""
        return _positions(numbers, columns, self.starts, self.values)


@kernel
def _runs(ordered: Floats) -> tuple[Integers, Floats, Integers, Integers]:
    """A RankTable's arrays, from a sorted row for each feature. Missing values are last."""
    starts = np.zeros(len(ordered) + 1, np.int64)
    values = np.empty(ordered.size)  # pages that stay unused cost nothing
    below, up_to = np.empty(ordered.size, np.int64), np.empty(ordered.size, np.int64)
    end = 0
    for feature, row in enumerate(ordered):
        place = 0
        while place < len(row) and not np.isnan(row[place]):
            value = min(max(row[place], -LARGEST), LARGEST) + 0.0  # adding zero turns −0 into 0
            highest = np.inf if value == LARGEST else value
            values[end], below[end] = value, place
            while place < len(row) and row[place] <= highest:
                place += 1
            up_to[end] = place
            end += 1
        starts[feature + 1] = end
    return starts, values[:end].copy(), below[:end].copy(), up_to[:end].copy()


@kernel
def _search(values: Floats, wanted: Floats, count: int, places: Integers) -> None:
    """Binary search: for each of the first `count` wanted, the last place with no larger a value, or 0.

    The searches advance in step. Each alone would wait on memory at every step, and take far longer.
    """
    places[:count] = 0
    span = len(values)
    while span > 1:
        half = span >> 1
        for cell in range(count):
            probe = np.uint32(places[cell] + half)
            places[cell] = probe if values[probe] <= wanted[cell] else places[cell]
        span -= half


@kernel
def _mid_ranks(
    numbers: Floats,
    skipped: int,
    ranks: Floats,
    starts: Integers,
    values: Floats,
    below: Integers,
    up_to: Integers,
) -> None:
    """Fill `ranks` for the rows that follow the `skipped` ones."""
    wanted, rows, places = np.empty(_TILE), np.empty(_TILE, np.uint32), np.empty(_TILE, np.uint32)
    for first in range(0, len(ranks), _TILE):
        tile_ranks = ranks[first : first + _TILE]
        tile = numbers[skipped + first : skipped + first + len(tile_ranks)]
        for feature in range(numbers.shape[1]):
            start, stop = starts[feature], starts[feature + 1]
            if start == stop:
                for row in range(len(tile)):
                    tile_ranks[row, feature] = np.nan if np.isnan(tile[row, feature]) else 0.5
                continue
            # Most cells of security data hold their feature's lowest value, and need no search.
            scale = 1 / max(up_to[stop - 1] - 1, 1)
            lowest = values[start]
            lowest_rank = (up_to[start] - 1) / 2 * scale
            count = 0
            for row in range(len(tile)):
                value = tile[row, feature]
                tile_ranks[row, feature] = lowest_rank
                wanted[count], rows[count] = value, row
                count += value != lowest
            _search(values[start:stop], wanted, count, places)
            for cell in range(count):
                value, at = wanted[cell], np.uint64(start + places[cell])
                if np.isnan(value):
                    tile_ranks[rows[cell], feature] = np.nan
                    continue
                value = min(max(value, -LARGEST), LARGEST)
                if value == values[at]:
                    place = (below[at] + up_to[at]) / 2
                elif value < lowest:
                    place = 0.0
                else:
                    place, after = float(up_to[at]), start + places[cell] + 1
                    if after < stop and below[after] > up_to[at]:  # thinning dropped values here
                        share = (value / 2 - values[at] / 2) / max(values[after] / 2 - values[at] / 2, 1e-300)
                        place += share * (below[after] - up_to[at])
                tile_ranks[rows[cell], feature] = min(max((place - 0.5) * scale, 0.0), 1.0)


@kernel
def _positions(numbers: Floats, columns: Integers, starts: Integers, values: Floats) -> Integers:
    positions = np.empty((len(numbers), len(columns)), np.int32)
    wanted, places = np.empty(_TILE), np.empty(_TILE, np.uint32)
    for first in range(0, len(numbers), _TILE):
        tile, tile_positions = numbers[first : first + _TILE], positions[first : first + _TILE]
        for feature in range(len(columns)):
            known = values[starts[feature] : starts[feature + 1]]
            column = np.uint64(columns[feature])
            for row in range(len(tile)):
                value = tile[row, column]
                wanted[row] = np.sign(value) * LARGEST if np.isinf(value) else value
            _search(known, wanted, len(tile), places)
            for row in range(len(tile)):
                if len(known) and known[places[row]] == wanted[row]:
                    tile_positions[row, feature] = places[row]
                else:
                    tile_positions[row, feature] = -1 if np.isnan(wanted[row]) else UNSEEN
    return positions
