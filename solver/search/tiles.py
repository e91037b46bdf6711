"""The kernel of the search: every attacker of a block against WIDTH targets at a time.

Each tile is first screened in 16-bit integers, which take a quarter of the time of floats. The screen rounds
every term towards a lower cost, so it only ever rules out targets that the exact distances would.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, inner_kernel, unmanaged_kernel
from solver.search import simd
from solver.search.points import Points
from solver.search.simd import WIDTH

# In the screen, a target's own term and the words each add at most half of this, and the overlap takes away
# at most all of it. So no sum overflows.
_SCREEN_RANGE = 32_000
_CACHE_LINE = 64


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


class Search(NamedTuple):
    """A search in progress. Each array has a row for each attacker, and threads work on different rows."""

    sources: Points
    rounded: Integers  # their sparse values, as the screen counts them
    attackers: Integers
    limits: Floats  # they fall as the search goes on
    targets: Integers  # this and the next two hold the `keep` cheapest so far, and then the drawn ones
    costs: Floats
    distances: Floats
    keep: int
    noise: float  # the most that is added to a cost for the draw


class Tile(NamedTuple):
    """Room for WIDTH targets, one to a lane. Only the sparse columns in use get a row; row 0 stays zero."""

    words: Integers
    dense: Floats
    sparse: Floats
    row_of_column: Integers
    used_columns: Integers
    norms: Floats
    offsets: Floats
    distances: Floats  # from the latest attacker

    # The screen, in 16 bits. There 1 stands for `unit` of overlap, or for twice that of distance.
    unit: float
    rounded: Integers
    own_terms: Integers  # offset + δ·norm, less the least of the tile's
    word_weights: Integers

    @classmethod
    def for_targets(cls, points: Points) -> Self:
        rows, unit = 1 + min(points.column_count, WIDTH * points.most_entries), _unit_of(points)
        floats, shorts = _aligned(3 + rows + len(points.dense_caps), np.float64), _aligned(1 + rows, np.int16)
        return cls(
            words=_aligned(len(points.word_weights), np.uint64),
            dense=floats[3 + rows :],
            sparse=floats[3 : 3 + rows],
            row_of_column=np.zeros(points.column_count, np.uint32),
            used_columns=np.full(rows + 1, -1),
            norms=floats[:1],
            offsets=floats[1:2],
            distances=floats[2:3],
            unit=unit,
            rounded=shorts[1:],
            own_terms=shorts[:1],
            word_weights=(points.word_weights / (2 * unit)).astype(np.int16),
        )


def rounded_up(sources: Points, points: Points) -> Integers:
    """The sparse values of `sources`, as the screen of targets among `points` counts them."""
    values = sources.values * (1 / _unit_of(points))
    return np.ceil(values, out=values).clip(0, _SCREEN_RANGE, out=values).astype(np.int16)


def _unit_of(points: Points) -> float:
    room = _SCREEN_RANGE - points.most_entries  # each entry may be rounded up by 1
    longest = max(points.largest_norm, WIDTH * points.word_weights.sum(), 1e-30)
    return float(longest / room) if room > 0 else np.inf  # which lets everything pass


def _aligned(rows: int, dtype: type) -> Any:
    """Rows of zeros that start on cache lines, which halves the cost of loading them.

    Each has a line to spare, since rows that lie a power of two apart evict each other from the cache.
    """
    row_bytes = WIDTH * np.dtype(dtype).itemsize + _CACHE_LINE
    memory = np.zeros(rows * row_bytes + _CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE
    return memory[start : start + rows * row_bytes].reshape(rows, row_bytes).view(dtype)


@unmanaged_kernel
def scan(
    search: Search, block: Integers, points: Points, rounded: Integers, targets: Targets, tile: Tile
) -> None:
    """Search these targets, which are among `points`, for a block of attackers.

    The block has shape (4, attackers). It lists their rows of the search, and the rest is room to work in.
    """
    rows, active, wanted, takers = block[0], block[1], block[2], block[3]
    events, offsets, cells, centres, cell_offsets, rate = targets
    limits, group, end, active_count = search.limits, -1, 0, np.uint64(0)
    while end < len(events):
        start = end
        if cells[start] // WIDTH != group:
            group = cells[start] // WIDTH
            here, active_count = slice(group * WIDTH, (group + 1) * WIDTH), np.uint64(0)
            base = _lay_out(tile, points, rounded, centres[here], cell_offsets[here], rate) if group else 0.0
            for row in rows:
                lanes = _screened(search, row, tile, base, rate) if group else ~np.uint64(0)
                if group and lanes and len(points.dense_caps):
                    lanes = simd.below(
                        simd.load(tile.offsets, 0) + _distances(search, row, tile) * rate, limits[row]
                    )
                active[active_count], wanted[active_count] = row, lanes
                active_count += np.uint64(lanes != 0)

        spanned, least_offset = np.uint64(0), np.inf
        while end < min(start + WIDTH, len(events)) and cells[end] // WIDTH == group:
            spanned |= np.uint64(1) << np.uint64(cells[end] % WIDTH)
            least_offset = min(least_offset, offsets[end])
            end += 1
        count = 0
        for place in range(active_count):
            takers[np.uint64(count)] = active[place]
            count += (wanted[place] & spanned != 0) & (least_offset < limits[active[place]])
        if not count:
            continue

        base, passed = _lay_out(tile, points, rounded, events[start:end], offsets[start:end], rate), 0
        for row in takers[:count]:
            takers[np.uint64(passed)] = row
            passed += _screened(search, row, tile, base, rate) != 0
        for row in takers[:passed]:
            _record(search, row, _distances(search, row, tile), tile, events[start:end], rate)


@inlined_kernel
def _screened(search: Search, row: int, tile: Tile, base: float, rate: float) -> np.uint64:
    """A bit for each lane that may cost an attacker less than its limit. It leaves out the dense part."""
    sources, event, limit = search.sources, search.attackers[row], search.limits[row]
    costs = simd.load(tile.own_terms, 0)
    for entry in range(np.uint64(sources.starts[event]), np.uint64(sources.starts[event + np.uint64(1)])):
        column = simd.load(tile.rounded, tile.row_of_column[sources.columns[entry]])
        costs = costs - simd.minimum(search.rounded[entry], column)
    for word in range(len(tile.word_weights)):
        changed = simd.differing_bits(tile.words, word, sources.words[event, word])
        costs = costs + changed * tile.word_weights[word]
    own = rate * sources.norms[event]
    left = limit - base - own + 1e-12 * (abs(limit) + abs(base) + own)
    most = left * (1 / (2 * tile.unit * rate)) + 2
    return simd.below(costs, np.int16(min(max(most, -_SCREEN_RANGE - 1), _SCREEN_RANGE + 1)))


@inlined_kernel
def _distances(search: Search, row: int, tile: Tile) -> Any:
    sources, event, overlap = search.sources, search.attackers[row], simd.minimum(0.0, 0.0)
    for entry in range(np.uint64(sources.starts[event]), np.uint64(sources.starts[event + np.uint64(1)])):
        column = simd.load(tile.sparse, tile.row_of_column[sources.columns[entry]])
        overlap = overlap + simd.minimum(sources.values[entry], column)
    return distances_from_overlap(sources, event, overlap, tile.norms, tile.words, tile.dense)


@inlined_kernel
def distances_from_overlap(
    sources: Points, event: int, overlap: Any, norms: Floats, words: Integers, dense: Floats
) -> Any:
    """The distances to one tile of targets, given Σ min(x, y) over the sparse part."""
    distance = (simd.load(norms, 0) + sources.norms[event]) - (overlap + overlap)
    for word in range(len(sources.word_weights)):
        changed = simd.to_floats(simd.differing_bits(words, word, sources.words[event, word]))
        distance = distance + changed * sources.word_weights[word]
    for feature in range(len(sources.dense_caps)):
        apart = simd.difference(simd.load(dense, feature), sources.dense[event, feature])
        capped = simd.minimum(apart, sources.dense_caps[feature])
        distance = distance + capped * sources.dense_weights[feature]
    return simd.maximum(distance, 0.0)


@inlined_kernel
def _record(search: Search, row: int, distance: Any, tile: Tile, events: Integers, rate: float) -> None:
    """Keep those of the tile's targets that are among one attacker's best, or that it draws."""
    limits, keep, places = search.limits, search.keep, search.costs.shape[1]
    costs = simd.load(tile.offsets, 0) + distance * rate
    allowed, better = simd.below(costs, limits[row]), simd.below(costs, search.costs[row, keep - 1])
    simd.store(tile.distances, 0, distance)
    while better:
        lane = simd.first_lane(better)
        better &= better - np.uint64(1)
        length = tile.distances[0, lane]
        _insert(search, row, 0, keep, events[lane], tile.offsets[0, lane] + length * rate, length)

    # A hash stands in for chance, so that the draw is the same on any thread.
    state = search.attackers[row] << np.uint64(32) | np.uint64(events[0])
    for _ in range(places - keep):
        if not allowed:
            break
        state = (state ^ (state >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        state = (state ^ (state >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        lane = simd.first_lane(allowed & (~np.uint64(0) << (state >> np.uint64(58))) or allowed)
        allowed ^= np.uint64(1) << np.uint64(lane)
        length, noise = tile.distances[0, lane], np.uint32(state >> np.uint64(26)) / 2**32 * search.noise
        _insert(
            search, row, keep, places, events[lane], tile.offsets[0, lane] + length * rate + noise, length
        )
    limits[row] = min(limits[row], max(search.costs[row, keep - 1], search.costs[row, places - 1]))


@inlined_kernel
def _insert(
    search: Search, row: int, first: int, end: int, target: int, cost: float, distance: float
) -> None:
    """Put a target in its place among those from `first` up to `end`, if it is cheap enough."""
    targets, costs, distances, place = search.targets, search.costs, search.distances, end - 1
    if not cost < costs[row, place]:
        return
    while place > first and cost < costs[row, place - 1]:
        targets[row, place], costs[row, place] = targets[row, place - 1], costs[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    targets[row, place], costs[row, place], distances[row, place] = target, cost, distance


@inner_kernel
def _lay_out(
    tile: Tile, points: Points, rounded: Integers, targets: Integers, offsets: Floats, rate: float
) -> float:
    """Fill the tile and its screen with these targets. Returns the least offset + δ·norm among them."""
    row = 1
    while tile.used_columns[row] >= 0:
        tile.row_of_column[tile.used_columns[row]] = 0
        tile.used_columns[row] = -1
        simd.store(tile.sparse, row, simd.load(tile.sparse, 0))
        simd.store(tile.rounded, row, simd.load(tile.rounded, 0))
        row += 1
    simd.store(tile.offsets, 0, simd.minimum(np.inf, np.inf))  # lanes past the last target never match
    rows, base, per_unit = 1, np.inf, 1 / tile.unit
    for lane in range(len(targets)):
        target = np.uint64(targets[lane])
        tile.offsets[0, lane], tile.norms[0, lane] = offsets[lane], points.norms[target]
        base = min(base, offsets[lane] + rate * points.norms[target])
        for word in range(len(points.word_weights)):
            tile.words[word, lane] = points.words[target, word]
        for feature in range(len(points.dense_caps)):
            tile.dense[feature, lane] = points.dense[target, feature]
        for entry in range(np.uint64(points.starts[target]), np.uint64(points.starts[target + np.uint64(1)])):
            column = points.columns[entry]
            if tile.row_of_column[column] == 0:
                tile.row_of_column[column], tile.used_columns[rows] = rows, column
                rows += 1
            place = tile.row_of_column[column], np.uint64(lane)
            tile.sparse[place], tile.rounded[place] = points.values[entry], rounded[entry]
    for lane in range(WIDTH):
        term = (tile.offsets[0, lane] + rate * tile.norms[0, lane] - base) * per_unit / (2 * rate)
        tile.own_terms[0, lane] = term if term < _SCREEN_RANGE / 2 else _SCREEN_RANGE / 2
    return base
