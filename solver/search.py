"""For each attacker, the cheapest disguises. This is the only code that looks at pairs of events."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from solver import lanes
from solver.arrays import Floats, Integers
from solver.jit import inner_kernel, kernel
from solver.lanes import WIDTH
from solver.points import Points

_BLOCK = 2048  # attackers that share the work of laying out each tile
_PAIRS_WORTH_THREADS = 20_000_000
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Matches(NamedTuple):
    """Arrays of shape (attackers, keep), cheapest first. A target of −1 is an empty place."""

    targets: Integers
    costs: Floats
    distances: Floats
    is_complete: bool


def search(
    sources: Points,
    attackers: Integers,
    limits: Floats,
    points: Points,
    targets: Integers,
    tolls: Floats,
    evasion_cost: float,
    keep: int = 1,
    deadline: float = math.inf,
) -> Matches:
    """The `keep` targets j with the least toll_j + δ·d_ij, among those below the attacker's limit.

    `attackers` are rows of `sources`, and `targets` rows of `points`. With a toll of −log s_j, the cost is
    −log(Q_ij·s_j). Blocks of attackers that would start after the deadline find nothing.
    """
    order = np.argsort(tolls)
    targets, tolls = targets[order], tolls[order]
    shape = len(attackers), keep
    found = np.full(shape, -1), np.repeat(limits, keep).reshape(shape), np.zeros(shape)
    rate = max(float(evasion_cost), 1e-250)  # so that fixed features still hold at δ = 0

    def search_block(start: int) -> bool:
        is_in_time = start == 0 or time.monotonic() < deadline
        if is_in_time:
            block = slice(start, start + _BLOCK)
            _search(
                sources, attackers[block], points, targets, tolls, rate, *(array[block] for array in found)
            )
        return is_in_time

    starts = range(0, len(attackers), _BLOCK)
    if len(attackers) * len(targets) < _PAIRS_WORTH_THREADS:
        return Matches(*found, all(map(search_block, starts)))
    with ThreadPoolExecutor(_CORES) as pool:
        return Matches(*found, all(pool.map(search_block, starts)))


class _Tile(NamedTuple):
    """WIDTH targets, one to a lane. Only the sparse columns that they use get a row; row 0 stays zero."""

    words: Integers
    dense: Floats
    sparse: Floats
    row_of_column: Integers
    used_columns: Integers
    norms: Floats
    tolls: Floats


@kernel
def _search(
    sources: Points,
    attackers: Integers,
    points: Points,
    targets: Integers,
    tolls: Floats,
    rate: float,
    best_targets: Integers,
    best_costs: Floats,
    best_distances: Floats,
) -> None:
    tile = _new_tile(points, targets)
    distances = _aligned(1)
    open_attackers = np.arange(len(attackers))
    open_count = len(attackers)
    last = best_costs.shape[1] - 1
    for start in range(0, len(targets), WIDTH):
        _lay_out(tile, points, targets[start : start + WIDTH], tolls[start : start + WIDTH])
        still_open = 0
        for position in range(open_count):
            row = open_attackers[position]
            if best_costs[row, last] <= tolls[start]:
                continue  # tolls only rise from here, so no later target can do better
            open_attackers[still_open] = row
            still_open += 1

            event = attackers[row]
            overlap = lanes.minimum(0.0, 0.0)
            for entry in range(np.uint64(sources.starts[event]), np.uint64(sources.starts[event + 1])):
                column = lanes.load(tile.sparse, tile.row_of_column[sources.columns[entry]])
                overlap = overlap + lanes.minimum(sources.values[entry], column)
            distance = (lanes.load(tile.norms, 0) + sources.norms[event]) - (overlap + overlap)
            for word in range(len(sources.word_weights)):
                changed = lanes.differing_bits(tile.words, word, sources.words[event, word])
                distance = distance + changed * sources.word_weights[word]
            for feature in range(len(sources.dense_caps)):
                apart = lanes.difference(lanes.load(tile.dense, feature), sources.dense[event, feature])
                distance = (
                    distance
                    + lanes.minimum(apart, sources.dense_caps[feature]) * sources.dense_weights[feature]
                )

            better = lanes.below(lanes.load(tile.tolls, 0) + distance * rate, best_costs[row, last])
            if better:
                lanes.store(distances, 0, distance)
            while better:
                lane = lanes.first_lane(better)
                better &= better - np.uint64(1)
                length = max(distances[0, lane], 0.0)
                cost = tile.tolls[0, lane] + length * rate
                if cost < best_costs[row, last]:
                    place = last
                    while place > 0 and cost < best_costs[row, place - 1]:
                        best_costs[row, place] = best_costs[row, place - 1]
                        best_targets[row, place] = best_targets[row, place - 1]
                        best_distances[row, place] = best_distances[row, place - 1]
                        place -= 1
                    best_costs[row, place] = cost
                    best_targets[row, place] = targets[start + lane]
                    best_distances[row, place] = length
        open_count = still_open
        if open_count == 0:
            break


@kernel
def _aligned(rows: int) -> Floats:
    """Zeros that start on a cache line, which halves the cost of loading them."""
    memory = np.zeros(rows * WIDTH + 8)
    start = -(np.int64(memory.ctypes.data) // 8) % 8
    return memory[start : start + rows * WIDTH].reshape(rows, WIDTH)


@kernel
def _new_tile(points: Points, targets: Integers) -> _Tile:
    longest = 0
    for target in targets:
        longest = max(longest, points.starts[target + 1] - points.starts[target])
    rows = 1 + min(points.column_count, WIDTH * longest)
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
def _lay_out(tile: _Tile, points: Points, targets: Integers, tolls: Floats) -> None:
    row = 1
    while tile.used_columns[row] >= 0:
        tile.row_of_column[tile.used_columns[row]] = 0
        tile.used_columns[row] = -1
        lanes.store(tile.sparse, row, lanes.minimum(0.0, 0.0))
        row += 1
    rows = 1
    tile.tolls[0] = np.inf  # lanes past the last target never match
    for lane, target in enumerate(targets):
        tile.tolls[0, lane], tile.norms[0, lane] = tolls[lane], points.norms[target]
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
