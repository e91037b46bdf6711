"""An index of events, and the search in it for each attacker's cheapest disguises."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from core.threads import for_each, slices
from solver.arithmetic import places_in
from solver.deadline import NO_DEADLINE, Deadline
from solver.search.points import Points, take
from solver.search.scan import NOISE, Search, Targets, scan
from solver.search.simd import WIDTH
from solver.search.tiles import SCREEN_RANGE, Tile, rounded_up, unit_of

_CELL_SIZE = 32
_CELLS_PER_ROOT = 12  # at most so many times √n, since each attacker visits every centre
_FEWEST_FOR_CELLS = 2_000
_FEWEST_TARGETS_PER_CELL = 2
_OPENERS = 32  # one target in so many is searched first, to give each attacker a cost to beat
_MOST_OPENERS = 512
_WIDEST_CELL = 1e100
_BLOCK_STEPS = 100_000  # of the attackers that share the work of laying out each tile, and stay in cache
_SMALLEST_BLOCK = 512
_STEPS_PER_PIECE = 1_600_000_000  # at most some 60 ms
_STEPS_WORTH_THREADS = 3_000_000
_CACHED_ENTRIES = 5_000  # past this a tile outgrows the cache, and each entry takes longer
_FEWEST_STEPS = 15  # a pair of narrow events costs as much as one with so many entries


class Matches(NamedTuple):
    """A search's result, in arrays of shape (attackers, keep), cheapest first. A target of −1 is none."""

    targets: Integers
    costs: Floats
    distances: Floats
    is_complete: Mask  # for each attacker, whether there was time to try every target


