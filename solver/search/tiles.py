"""The kernel of the search: every attacker of a block against WIDTH targets at a time.

Each tile is first screened in 16-bit integers, which take a quarter of the time of floats. The screen rounds
every term towards a lower cost, so it only ever rules out targets that the exact distances would.
"""

from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, inner_kernel, unmanaged_kernel
from solver.search import simd
from solver.search.points import Points
from solver.search.simd import WIDTH

# In the screen, a target's own term and the words each add at most half of this, and the overlap takes away
# at most all of it. So no sum overflows.
_SCREEN_RANGE = 32_000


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


class Block(NamedTuple):
    """Attackers, and what their search has found among the targets that cost less than their limits."""

    sources: Points
    names: Integers  # which seed the noise
    limits: Floats  # they fall as the search goes on
    best: Best
    drawn: Best  # the cheapest once each cost has had noise added
    noise: float  # the most that is added


class _Tile(NamedTuple):
    """WIDTH targets, one to a lane. Only the sparse columns that they use get a row; row 0 stays zero."""

    words: Integers
    dense: Floats
    sparse: Floats
    row_of_column: Integers
    used_columns: Integers
    norms: Floats
    offsets: Floats
    distances: Floats  # from the latest attacker


class _Screen(NamedTuple):
    """A tile and a block in 16 bits, where 1 stands for `unit` of overlap, or for twice that of distance."""

    unit: float
    sparse: Integers
    own_terms: Integers  # offset + δ·norm, less the least of the tile's
    word_weights: Integers
    values: Integers  # of the attackers' sparse entries


def scan(block: Block, points: Points, targets: Targets) -> None:
    """Search these targets for the block's attackers."""
    rows, count = 1 + min(points.column_count, WIDTH * points.most_entries), len(block.limits)
    words = _aligned(len(points.word_weights), np.uint64)
    columns = np.zeros(points.column_count, np.uint32), np.full(rows + 1, -1)
    floats, shorts = _aligned(3 + rows + len(points.dense_caps), np.float64), _aligned(1 + rows, np.int16)
    tile = _Tile(
        words, floats[3 + rows :], floats[3 : 3 + rows], *columns, floats[:1], floats[1:2], floats[2:3]
    )

    room = _SCREEN_RANGE - points.most_entries  # each entry may be rounded up by 1
    longest = max(points.largest_norm, WIDTH * points.word_weights.sum(), 1e-30)
    unit = longest / room if room > 0 else np.inf  # which lets everything pass
    weights = (points.word_weights / (2 * unit)).astype(np.int16)
    values = np.empty(len(block.sources.values), np.int16)
    screen = _Screen(unit, shorts[1:], shorts[:1], weights, values)
    _scan(block, points, targets, tile, screen, np.empty(count, np.uint64), *np.empty((2, count), np.uint32))


def _aligned(rows: int, dtype: type) -> Any:
    """Zeros that start on a cache line, which halves the cost of loading them."""
    size = rows * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(rows, WIDTH)


@unmanaged_kernel
def _scan(
    block: Block,
    points: Points,
    targets: Targets,
    tile: _Tile,
    screen: _Screen,
    wanted: Integers,
    active: Integers,
    takers: Integers,
) -> None:
    events, offsets, cells, centres, cell_offsets, rate = targets
    sources, limits = block.sources, block.limits
    for entry in range(len(sources.values)):
        screen.values[entry] = _rounded_up(sources.values[entry], 1 / screen.unit)

    group, end, active_count = -1, 0, np.uint64(0)
    while end < len(events):
        start = end
        if cells[start] // WIDTH != group:
            group = cells[start] // WIDTH
            here, active_count = slice(group * WIDTH, (group + 1) * WIDTH), np.uint64(0)
            base = _lay_out(tile, screen, points, centres[here], cell_offsets[here], rate) if group else 0.0
            for row in range(np.uint32(len(limits))):
                lanes = _screened(block, row, tile, screen, base, rate) if group else ~np.uint64(0)
                if group and lanes and len(sources.dense_caps):
                    least_costs = simd.load(tile.offsets, 0) + _distances(sources, row, tile) * rate
                    lanes = simd.below(least_costs, limits[row])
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

        base, passed = _lay_out(tile, screen, points, events[start:end], offsets[start:end], rate), 0
        for row in takers[:count]:
            takers[np.uint64(passed)] = row
            passed += _screened(block, row, tile, screen, base, rate) != 0
        for row in takers[:passed]:
            _record(block, row, _distances(sources, row, tile), tile, events[start:end], rate)


