"""The LP's rows found so far, and the searches that add rows which are likely to bind."""

import numpy as np

from core.arrays import Floats, Integers
from core.threads import slices
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.jit import kernel
from solver.lp.program import Rows
from solver.merge import fixed_groups
from solver.search.index import Matches
from solver.search.repeated import RepeatedSearch

_ROWS_TO_FIRM_COVERS, _MOST_FIRM_COVERS = 2, 2000
_WEAK_SHARE = 0.2  # of the covers: those that a slightly lower price would turn into attackers
_NEIGHBOURS = 2
_NEIGHBOURHOOD = 512  # events in a row, which the index has put side by side
_ROWS_PER_TARGET = 4  # that a spread search keeps, on average
_PARTS = 16
_POPULAR, _POPULAR_IN_PART = 16, 2  # rows to one target
TIGHT = 1e-9  # a row that is violated by less, in log u, counts as holding
FARTHEST = 30.0  # a disguise that keeps less than exp(−30) of its value needs no row


class RowPool:
    """The rows found so far. Any row is valid, so a poor guess costs only time.

    Similar attackers have the same few cheapest covers, but the optimum spreads them over many that cost
    nearly the same. Rows to the cheapest alone would rule those out a few in each round. So each search also
    draws some rows at random, and a few rounds are enough. `offsets` are −log u, one for each event.
    """

    def __init__(self, batch: MergedBatch, step: int, break_even: Floats, deadline: Deadline) -> None:
        """The pool's events are one in `step` of the batch's."""
        self.batch, self.step, self.break_even, self.deadline = batch, step, break_even, deadline
        self.strongest_last = np.argsort(-break_even)
        self.has_firm_rows = np.zeros(len(break_even), np.bool_)
        self.repeated = RepeatedSearch(batch.index, batch.evasion_cost)
        self._parts = [Rows.none()]

    @property
    def rows(self) -> Rows:
        if len(self._parts) > 1:
            attackers, targets, retained = map(np.concatenate, zip(*self._parts, strict=True))
            kept = _sorted_and_distinct(attackers, targets, len(self.break_even))
            self._parts = [Rows(attackers.take(kept), targets.take(kept), retained.take(kept))]
        return self._parts[0]

    def add(self, attackers: Integers, targets: Integers, distances: Floats) -> None:
        """Add a row for each pair with no −1 in it. The arrays broadcast to the shape of `distances`."""
        if distances.size and not self.deadline.has_passed():
            pairs = np.empty((2, *distances.shape), np.int32)
            pairs[0], pairs[1] = attackers, targets
            retained = np.exp(-self.batch.evasion_cost * distances)
            self._parts.append(Rows(pairs[0].ravel(), pairs[1].ravel(), retained.ravel()))

    def take_over(self, sample: "RowPool") -> None:
        """Add the rows of a sample of these events."""
        (attackers, targets, retained), step = sample.rows, sample.step // self.step
        self._parts.append(Rows(step * attackers, step * targets, retained))

    def add_covers(
        self,
        attackers: Integers,
        limits: Floats,
        covers: Integers,
        offsets: Floats,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """Add rows from each attacker to its cheapest cover, and to some others that cost under its limit."""
        found = self._search(attackers, limits, covers, offsets, draw, noise)
        self.add(attackers[:, None], found.targets, found.distances)
        return found

    def add_violated(
        self, attackers: Integers, limits: Floats, covers: Integers, offsets: Floats, draw: int, noise: float
    ) -> Matches:
        """`add_covers`, for offsets like those of the last such call."""
        if self.step > 1 or self.deadline.has_passed():
            return self.add_covers(attackers, limits, covers, offsets, draw, noise)
        # Rows that just hold are found too, since they spare the next search.
        found = self.repeated.search(
            attackers, limits + 2 * TIGHT, covers, offsets[covers], self.deadline, draw, noise
        )
        found.targets[found.costs[:, 0] >= limits] = -1
        moves = found.targets[:, 0] >= 0
        self.add(attackers[moves, None], found.targets[moves], found.distances[moves])
        return found

    def add_attackers(
        self,
        covers: Integers,
        limits: Floats,
        attackers: Integers,
        offsets: Floats,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        """The converse: add rows to each cover from the attackers that it tempts most. Costs are log u."""
        found = self._search(covers, limits, attackers, -offsets, draw, noise)
        self.add(found.targets, covers[:, None], found.distances)
        return found

    def add_spread(
        self,
        events: Integers,
        limits: Floats,
        targets: Integers,
        offsets: Floats,
        draw: int,
        noise: float,
        converse: bool = False,
    ) -> Matches:
        """`add_covers`, or `add_attackers` if `converse`, keeping each event's best row and few others.

        In two or three dimensions most disguises tie, so a few targets with slightly low offsets draw every
        row. If so, the events are searched again in parts, each without the targets popular in those before.
        """
        offsets, rng = -offsets if converse else offsets, np.random.default_rng(0)

        def add_some(events: Integers, found: Matches, keep_best: bool = False) -> Integers:
            counts = np.bincount(found.targets[found.targets >= 0], minlength=len(offsets))
            is_kept = rng.random(found.targets.shape) * counts[found.targets] <= _ROWS_PER_TARGET
            is_kept[:, 0] |= keep_best  # among clumps, a popular target often is the right one
            ends = events[:, None], np.where(is_kept, found.targets, -1)
            self.add(ends[converse], ends[not converse], found.distances)
            return counts

        found = self._search(events, limits, targets, offsets, draw, noise)
        counts = add_some(events, found, keep_best=True)
        is_popular, movers = counts > _POPULAR, np.flatnonzero(found.targets[:, 0] >= 0)
        if counts[is_popular].sum() > len(events):
            for part in (movers[first::_PARTS] for first in range(_PARTS)):
                targets = targets[~is_popular[targets]]
                others = self._search(events[part], limits[part], targets, offsets, draw, noise)
                is_popular = add_some(events[part], others) > _POPULAR_IN_PART
        return found

    def add_firm_covers(self, price: float, offsets: Floats, noise: float) -> None:
        """Give attackers, and covers that may become attackers, rows to covers that will stay covers.

        Without them each fall in price would free attackers with no rows, and the price would only creep.
        """
        attacker_count = np.count_nonzero(self.break_even >= price)
        weak_count = int(_WEAK_SHARE * (len(self.break_even) - attacker_count))
        if self.has_firm_rows[self.strongest_last[: attacker_count + weak_count // 2]].all():
            return
        doubtful, firm = np.split(self.strongest_last, [attacker_count + weak_count])
        doubtful = np.sort(doubtful[~self.has_firm_rows[doubtful]])
        firm = firm[:: 2 + len(firm) // _MOST_FIRM_COVERS]  # any will do, so a few are enough to search
        self.add_covers(
            doubtful, np.full(len(doubtful), FARTHEST), firm, offsets, _ROWS_TO_FIRM_COVERS, noise
        )
        self.has_firm_rows[doubtful] = True

    def add_neighbours(self) -> None:
        """Add rows both ways between events that lie close together, so that none can stray far alone."""
        index = self.batch.index
        if self.step == 1:
            events = np.flatnonzero(index.cell)
            centres = index.centres[index.cell[events]]
            self._add_both_ways(events, centres, index.radius[events])
        events, zeros = np.arange(len(self.break_even)), np.zeros(len(self.break_even))
        for part in slices(len(events), _NEIGHBOURHOOD):
            near = events[part]
            found = self._search(near, zeros[part] + FARTHEST, near, zeros, 0, 0.0, 1 + _NEIGHBOURS)
            self._add_both_ways(near[:, None], found.targets, found.distances)

    def _add_both_ways(self, events: Integers, others: Integers, distances: Floats) -> None:
        others = np.where(others == events, -1, others)
        self.add(events, others, distances)
        self.add(others, events, distances)

    def equalise(self) -> None:
        """Add the rows for δ = 0, by which events that can reach each other share the u of the first."""
        events, groups = np.arange(len(self.batch)), fixed_groups(self.batch.features)
        groups = np.zeros(len(events)) if groups is None else groups
        _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
        leaders = np.where(firsts[group] == events, -1, firsts[group])
        self.add(np.append(events, leaders), np.append(leaders, events), np.zeros(2 * len(events)))

    def _search(
        self,
        events: Integers,
        limits: Floats,
        targets: Integers,
        offsets: Floats,
        draw: int,
        noise: float,
        keep: int = 1,
    ) -> Matches:
        if self.deadline.has_passed():
            targets = targets[:0]
        found = self.batch.search(
            self.step * events,
            limits,
            self.step * targets,
            offsets[targets],
            keep,
            self.deadline,
            draw,
            noise,
        )
        return found._replace(targets=found.targets // self.step) if self.step > 1 else found


@kernel
def _sorted_and_distinct(attackers: Integers, targets: Integers, event_count: int) -> Integers:
    """The rows in order of their attackers, by a counting sort, without repeats or pairs with a −1."""
    starts, order = np.zeros(event_count + 1, np.int32), np.empty(len(targets), np.int32)
    for row in range(len(order)):
        starts[attackers[row] + 1] += 1
    for event in range(event_count):
        starts[event + 1] += starts[event]
    for row in range(len(order) - 1, -1, -1):
        starts[attackers[row] + 1] -= 1
        order[starts[attackers[row] + 1]] = row

    count, last_attacker = 0, np.empty(event_count + 1, np.int32)
    last_attacker[:] = -1
    for place in range(len(order)):
        attacker, target = attackers[order[place]], targets[order[place]]
        order[count] = order[place]
        count += (attacker >= 0) & (target >= 0) & (last_attacker[target + 1] != attacker)
        last_attacker[target + 1] = attacker
    return order[:count]
