"""A solution extended to events outside its batch.

A new event x gets the decision that the LP would give to one more event of vanishing weight. With u_i the
success of reference attacker i, and s the chance of passing:

    ceiling(x) = min(1, min_i u_i / Q(x_i, x))    the most that may pass before some known attacker gains
    floor(x)   = max_j Q(x, x_j)·s_j              what x's own attacker gets anyway

At the budget's price, x is inspected if passing it is worth less than nothing, passes at the ceiling if
it is a cover, and otherwise at the floor. By the triangle inequality floor ≤ ceiling, so no reference
attacker can beat u_i with any input at all. Where many scores tie, a `FreshRule` chooses instead, up to the
same ceiling. A reference event's floor and ceiling meet, and it keeps the LP's decision.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.lazy import lazy
from solver.arithmetic import dot, negative_log
from solver.batch import MergedBatch, objective_weights
from solver.features import Features
from solver.fresh import FreshRule, PassingRange
from solver.game import Game, Solution
from solver.lp.reduction import Reduction
from solver.search.index import Index
from solver.search.points import Layout, Points
from solver.search.postings import Postings, least_costs
from solver.search.scan import Targets
from solver.solve import TIE_TOLERANCE

_NO_CHANCE = 700.0  # the offset of an attacker with no chance: any higher would only add rounding
_SAME_OFFSET = 1e-9
_EMPTY_RANGE = 1e-8  # a floor and a ceiling that differ by this share of the ceiling have met
_FEW_EVENTS = 12  # up to so many, postings are quicker than laying out tiles


class _LevelSearch:
    """A search among the reference events that set the ceilings, or among those that set the floors."""

    def __init__(self, index: Index, targets: Targets, limit: float) -> None:
        self._index, self._targets, self._limit = index, targets, limit

    @lazy
    def _postings(self) -> Postings:
        return Postings.of(self._index.points, self._targets)

    def least_costs(self, sources: Points, events: Integers) -> Floats:
        if len(events) <= _FEW_EVENTS:
            return least_costs(sources, events, self._postings, self._limit)
        limits = np.full(len(events), self._limit)
        return self._index.search(events, limits, self._targets, sources=sources).costs[:, 0]


_Prepared = tuple[Layout, _LevelSearch, _LevelSearch]


@dataclass(frozen=True)
class StandingPolicy:
    """A policy for any event. It keeps only the reference events that set some ceiling or floor."""

    reference: Features
    guards: Integers  # the events that set ceilings
    guard_offsets: Floats  # log u
    covers: Integers  # the events that set floors
    cover_offsets: Floats  # −log s
    price: float
    tied_prices: tuple[float, float]  # an event that breaks even in this range passes at tie_share·floor
    tie_share: float
    least_inspection: float
    adaptive_share: float
    evasion_cost: float
    fresh_rule: FreshRule | None = None  # without one, new events follow the LP's rule

    @classmethod
    def fit(cls, game: Game, solution: Solution) -> Self:
        batch = MergedBatch(replace(game, evasion_cost=solution.evasion_cost))
        reduction = Reduction(batch, game.budget_total, game.explore_fraction)
        passes, cap = 1 - solution.inspection[batch.first], 1 - reduction.least_inspection

        # In logarithms, since a success too small for a float still sets a ceiling.
        everyone, passing = np.arange(len(batch)), np.flatnonzero(passes > 0)
        offsets = negative_log(passes[passing])
        setbacks = batch.search(everyone, np.full(len(batch), _NO_CHANCE), passing, offsets).costs[:, 0]
        guards: Integers = everyone[:0]
        covers: Integers = everyone[:0]
        floor = np.full(len(batch), cap)
        if game.adaptive_share > 0:
            guards = _undominated(batch, np.flatnonzero(setbacks > 0), -setbacks)
            covers = _undominated(batch, passing, negative_log(passes))
            floor = np.minimum(np.exp(-setbacks), cap)

        kept, position = np.unique(np.concatenate((guards, covers)), return_inverse=True)
        price = solution.budget_price
        return cls(
            batch.features.take(kept),
            position[: len(guards)],
            -setbacks[guards],
            position[len(guards) :],
            negative_log(passes[covers]),
            price,
            *_ties(batch, reduction.is_free, price, passes, floor),
            reduction.least_inspection,
            game.adaptive_share,
            solution.evasion_cost,
        )

    def inspection(
        self,
        features: Features,
        scores: Floats,
        attack_value: Floats | float = 1.0,
        benign_value: Floats | float = 1.0,
        inspection_cost: Floats | float = 1.0,
    ) -> Floats:
        """The inspection probability of each new event. Inspect rules are the caller's to apply."""
        if self.fresh_rule:
            allowed = self.passing_range(features, scores, attack_value, benign_value, inspection_cost)
            return self.fresh_rule.inspection(allowed)
        passing, threat = objective_weights(scores, attack_value, benign_value, self.adaptive_share)
        share, is_tied = self._passing_share(passing, inspection_cost)
        level: Floats | float = 1.0
        if self.adaptive_share > 0:
            is_cover = (passing + self.price * inspection_cost > threat) & ~is_tied
            level = self._levels(features, is_cover, ~is_cover & (share > 0))
        return 1 - share * np.minimum(level, 1 - self.least_inspection)

    def passing_range(
        self,
        features: Features,
        scores: Floats,
        attack_value: Floats | float,
        benign_value: Floats | float,
        inspection_cost: Floats | float,
    ) -> PassingRange:
        """The chances that a fresh rule may choose from. An event worth inspecting for certain stays so."""
        passing, threat = objective_weights(scores, attack_value, benign_value, self.adaptive_share)
        share, _ = self._passing_share(passing, inspection_cost)
        may_pass, nobody = share > 0, np.zeros(len(share), np.bool_)
        ceiling = np.minimum(self._levels(features, may_pass, nobody), 1 - self.least_inspection)
        floor = ceiling
        if self.adaptive_share > 0:
            floor = np.minimum(self._levels(features, nobody, may_pass), ceiling)
        is_open = floor < ceiling * (1 - _EMPTY_RANGE)
        with np.errstate(divide="ignore", invalid="ignore"):  # A free inspection returns without bound.
            returns = np.column_stack(((threat - passing) / inspection_cost, -passing / inspection_cost))
        steps = np.column_stack((ceiling - floor, floor)) * is_open[:, None]
        return PassingRange(np.where(is_open, ceiling, share * ceiling), steps, returns)

    def _passing_share(self, passing: Floats, cost: Floats | float) -> tuple[Floats, Mask]:
        """The share of its floor or ceiling at which the LP passes each event, and which events tie."""
        is_tied = _breaks_even_within(self.tied_prices, passing, cost)
        return np.where(is_tied, self.tie_share, passing + self.price * cost > 0), is_tied

    def success(self, features: Features) -> Floats:
        """Each event's floor, which for a reference event is its attacker's best chance with any input."""
        everyone = np.ones(len(features), np.bool_)
        return self._levels(features, ~everyone, everyone)

    def _levels(self, features: Features, at_ceiling: Mask, at_floor: Mask) -> Floats:
        levels = at_ceiling.astype(np.float64)
        if len(self.reference) == 0:
            return levels
        layout, guards, covers = self._for_gaps if np.isnan(features.quantities).any() else self._usual
        sources = layout.place(features)
        for chosen, setters, sign in ((at_ceiling, guards, 1), (at_floor, covers, -1)):
            if len(events := chosen.nonzero()[0]):
                levels[events] = np.exp(sign * setters.least_costs(sources, events))
        return levels

    @lazy
    def _usual(self) -> _Prepared:
        return self._prepare(expect_missing=False)

    @lazy
    def _for_gaps(self) -> _Prepared:
        return self._prepare(expect_missing=True)

    def _prepare(self, expect_missing: bool) -> _Prepared:
        layout = Layout.fit(self.reference, expect_missing=expect_missing)
        index = Index(layout.place(self.reference))
        guards = index.targets(self.guards, self.guard_offsets, self.evasion_cost)
        covers = index.targets(self.covers, self.cover_offsets, self.evasion_cost)
        return layout, _LevelSearch(index, guards, 0.0), _LevelSearch(index, covers, _NO_CHANCE)