@inlined_kernel
def _screened(block: Block, row: int, tile: _Tile, screen: _Screen, base: float, rate: float) -> np.uint64:
    """A bit for each lane that may cost an attacker less than its limit. It leaves out the dense part."""
    sources, limit = block.sources, block.limits[row]
    costs = simd.load(screen.own_terms, 0)
    for entry in range(np.uint64(sources.starts[row]), np.uint64(sources.starts[np.uint64(row + 1)])):
        column = simd.load(screen.sparse, tile.row_of_column[sources.columns[entry]])
        costs = costs - simd.minimum(screen.values[entry], column)
    for word in range(len(screen.word_weights)):
        changed = simd.differing_bits(tile.words, word, sources.words[row, word])
        costs = costs + changed * screen.word_weights[word]
    own = rate * sources.norms[row]
    left = limit - base - own + 1e-12 * (abs(limit) + abs(base) + own)
    most = left * (1 / (2 * screen.unit * rate)) + 2
    return simd.below(costs, np.int16(min(max(most, -_SCREEN_RANGE - 1), _SCREEN_RANGE + 1)))


@inlined_kernel
def _rounded_up(value: float, per_unit: float) -> np.int16:
    return np.int16(min(np.ceil(value * per_unit), _SCREEN_RANGE))


@inlined_kernel
def _distances(sources: Points, event: int, tile: _Tile) -> Any:
    overlap = simd.minimum(0.0, 0.0)
    for entry in range(np.uint64(sources.starts[event]), np.uint64(sources.starts[np.uint64(event + 1)])):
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
def _record(block: Block, row: int, distance: Any, tile: _Tile, events: Integers, rate: float) -> None:
    """Keep those of the tile's targets that are among one attacker's best, or that it draws."""
    _, names, limits, best, drawn, noise = block
    costs = simd.load(tile.offsets, 0) + distance * rate
    allowed, better = simd.below(costs, limits[row]), simd.below(costs, best.costs[row, -1])
    simd.store(tile.distances, 0, distance)
    while better:
        lane = simd.first_lane(better)
        better &= better - np.uint64(1)
        length = tile.distances[0, lane]
        _insert(best, row, events[lane], tile.offsets[0, lane] + length * rate, length)

    # A hash stands in for chance, so that the draw is the same on any thread.
    state, draws = np.uint64(names[row] << 32 | events[0]), drawn.costs.shape[1]
    for _ in range(draws):
        if not allowed:
            break
        state = (state ^ (state >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
        state = (state ^ (state >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        lane = simd.first_lane(allowed & (~np.uint64(0) << (state >> np.uint64(58))) or allowed)
        allowed ^= np.uint64(1) << np.uint64(lane)
        length, share = tile.distances[0, lane], np.uint32(state >> np.uint64(26)) / 2**32
        _insert(drawn, row, events[lane], tile.offsets[0, lane] + length * rate + share * noise, length)
    limits[row] = min(limits[row], max(best.costs[row, -1], drawn.costs[row, -1] if draws else -np.inf))


@inlined_kernel
def _insert(best: Best, row: int, target: int, cost: float, distance: float) -> None:
    targets, costs, distances = best
    place = costs.shape[1] - 1
    if not cost < costs[row, place]:
        return
    while place > 0 and cost < costs[row, place - 1]:
        targets[row, place], costs[row, place] = targets[row, place - 1], costs[row, place - 1]
        distances[row, place] = distances[row, place - 1]
        place -= 1
    targets[row, place], costs[row, place], distances[row, place] = target, cost, distance


@inner_kernel
def _lay_out(
    tile: _Tile, screen: _Screen, points: Points, targets: Integers, offsets: Floats, rate: float
) -> float:
    """Fill the tile and its screen with these targets. Returns the least offset + δ·norm among them."""
    row = 1
    while tile.used_columns[row] >= 0:
        tile.row_of_column[tile.used_columns[row]] = 0
        tile.used_columns[row] = -1
        simd.store(tile.sparse, row, simd.load(tile.sparse, 0))
        simd.store(screen.sparse, row, simd.load(screen.sparse, 0))
        row += 1
    simd.store(tile.offsets, 0, simd.minimum(np.inf, np.inf))  # lanes past the last target never match
    rows, base, per_unit = 1, np.inf, 1 / screen.unit
    for lane in range(len(targets)):
        target = targets[lane]
        tile.offsets[0, lane], tile.norms[0, lane] = offsets[lane], points.norms[target]
        base = min(base, offsets[lane] + rate * points.norms[target])
        for word in range(len(points.word_weights)):
            tile.words[word, lane] = points.words[target, word]
        for feature in range(len(points.dense_caps)):
            tile.dense[feature, lane] = points.dense[target, feature]
        for entry in range(np.uint64(points.starts[target]), np.uint64(points.starts[target + 1])):
            column, value = points.columns[entry], points.values[entry]
            if tile.row_of_column[column] == 0:
                tile.row_of_column[column], tile.used_columns[rows] = rows, column
                rows += 1
            place = tile.row_of_column[column], np.uint64(lane)
            tile.sparse[place], screen.sparse[place] = value, _rounded_up(value, per_unit)
    for lane in range(WIDTH):
        term = (tile.offsets[0, lane] + rate * tile.norms[0, lane] - base) * per_unit / (2 * rate)
        screen.own_terms[0, lane] = term if term < _SCREEN_RANGE / 2 else _SCREEN_RANGE / 2
    return base
