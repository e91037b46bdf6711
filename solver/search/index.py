"""An index of events, and the search in it for each attacker's cheapest disguises."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.settings import usable_cores
from solver.deadline import NO_DEADLINE, Deadline
from solver.search.points import Points, take
from solver.search.simd import WIDTH
from solver.search.tiles import Best, Block, Targets, scan

_CELL_SIZE = 64
_FEWEST_FOR_CELLS = 2_000
_OPENERS = 32  # one target in so many is searched first, to give each attacker a cost to beat
_WIDEST_CELL = 1e100
_BLOCK_STEPS = 60_000  # of the attackers that share the work of laying out each tile, and stay in cache
_SMALLEST_BLOCK = 512
_STEPS_PER_PIECE = 800_000_000  # some 30 ms
_STEPS_WORTH_THREADS = 40_000_000
_CACHED_ENTRIES = 5_000  # past this a tile outgrows the cache, and each entry takes longer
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
        entries = len(points.values) / count + len(points.word_weights) + len(points.dense_caps)
        self.steps_per_pair = max(entries, _FEWEST_STEPS) * (1 + entries / _CACHED_ENTRIES)
        self.centres, self.cell, self.radius = np.arange(0), np.zeros(count, np.int64), np.zeros(count)
        if count < _FEWEST_FOR_CELLS:
            return
        centres = np.arange(min(count // _CELL_SIZE, 5 * math.isqrt(count)))  # every search visits them all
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
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """For each attacker, the `keep` cheapest targets among those that cost less than its limit.

        After them come `draw` more: the cheapest once pseudo-random noise, up to `noise`, is added to costs.
        Attackers are events of this index, or else of `sources`. The work is done in short pieces until the
        deadline, but a search of one piece always finishes.
        """
        found = _nothing_under(limits, keep + draw)
        is_complete = limits <= targets.offsets.min(initial=np.inf)  # no target can be cheap enough
        rows = np.flatnonzero(~is_complete)
        if not len(rows):
            return Matches(*found, is_complete)

        pairs = _STEPS_PER_PIECE / self.steps_per_pair
        size = max(min(max(_BLOCK_STEPS / self.steps_per_pair, _SMALLEST_BLOCK), pairs / WIDTH, len(rows)), 1)
        stride = WIDTH * math.ceil(pairs / size / WIDTH)
        steps = len(rows) * len(targets.events) * self.steps_per_pair
        threads = usable_cores() if steps > _STEPS_WORTH_THREADS else 1
        deadline = deadline if steps > _STEPS_PER_PIECE else NO_DEADLINE

        def search_block(rows: Integers) -> None:
            if deadline.has_passed():
                return
            events, ceilings = attackers[rows].astype(np.int64), 1.0 * limits[rows]
            best, drawn = _nothing_under(ceilings, keep), _nothing_under(ceilings + noise, draw)
            block = Block(take(sources or self.points, events), events, ceilings, best, drawn, float(noise))
            for start in range(0, len(targets.events), stride):
                if start and deadline.has_passed():
                    break
                scan(block, self.points, _part(targets, start, stride))
            else:
                is_complete[rows] = True
            for array, cheapest, others in zip(found, best, drawn, strict=True):
                array[rows, :keep], array[rows, keep:] = cheapest, others

        if threads == 1 and len(rows) <= size:
            search_block(rows)
            return Matches(*found, is_complete)
        if not sources:
            rows = rows[np.argsort(self.cell[attackers[rows]])]  # neighbours want the same cells
        blocks = np.array_split(rows, min(threads * math.ceil(len(rows) / size / threads), len(rows)))
        with ThreadPoolExecutor(threads) as pool:
            list((pool.map if threads > 1 else map)(search_block, blocks))
        return Matches(*found, is_complete)

    def least_possible_costs(self, limits: Floats, targets: Targets, deadline: Deadline) -> Floats:
        """A lower bound on each event's cheapest cost, from a search of the cells' centres alone."""
        least, centres = np.full(len(self.cell), -np.inf), self.centres[WIDTH:]
        found = self.search(centres, limits[centres], targets, deadline=deadline)
        at_centre = np.where(found.is_complete, found.costs[:, 0], -np.inf)
        members = np.flatnonzero(self.cell)
        least[members] = at_centre[self.cell[members] - WIDTH] - targets.rate * self.radius[members]
        return least

    def _nearest(self, events: Integers, centres: Integers, deadline: Deadline) -> tuple[Integers, Floats]:
        targets = self.targets(centres, np.zeros(len(centres)), 1.0)
        found = self.search(events, np.full(len(events), _WIDEST_CELL), targets, deadline=deadline)
        return found.targets[:, 0], found.distances[:, 0]


def _nothing_under(limits: Floats, places: int) -> Best:
    shape = len(limits), places
    return Best(np.full(shape, -1), np.repeat(1.0 * limits, places).reshape(shape), np.zeros(shape))


def _part(targets: Targets, start: int, size: int) -> Targets:
    part = slice(start, start + size)
    return targets._replace(
        events=targets.events[part], offsets=targets.offsets[part], cells=targets.cells[part]
    )