def _undominated(batch: MergedBatch, events: Integers, offsets: Floats) -> Integers:
    """The events, less each that one of lower offset reaches at no more than its own offset."""
    found = batch.search(events, offsets[events] + _SAME_OFFSET, events, offsets[events], keep=3)
    is_lower = (found.targets >= 0) & (offsets[found.targets] < offsets[events, None] - _SAME_OFFSET)
    return events[~is_lower.any(axis=1)]


def _breaks_even_within(prices: tuple[float, float], passing: Floats, cost: Floats | float) -> Mask:
    return (prices[0] * cost <= -passing) & (-passing <= prices[1] * cost) & (cost > 0)


def _ties(
    batch: MergedBatch, is_free: Mask, price: float, passes: Floats, floor: Floats
) -> tuple[tuple[float, float], float]:
    """The prices that tie, and the share at which tied events pass.

    Scores that differ in the tenth digit may tie too, so the range is read off the solution.
    """
    is_priced = is_free & (batch.cost > 0)
    is_partial = is_priced & (passes > 1e-9) & (passes < floor * (1 - 1e-6))
    break_even = np.append(-batch.passing[is_partial] / batch.cost[is_partial], price)
    prices = float(break_even.min() * (1 - TIE_TOLERANCE)), float(break_even.max() * (1 + TIE_TOLERANCE))
    is_tied = is_priced & _breaks_even_within(prices, batch.passing, batch.cost)
    most = dot(batch.cost[is_tied], floor[is_tied])
    return prices, min(dot(batch.cost[is_tied], passes[is_tied]) / most, 1.0) if most else 0.0
