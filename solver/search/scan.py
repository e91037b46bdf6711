"""The kernel of the search: every attacker of a block against a tile of targets at a time."""

from typing import Any, NamedTuple

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, inner_kernel, kernel
from solver.search import simd, tiles
from solver.search.points import Points
from solver.search.simd import LANES, PARTS, WIDTH
from solver.search.tiles import SCREEN_RANGE, Tile

_NOISE_BITS = 10
NOISE = np.random.default_rng(0).random(2**_NOISE_BITS + WIDTH)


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
    """A search in progress. Threads work on different attackers, and so on different rows of these arrays."""

    sources: Points
    rounded: Integers  # their sparse values, as the screen counts them
    attackers: Integers
    limits: Floats  # they fall as the search goes on
    targets: Integers  # this and the next two hold the `keep` cheapest so far, and then the drawn ones
    costs: Floats
    distances: Floats
    keep: int
    noise: Floats  # NOISE at this search's scale, of which a stretch is added to a tile's costs for the draw
    rounded_noise: Integers


@kernel
def scan(
    search: Search, rows: Integers, points: Points, rounded: Integers, targets: Targets, tile: Tile
) -> None:
    """Search these targets, which are among `points`, for the attackers in these rows of the search."""
    events, offsets, cells, centres, cell_offsets, rate = targets
    lists, bits = np.empty((3, len(rows)), np.uint64), np.empty((2, len(rows), PARTS), np.uint64)
    active, takers, in_part = lists[0], lists[1], lists[2]
    wanted, marks = bits[0], bits[1]  # a bit for each cell, and for each target
    spanned, group, end, active_count = np.empty(PARTS, np.uint64), -1, 0, 0
    while end < len(events):
        start = end
        if cells[start] // WIDTH != group:
            group, active_count = cells[start] // WIDTH, len(rows)
            for place in range(len(rows)):
                active[place] = rows[place]
            if group:
                here = slice(group * WIDTH, (group + 1) * WIDTH)
                lanes = points, rounded, centres[here], cell_offsets[here], rate
                active_count = _visit(search, active, wanted, in_part, tile, lanes, are_centres=True)

        spanned[:], least_offset = 0, np.inf
        while end < min(start + WIDTH, len(events)) and cells[end] // WIDTH == group:
            spanned[cells[end] % WIDTH // LANES] |= np.uint64(1) << np.uint64(cells[end] % LANES)
            least_offset = min(least_offset, offsets[end])
            end += 1
        count = 0
        for place in range(active_count):
            shared = np.uint64(group == 0)
            for part in range(PARTS):
                shared |= wanted[place, part] & spanned[part]
            takers[np.uint64(count)] = active[place]
            count += (shared != 0) & (least_offset < search.limits[active[place]])
        if count:
            lanes = points, rounded, events[start:end], offsets[start:end], rate
            _visit(search, takers[:count], marks, in_part, tile, lanes, are_centres=False)


@inner_kernel
def _visit(
    search: Search,
    rows: Integers,
    marks: Integers,
    in_part: Integers,
    tile: Tile,
    lanes: tuple[Points, Integers, Integers, Floats, float],
    are_centres: bool,
) -> int:
    """Screen one tile, and measure what passes. Of centres, it only marks those that may be cheap enough.

    The rows with any mark are moved to the front, and their number is returned.
    """
    points, rounded, events, offsets, rate = lanes
    base, passed = tiles.lay_out_screen(tile, points, rounded, events, offsets, rate), 0
    per_cost, is_drawing = 1 / (2 * tile.unit * rate), search.keep < search.costs.shape[1] and not are_centres
    for row in rows:
        event = search.attackers[row]
        own = base + rate * search.sources.norms[event]
        limit = _screened(search.limits[row], own, per_cost)
        costs, most = (
            tiles.screen_costs(tile, search.sources, search.rounded, event),
            simd.minimum(limit, limit),
        )
        if is_drawing:
            noise = simd.load(search.rounded_noise, _noise_start(event, events))
            drawn = _screened(search.costs[row, search.costs.shape[1] - 1], own, per_cost)
            kept = _screened(search.costs[row, np.uint64(search.keep - 1)], own, per_cost)
            most = simd.maximum(simd.minimum(most, drawn - noise), kept)
        rows[np.uint64(passed)] = row
        passed += simd.mark_below(marks, passed, costs, most)
    if are_centres and not len(points.dense_caps):
        return passed

    for part in range(-(-len(events) // LANES)):
        count, here = 0, slice(part * LANES, None)
        for place in range(passed):
            in_part[np.uint64(count)] = place
            count += marks[place, part] != 0
        if not count:
            continue
        tiles.lay_out_part(tile, points, events[here], offsets[here])
        for chosen in in_part[:count]:
            row = rows[chosen]
            distance = tiles.part_distances(tile, search.sources, search.attackers[row])
            exact = simd.load(tile.offsets, 0) + distance * rate
            marks[chosen, part] = allowed = simd.below(exact, search.limits[row])
            if allowed and not are_centres:
                simd.store(tile.distances, 0, distance)
                _keep_cheapest(search, row, 0, search.keep, exact, allowed, tile, events[here])
                last = search.costs.shape[1] - 1
                if is_drawing:
                    noise = simd.load(
                        search.noise, _noise_start(search.attackers[row], events) + part * LANES
                    )
                    _keep_cheapest(
                        search, row, search.keep, last + 1, exact + noise, allowed, tile, events[here]
                    )
                dearest = max(search.costs[row, search.keep - 1], search.costs[row, last])
                search.limits[row] = min(search.limits[row], dearest)
        tiles.clear_part(tile, points, events[here])
    return passed


@inlined_kernel
def _screened(limit: float, own: float, per_cost: float) -> np.int16:
    """A limit on costs as the screen counts them, rounded up."""
    most = (limit - own + 1e-12 * (abs(limit) + abs(own))) * per_cost + 2
    return np.int16(max(most if most < SCREEN_RANGE else SCREEN_RANGE + 1, -SCREEN_RANGE - 1))


@inlined_kernel
def _noise_start(attacker: np.uint64, events: Integers) -> np.int64:
    """A hash stands in for chance, so that the draw is the same on any thread."""
    mixed = (attacker + np.uint64(1)) * (np.uint64(events[0] * 2 + 1) * np.uint64(0x9E3779B97F4A7C15))
    return np.int64(mixed >> np.uint64(64 - _NOISE_BITS))


@inlined_kernel
def _keep_cheapest(
    search: Search, row: int, first: int, end: int, costs: Any, lanes: np.uint64, tile: Tile, events: Integers
) -> None:
    """Put the cheapest of these lanes in their places, among the row's from `first` up to `end`."""
    lanes &= simd.below(costs, search.costs[row, end - 1])
    while lanes:
        cost, place = simd.least(costs, lanes), end - 1
        lane = simd.first_lane(lanes & ~simd.below(cost, costs))
        lanes ^= np.uint64(1) << np.uint64(lane)
        while place > first and cost < search.costs[row, place - 1]:
            search.targets[row, place] = search.targets[row, place - 1]
            search.costs[row, place] = search.costs[row, place - 1]
            search.distances[row, place] = search.distances[row, place - 1]
            place -= 1
        search.targets[row, place], search.costs[row, place] = events[lane], cost
        search.distances[row, place] = tile.distances[lane]
        lanes &= simd.below(costs, search.costs[row, end - 1])
