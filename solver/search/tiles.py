"""The kernel of the search: every attacker of a block against WIDTH targets at a time."""

from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, inner_kernel, kernel
from solver.search import simd
from solver.search.points import Points
from solver.search.simd import WIDTH


class Targets(NamedTuple):
    """Events in order of their cells. WIDTH cells make a group.

    No event in a cell costs an attacker less than the cell's offset plus the way to its centre.
    """

    events: Integers
    offsets: Floats
    cells: Integers
    centres: Integers
    cell_offsets: Floats
    rate: float  # δ


class Best(NamedTuple):
    """The cheapest targets found so far, in arrays of shape (attackers, keep)."""

    targets: Integers
    costs: Floats
    distances: Floats


class _Tile(NamedTuple):
    """WIDTH targets, one to a lane. Only the sparse columns that they use get a row; row 0 stays zero."""

    words: Integers
    dense: Floats
    sparse: Floats
    row_of_column: Integers
    used_columns: Integers
    norms: Floats
    offsets: Floats


@kernel
def scan(sources: Points, attackers: Integers, points: Points, targets: Targets, best: Best) -> None:
    """Improve `best`, whose last column of costs is what a target has to beat."""
    tile = _new_tile(points)
    wanted, takers = np.empty(len(attackers), np.uint64), np.empty(len(attackers) + 1, np.int64)
    limits = best.costs[:, -1].copy()
    _scan(sources, attackers, points, targets, best, tile, _aligned(1), limits, wanted, takers)


@inner_kernel
def _scan(
    sources: Points,
    attackers: Integers,
    points: Points,
    targets: Targets,
    best: Best,
    tile: _Tile,
    distances: Floats,
    limits: Floats,
    wanted: Integers,
    takers: Integers,
) -> None:
    events, offsets, cells, centres, cell_offsets, rate = targets
    group, end = -1, 0
    while end < len(events):
        start = end
        if cells[start] // WIDTH != group:
            group = cells[start] // WIDTH
            wanted[:] = ~np.uint64(0)
            if group > 0:
                here = slice(group * WIDTH, (group + 1) * WIDTH)
                _lay_out(tile, points, centres[here], cell_offsets[here])
                for row, attacker in enumerate(attackers):
                    least_costs = simd.load(tile.offsets, 0) + _distances(sources, attacker, tile) * rate
                    wanted[row] = simd.below(least_costs, limits[row])

        spanned, least_offset = np.uint64(0), np.inf
        while end < min(start + WIDTH, len(events)) and cells[end] // WIDTH == group:
            spanned |= np.uint64(1) << np.uint64(cells[end] % WIDTH)
            least_offset = min(least_offset, offsets[end])
            end += 1
        count = 0
        for row in range(len(attackers)):
            takers[np.uint64(count)] = row
            count += (wanted[row] & spanned != 0) & (least_offset < limits[row])
        if count:
            _lay_out(tile, points, events[start:end], offsets[start:end])

        for row in takers[:count]:
            distance = _distances(sources, attackers[row], tile)
            better = simd.below(simd.load(tile.offsets, 0) + distance * rate, limits[row])
            if better:
                simd.store(distances, 0, distance)
            while better:
                lane = simd.first_lane(better)
                better &= better - np.uint64(1)
                length = max(distances[0, lane], 0.0)
                cost = tile.offsets[0, lane] + length * rate
                if cost < limits[row]:
                    limits[row] = _insert(best, row, events[start + lane], cost, length)


@inlined_kernel
def _distances(sources: Points, event: int, tile: _Tile) -> Any:
    overlap = simd.minimum(0.0, 0.0)
    for entry in range(np.uint64(sources.starts[event]), np.uint64(sources.starts[event + 1])):
        column = simd.load(tile.sparse, tile.row_of_column[sources.columns[entry]])
        overlap = overlap + simd.minimum(sources.values[entry], column)
    return distances_from_overlap(sources, event, overlap, tile.norms, tile.words, tile.dense)


@inlined_kernel
def distances_from_overlap(
    sources: Points, event: int, overlap: Any, norms: Floats, words: Integers, dense: Floats
) -> Any:
    """To one tile of targets, given Σ min(x, y) over the sparse part."""
    distance = (simd.load(norms, 0) + sources.norms[event]) - (overlap + overlap)
    for word in range(len(sources.word_weights)):
        changed = simd.differing_bits(words, word, sources.words[event, word])
        distance = distance + changed * sources.word_weights[word]
    for feature in range(len(sources.dense_caps)):
        apart = simd.difference(simd.load(dense, feature), sources.dense[event, feature])
        capped = simd.minimum(apart, sources.dense_caps[feature])
        distance = distance + capped * sources.dense_weights[feature]
    return distance


@inlined_kernel
def _insert(best: Best, row: int, target: int, cost: float, distance: float) -> float:
    """Returns the cost that is now the one to beat."""
    targets, costs, distances = best
    place = costs.shape[1] - 1
    while place > 0 and cost < costs[row, place - 1]:
        targets[row, place], costs[row, place] = targets[row, place - 1], costs[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    targets[row, place], costs[row, place], distances[row, place] = target, cost, distance
    return costs[row, -1]


@kernel
def _aligned(rows: int) -> Floats:
    """Zeros that start on a cache line, which halves the cost of loading them."""
    memory = np.zeros(rows * WIDTH + 8)
    start = -(np.int64(memory.ctypes.data) // 8) % 8
    return memory[start : start + rows * WIDTH].reshape(rows, WIDTH)


@kernel
def _new_tile(points: Points) -> _Tile:
    rows = 1 + min(points.column_count, WIDTH * points.most_entries)
    return _Tile(
        _aligned(len(points.word_weights)).view(np.uint64),
        _aligned(len(points.dense_caps)),
        _aligned(rows),
        np.zeros(points.column_count, np.uint32),
        np.full(rows + 1, -1),
        _aligned(1),
        _aligned(1),
    )


@inner_kernel
def _lay_out(tile: _Tile, points: Points, targets: Integers, offsets: Floats) -> None:
    row = 1
    while tile.used_columns[row] >= 0:
        tile.row_of_column[tile.used_columns[row]] = 0
        tile.used_columns[row] = -1
        simd.store(tile.sparse, row, simd.minimum(0.0, 0.0))
        row += 1
    rows = 1
    tile.offsets[0] = np.inf  # lanes past the last target never match
    for lane, target in enumerate(targets):
        tile.offsets[0, lane], tile.norms[0, lane] = offsets[lane], points.norms[target]
        for word in range(len(points.word_weights)):
            tile.words[word, lane] = points.words[target, word]
        for feature in range(len(points.dense_caps)):
            tile.dense[feature, lane] = points.dense[target, feature]
        for entry in range(points.starts[target], points.starts[target + 1]):
            column = points.columns[entry]
            if tile.row_of_column[column] == 0:
                tile.row_of_column[column], tile.used_columns[rows] = rows, column
                rows += 1
            tile.sparse[tile.row_of_column[column], lane] = points.values[entry]
