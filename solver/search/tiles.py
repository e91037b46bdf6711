"""WIDTH targets laid out side by side, and an event's costs at all of them at once.

A tile is first screened in 16-bit integers, which take a quarter of the time of floats. The screen rounds
every term towards a lower cost, so it only ever rules out targets that the exact distances would. Those are
measured for a part of the tile at a time.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, inner_kernel
from solver.search import simd
from solver.search.points import Points
from solver.search.simd import LANES, WIDTH

SCREEN_RANGE = 32_000  # a target's own term adds at most this, and the overlap takes away at most this
_CACHE_LINE = 64


class Tile(NamedTuple):
    """Room for targets, one to a lane. Only the sparse columns in use get a row; row 0 stays zero."""

    row_of_column: Integers
    used_columns: Integers

    # The screen, in 16 bits. There 1 stands for `unit` of overlap, or for twice that of distance.
    unit: float
    rounded: Integers
    own_terms: Integers  # offset + δ·norm, less the least of the tile's

    # One part, in floats.
    dense: Floats
    sparse: Floats
    norms: Floats
    offsets: Floats
    distances: Floats  # from the latest attacker

    @classmethod
    def for_targets(cls, points: Points) -> Self:
        rows = 1 + min(points.column_count, WIDTH * points.most_entries)
        floats, shorts = _aligned(3 + rows + len(points.dense_caps), np.float64), _aligned(1 + rows, np.int16)
        return cls(
            row_of_column=np.zeros(points.column_count, np.uint32),
            used_columns=np.full(rows + 1, -1),
            unit=unit_of(points),
            rounded=shorts[1:],
            own_terms=shorts[0],
            dense=floats[3 + rows :],
            sparse=floats[3 : 3 + rows],
            norms=floats[0],
            offsets=floats[1],
            distances=floats[2],
        )


def rounded_up(sources: Points, points: Points) -> Integers:
    """The sparse values of `sources`, as the screen of targets among `points` counts them."""
    values = sources.values * (1 / unit_of(points))
    return np.ceil(values, out=values).clip(0, SCREEN_RANGE, out=values).astype(np.int16)


def unit_of(points: Points) -> float:
    room = SCREEN_RANGE - points.most_entries  # each entry may be rounded up by 1
    return max(points.largest_norm, 1e-30) / room if room > 0 else np.inf  # which lets everything pass


def _aligned(rows: int, dtype: type) -> Any:
    """Rows of zeros that start on cache lines, which halves the cost of loading them.

    Each has a line to spare, since rows that lie a power of two apart evict each other from the cache.
    """
    row_bytes = 2 * WIDTH + _CACHE_LINE
    memory = np.zeros(rows * row_bytes + _CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE
    return memory[start : start + rows * row_bytes].reshape(rows, row_bytes).view(dtype)


@inlined_kernel
def _entries(points: Points, event: int | np.uint64) -> range:
    """Unsigned indices spare Numba its check for negative ones."""
    return range(np.uint64(points.starts[event]), np.uint64(points.starts[event + np.uint8(1)]))


@inner_kernel
def lay_out_screen(
    tile: Tile, points: Points, rounded: Integers, targets: Integers, offsets: Floats, rate: float
) -> float:
    """Fill the screen with these targets. Returns the least offset + δ·norm among them."""
    row = 1
    while tile.used_columns[row] >= 0:
        tile.row_of_column[tile.used_columns[row]] = 0
        tile.used_columns[row] = -1
        simd.store(tile.rounded, row, simd.load(tile.rounded, 0))
        row += 1
    rows, base, per_cost = 1, np.inf, 1 / (2 * tile.unit * rate)
    for lane in range(len(targets)):
        target = np.uint64(targets[lane])
        base = min(base, offsets[lane] + rate * points.norms[target])
        for entry in _entries(points, target):
            column = points.columns[entry]
            if tile.row_of_column[column] == 0:
                tile.row_of_column[column], tile.used_columns[rows] = rows, column
                rows += 1
            tile.rounded[tile.row_of_column[column], np.uint64(lane)] = rounded[entry]
    simd.store(tile.own_terms, 0, simd.minimum(np.int16(SCREEN_RANGE), np.int16(SCREEN_RANGE)))
    for lane in range(len(targets)):
        term = (offsets[lane] + rate * points.norms[np.uint64(targets[lane])] - base) * per_cost
        tile.own_terms[lane] = term if term < SCREEN_RANGE else SCREEN_RANGE
    return base


@inner_kernel
def lay_out_part(tile: Tile, points: Points, targets: Integers, offsets: Floats) -> None:
    """Fill the floats with at most LANES of the screen's targets, until `clear_part`."""
    simd.store(tile.offsets, 0, simd.minimum(np.inf, np.inf))  # lanes past the last target never match
    for lane in range(min(len(targets), LANES)):
        target = np.uint64(targets[lane])
        tile.offsets[lane], tile.norms[lane] = offsets[lane], points.norms[target]
        for feature in range(len(points.dense_caps)):
            tile.dense[feature, lane] = points.dense[target, feature]
        for entry in _entries(points, target):
            tile.sparse[tile.row_of_column[points.columns[entry]], np.uint64(lane)] = points.values[entry]


@inner_kernel
def clear_part(tile: Tile, points: Points, targets: Integers) -> None:
    for lane in range(min(len(targets), LANES)):
        for entry in _entries(points, np.uint64(targets[lane])):
            tile.sparse[tile.row_of_column[points.columns[entry]], np.uint64(lane)] = 0.0


@inlined_kernel
def screen_costs(tile: Tile, sources: Points, rounded: Integers, event: np.uint64) -> Any:
    """The costs in 16 bits, without the event's own δ·norm, the tile's base and the dense part."""
    costs = simd.load(tile.own_terms, 0)
    for entry in _entries(sources, event):
        column = simd.load(tile.rounded, tile.row_of_column[sources.columns[entry]])
        costs = costs - simd.minimum(rounded[entry], column)
    return costs


@inlined_kernel
def part_distances(tile: Tile, sources: Points, event: np.uint64) -> Any:
    overlap = simd.minimum(0.0, 0.0)
    for entry in _entries(sources, event):
        column = simd.load(tile.sparse, tile.row_of_column[sources.columns[entry]])
        overlap = overlap + simd.minimum(sources.values[entry], column)
    return distances_from_overlap(sources, event, overlap, tile.norms, tile.dense)


@inlined_kernel
def distances_from_overlap(
    sources: Points, event: int | np.uint64, overlap: Any, norms: Floats, dense: Floats
) -> Any:
    """The distances to LANES targets, given Σ min(x, y) over the sparse part."""
    distance = (simd.load(norms, 0) + sources.norms[event]) - (overlap + overlap)
    for feature in range(len(sources.dense_caps)):
        apart = simd.difference(simd.load(dense, feature), sources.dense[event, feature])
        capped = simd.minimum(apart, sources.dense_caps[feature])
        distance = distance + capped * sources.dense_weights[feature]
    return simd.maximum(distance, 0.0)