class Index:
    """Events in cells around a few of them. By the triangle inequality, most cells need no visit."""

    def __init__(self, points: Points, deadline: Deadline = NO_DEADLINE) -> None:
        self.points = points
        count = len(points.norms)
        entries = len(points.values) / count + len(points.dense_caps)
        self.steps_per_pair = max(entries, _FEWEST_STEPS) * (1 + entries / _CACHED_ENTRIES)
        self._spare_tiles: list[Tile] = []
        self.centres: Integers = np.arange(0)
        self.cell: Integers = np.zeros(count, np.int64)
        self.radius: Floats = np.zeros(count)
        if count >= _FEWEST_FOR_CELLS:
            self._make_cells(deadline)

    @lazy
    def _rounded(self) -> Integers:
        return rounded_up(self.points, self.points)

    def renumber(self) -> Integers:
        """Number the events cell by cell, to keep neighbours close in memory. Returns the old numbers.

        It must come before any search.
        """
        order = _sorted_by(self.cell)
        if not len(self.centres):
            return order
        self.points, self.centres = take(self.points, order), places_in(order)[self.centres]
        self.cell, self.radius = self.cell[order], self.radius[order]
        return order

    def targets(self, events: Integers, offsets: Floats, evasion_cost: float) -> Targets:
        """Prepare targets. Target j costs offset_j + δ·d, which is −log(Q·s_j) if its offset is −log s_j."""
        rate = rate_of(evasion_cost)
        events, offsets = events.astype(np.int64, copy=False), offsets.astype(np.float64, copy=False)
        cells: Integers = self.cell[events]
        cells[:: max(_OPENERS, len(events) // _MOST_OPENERS)] = 0
        used = np.bincount(cells)[1:].nonzero()[0] + 1
        if len(events) <= _FEWEST_TARGETS_PER_CELL * max(len(used), WIDTH // 2) or not len(used):
            order = offsets.argsort()
            return Targets(events[order], offsets[order], 0 * events, used[:0], offsets[:0], rate)

        # Only the cells in use are numbered, after group 0, which is searched in full.
        numbers, centres = np.zeros(len(self.centres), np.int64), np.zeros(WIDTH + len(used), np.int64)
        numbers[used], centres[WIDTH:] = np.arange(WIDTH, len(centres)), self.centres[used]
        cells = numbers[cells]
        cell_offsets = np.full(len(centres), np.inf)
        np.minimum.at(cell_offsets, cells, offsets - rate * (self.radius[events] * (1 + 1e-9) + 1e-9))
        by_cell = _sorted_by(cells)
        return Targets(events[by_cell], offsets[by_cell], cells[by_cell], centres, cell_offsets, rate)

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
        shape = len(limits), keep + draw
        is_complete = limits <= targets.offsets.min(initial=np.inf)  # no target can be cheap enough
        found = Matches(np.full(shape, -1), np.empty(shape), np.zeros(shape), is_complete)
        found.costs[:, :keep], found.costs[:, keep:] = limits[:, None], limits[:, None] + noise
        rows = (~is_complete).nonzero()[0]
        if not len(rows):
            return found

        rounded = rounded_up(sources, self.points) if sources else self._rounded
        search = Search(
            sources=sources or self.points,
            rounded=rounded,
            attackers=attackers.astype(np.uint64),
            limits=limits.astype(np.float64),
            targets=found.targets,
            costs=found.costs,
            distances=found.distances,
            keep=keep,
            noise=NOISE * noise,
            rounded_noise=(
                NOISE * min(noise / (2 * unit_of(self.points) * targets.rate), SCREEN_RANGE)
            ).astype(np.int16),
        )
        steps = len(rows) * len(targets.events) * self.steps_per_pair
        size, stride = self._piece(len(rows), steps)
        deadline = deadline if steps > _STEPS_PER_PIECE else NO_DEADLINE

        def search_block(rows: Integers) -> None:
            # Attackers with equally many entries go together, so that the processor foresees each loop's end.
            events, starts = attackers[rows], search.sources.starts
            block, tile = rows[_sorted_by(starts[events + 1] - starts[events])], self._take_tile()
            for start in range(0, len(targets.events), stride):
                if deadline.has_passed():
                    break
                scan(search, block, self.points, self._rounded, _part(targets, start, stride), tile)
            else:
                is_complete[rows] = True
            self._spare_tiles.append(tile)

        for_each(search_block, [rows[part] for part in slices(len(rows), size)])
        return found

    def least_possible_costs(self, limits: Floats, targets: Targets, deadline: Deadline) -> Floats:
        """A lower bound on each event's cheapest cost, from a search of the cells' centres alone."""
        found = self.search(self.centres[1:], limits[self.centres[1:]], targets, deadline=deadline)
        at_centre = np.append(-np.inf, np.where(found.is_complete, found.costs[:, 0], -np.inf))
        return at_centre[self.cell] - targets.rate * self.radius

    def _make_cells(self, deadline: Deadline) -> None:
        """Give each event to its nearest centre, which a smaller index of the centres finds."""
        count = len(self.cell)
        centres = np.arange(0, count, max(_CELL_SIZE, math.isqrt(count) // _CELLS_PER_ROOT))
        inner = Index(take(self.points, centres), deadline)
        targets = inner.targets(np.arange(len(centres)), np.zeros(len(centres)), 1.0)
        limits = np.full(count, _WIDEST_CELL)
        found = inner.search(np.arange(count), limits, targets, deadline=deadline, sources=self.points)
        nearest, self.radius = found.targets[:, 0], found.distances[:, 0]

        # Neighbouring cells get neighbouring numbers. Cell 0 has no centre: it takes the events that none
        # reaches, or that there was no time for.
        order = _sorted_by(inner.cell)
        self.cell = np.where(nearest < 0, 0, 1 + places_in(order)[nearest])
        self.centres = np.append(0, centres[order])

    def _piece(self, attackers: int, steps: float) -> tuple[int, int]:
        """How many attackers make a block, and how many targets it takes between looks at the clock."""
        pairs = _STEPS_PER_PIECE / self.steps_per_pair
        most = math.ceil(attackers / 2) if steps > _STEPS_WORTH_THREADS else attackers
        size = math.ceil(min(max(_BLOCK_STEPS / self.steps_per_pair, _SMALLEST_BLOCK), pairs / WIDTH, most))
        return size, WIDTH * math.ceil(pairs / size / WIDTH)

    def _take_tile(self) -> Tile:
        try:
            return self._spare_tiles.pop()
        except IndexError:
            return Tile.for_targets(self.points)


def rate_of(evasion_cost: float) -> float:
    """δ as searches use it: above 0, so that fixed features hold at δ = 0."""
    return min(max(float(evasion_cost), 1e-250), 1e100)


def _sorted_by(cells: Integers) -> Integers:
    return cells.astype(np.min_scalar_type(cells.max(initial=0))).argsort(kind="stable")  # a radix sort


def _part(targets: Targets, start: int, size: int) -> Targets:
    part = slice(start, start + size)
    return targets._replace(
        events=targets.events[part], offsets=targets.offsets[part], cells=targets.cells[part]
    )
