"""An index of events, and the search in it for each attacker's cheapest disguises."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers
from solver.search.points import Points
from solver.search.simd import WIDTH
from solver.search.tiles import Best, Targets, scan

_CELL_SIZE = 64
_FEWEST_FOR_CELLS = 2_000
_OPENERS = 32  # one target in so many is searched first, to give each attacker a cost to beat
_WIDEST_CELL = 1e100
_BLOCK = 1024  # attackers that share the work of laying out each tile
_STEPS_WORTH_THREADS = 300_000_000
_FEWEST_STEPS = 15  # a pair of narrow events costs as much as one with so many entries
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Matches(NamedTuple):
    """A search's result, in arrays of shape (attackers, keep), cheapest first. A target of −1 is none."""

    targets: Integers
    costs: Floats
    distances: Floats
    is_complete: bool


class Index:
    """Events in cells around a few of them. By the triangle inequality, most cells need no visit.

    The first events are the centres, so the order of `points` should be random.
    """

    def __init__(self, points: Points) -> None:
        self.points = points
        count = len(points.norms)
        self.steps_per_pair = len(points.values) / count + len(points.word_weights) + len(points.dense_caps)
        self.centres, self.cell, self.radius = np.arange(0), np.zeros(count, np.int64), np.zeros(count)
        if count < _FEWEST_FOR_CELLS:
            return
        centres = np.arange(count // _CELL_SIZE)
        centres = centres[np.argsort(self._nearest(centres, centres[: math.isqrt(len(centres))])[0])]
        nearest, self.radius = self._nearest(np.arange(count), centres)
        # Group 0 is searched in full. It takes the events that no centre reaches.
        self.cell = np.where(nearest < 0, 0, WIDTH + np.argsort(centres)[nearest])
        self.centres = np.append(np.zeros(WIDTH, np.int64), centres)

    def targets(self, events: Integers, offsets: Floats, evasion_cost: float) -> Targets:
        """Prepare targets. Target j costs offset_j + δ·d, which is −log(Q·s_j) if its offset is −log s_j."""
        rate = min(max(float(evasion_cost), 1e-250), 1e100)  # above 0, so that fixed features hold at δ = 0
        events, offsets = events.astype(np.int64, copy=False), offsets.astype(np.float64, copy=False)
        if not 0 < 6 * (len(self.centres) - WIDTH) < len(events):
            order = np.argsort(offsets)
            return Targets(events[order], offsets[order], 0 * events, self.centres, np.empty(0), rate)
        cells = self.cell[events]
        cells[::_OPENERS] = 0
        cell_offsets = np.full(len(self.centres), np.inf)
        np.minimum.at(cell_offsets, cells, offsets - rate * (self.radius[events] * (1 + 1e-9) + 1e-9))
        order = np.argsort(cells.astype(np.int16), kind="stable")
        return Targets(events[order], offsets[order], cells[order], self.centres, cell_offsets, rate)

    def search(
        self,
        attackers: Integers,
        limits: Floats,
        targets: Targets,
        keep: int = 1,
        deadline: float = math.inf,
        sources: Points | None = None,
    ) -> Matches:
        """For each attacker, the `keep` cheapest targets among those that cost less than its limit.

        Attackers are events of this index, or else of `sources`. Past the deadline, no block but the first
        is searched.
        """
        attackers, shape = np.ascontiguousarray(attackers, np.int64), (len(attackers), keep)
        best = Best(np.full(shape, -1), np.repeat(1.0 * limits, keep).reshape(shape), np.zeros(shape))
        steps = len(attackers) * len(targets.events) * max(self.steps_per_pair, _FEWEST_STEPS)
        threads = _CORES if steps >= _STEPS_WORTH_THREADS else 1
        if len(attackers) <= _BLOCK and threads == 1:
            scan(sources or self.points, attackers, self.points, targets, best)
            return Matches(*best, True)

        def search_block(rows: Integers) -> bool:
            if rows is not blocks[0] and time.monotonic() > deadline:
                return False
            block = Best(best.targets[rows], best.costs[rows], best.distances[rows])
            scan(sources or self.points, attackers[rows], self.points, targets, block)
            best.targets[rows], best.costs[rows], best.distances[rows] = block
            return True

        # Neighbours want the same cells.
        order = np.arange(len(attackers)) if sources else np.argsort(self.cell[attackers])
        blocks = np.array_split(order, threads * math.ceil(len(attackers) / _BLOCK / threads))
        if threads == 1:
            return Matches(*best, all(map(search_block, blocks)))
        with ThreadPoolExecutor(threads) as pool:
            return Matches(*best, all(pool.map(search_block, blocks)))

    def _nearest(self, events: Integers, centres: Integers) -> tuple[Integers, Floats]:
        targets = self.targets(centres, np.zeros(len(centres)), 1.0)
        found = self.search(events, np.full(len(events), _WIDEST_CELL), targets)
        return found.targets[:, 0], found.distances[:, 0]
