"""An index of events, and the search in it for each attacker's cheapest disguises."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.settings import usable_cores
from solver.deadline import NO_DEADLINE, Deadline
from solver.search.points import Points
from solver.search.simd import WIDTH
from solver.search.tiles import Best, Targets, scan

_CELL_SIZE = 64
_FEWEST_FOR_CELLS = 2_000
_OPENERS = 32  # one target in so many is searched first, to give each attacker a cost to beat
_WIDEST_CELL = 1e100
_BLOCK = 1024  # attackers that share the work of laying out each tile
_STEPS_PER_PIECE = 300_000_000  # some 20 ms, which is also worth a thread
_FEWEST_STEPS = 15  # a pair of narrow events costs as much as one with so many entries


class Matches(NamedTuple):
    """A search's result, in arrays of shape (attackers, keep), cheapest first. A target of −1 is none."""

    targets: Integers
    costs: Floats
    distances: Floats
    is_complete: Mask  # for each attacker, whether there was time to try every target


class Index:
    """Events in cells around a few of them. By the triangle inequality, most cells need no visit.

    The first events are the centres, so the order of `points` should be random.
    """

    def __init__(self, points: Points, deadline: Deadline = NO_DEADLINE) -> None:
        self.points = points
        count = len(points.norms)
        self.steps_per_pair = len(points.values) / count + len(points.word_weights) + len(points.dense_caps)
        self.centres, self.cell, self.radius = np.arange(0), np.zeros(count, np.int64), np.zeros(count)
        if count < _FEWEST_FOR_CELLS:
            return
        centres = np.arange(count // _CELL_SIZE)
        centres = centres[
            np.argsort(self._nearest(centres, centres[: math.isqrt(len(centres))], deadline)[0])
        ]
        nearest, self.radius = self._nearest(np.arange(count), centres, deadline)
        # Group 0 is searched in full. It takes the events that no centre reaches, or none had time to.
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
        order = np.argsort(cells.astype(np.min_scalar_type(len(self.centres))), kind="stable")  # a radix sort
        return Targets(events[order], offsets[order], cells[order], self.centres, cell_offsets, rate)

    def search(
        self,
        attackers: Integers,
        limits: Floats,
        targets: Targets,
        keep: int = 1,
        deadline: Deadline = NO_DEADLINE,
        sources: Points | None = None,
    ) -> Matches:
        """For each attacker, the `keep` cheapest targets among those that cost less than its limit.

        Attackers are events of this index, or else of `sources`. The work is done in short pieces, and past
        the deadline only the first piece is done.
        """
        attackers, shape = np.ascontiguousarray(attackers, np.int64), (len(attackers), keep)
        best = Best(np.full(shape, -1), np.repeat(1.0 * limits, keep).reshape(shape), np.zeros(shape))
        is_complete = np.zeros(len(attackers), np.bool_)
        pairs = int(_STEPS_PER_PIECE / max(self.steps_per_pair, _FEWEST_STEPS))
        threads = usable_cores() if len(attackers) * len(targets.events) > pairs else 1
        block_size = min(max(pairs // WIDTH, 1), _BLOCK)
        block_count = threads * math.ceil(len(attackers) / block_size / threads) or 1
        stride = WIDTH * math.ceil(pairs * block_count / (len(attackers) or 1) / WIDTH) or WIDTH

        def search_block(rows: Integers) -> None:
            block = Best(best.targets[rows], best.costs[rows], best.distances[rows])
            for start in range(0, len(targets.events), stride):
                if (start or rows is not blocks[0]) and deadline.has_passed():
                    break
                scan(
                    sources or self.points, attackers[rows], self.points, _part(targets, start, stride), block
                )
            else:
                is_complete[rows] = True
            best.targets[rows], best.costs[rows], best.distances[rows] = block

        # Neighbours want the same cells.
        order = np.arange(len(attackers)) if sources else np.argsort(self.cell[attackers])
        blocks = np.array_split(order, block_count)
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(search_block, blocks))
        return Matches(*best, is_complete)

    def _nearest(self, events: Integers, centres: Integers, deadline: Deadline) -> tuple[Integers, Floats]:
        targets = self.targets(centres, np.zeros(len(centres)), 1.0)
        found = self.search(events, np.full(len(events), _WIDEST_CELL), targets, deadline=deadline)
        return found.targets[:, 0], found.distances[:, 0]


def _part(targets: Targets, start: int, size: int) -> Targets:
    part = slice(start, start + size)
    return targets._replace(
        events=targets.events[part], offsets=targets.offsets[part], cells=targets.cells[part]
    )
