"""A game's distinct events, and what any policy is worth on them."""

import math

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.errors import TooLargeError
from core.lazy import lazy
from solver.arithmetic import dot, negative_log, places_in
from solver.deadline import NO_DEADLINE, Deadline
from solver.features import Features
from solver.game import BestResponses, Game
from solver.merge import find_repeats
from solver.search.index import Index, Matches
from solver.search.points import UNREACHABLE, Layout

MAX_DISTINCT_EVENTS = 2_000_000
MAX_DISTINCT_CELLS = 100_000_000

# The share of the time limit by which each phase must end.
_INDEXED_BY = 0.25
_EVASION_COST_BY = 0.45

_MOST_FOR_MEDIAN = 250_000  # distinct events, which `auto` samples from a larger batch
_FEWEST_FOR_MEDIAN = 64  # and the sample that it falls back on when time is short


class MergedBatch:
    """A batch with its repeats merged. Arrays have one entry for each distinct event, weighted by them."""

    def __init__(self, game: Game, deadline: Deadline = NO_DEADLINE, policies: Floats | None = None) -> None:
        """Merge the repeats, except where `policies`, of shape (n, any), treat them differently."""
        self.deadline = deadline
        terms = _terms_of(game)
        keys = terms if policies is None else np.column_stack((terms, policies))
        first, kind, _ = find_repeats(game.features, keys)
        _check_size(game, len(first))
        distinct = game.features.take(first)
        self.index = Index(Layout.fit(distinct).place(distinct), deadline.scaled(_INDEXED_BY))
        order = self.index.renumber()
        self.first, self.kind, self._all_features = first[order], places_in(order)[kind], game.features

        self.repeats = np.bincount(self.kind).astype(np.float64)
        self.scores, attack_value, benign_value, cost, rule = np.ascontiguousarray(terms[self.first].T)
        passing, threat = objective_weights(self.scores, attack_value, benign_value, game.adaptive_share)
        self.passing, self.threat, self.cost = self.repeats * (passing, threat, cost)
        self.always: Mask = rule > 0
        self.never: Mask = rule < 0
        self.scale = float(np.abs(self.passing).sum() + self.threat.sum())
        self.is_exact = True  # false where time ran out before `auto` had seen every event
        self.evasion_cost = self._halving_cost() if game.evasion_cost is None else game.evasion_cost

    def __len__(self) -> int:
        return len(self.first)

    @lazy
    def features(self) -> Features:
        return self._all_features.take(self.first)

    def search(
        self,
        attackers: Integers,
        limits: Floats,
        targets: Integers,
        offsets: Floats,
        keep: int = 1,
        deadline: Deadline = NO_DEADLINE,
        draw: int = 0,
        noise: float = 0.0,
    ) -> Matches:
        chosen = self.index.targets(targets, offsets, self.evasion_cost)
        return self.index.search(attackers, limits, chosen, keep, deadline, draw=draw, noise=noise)

    @lazy
    def assured_success(self) -> Floats:
        """What each attacker gets from the events that are never inspected, or less if time ran out."""
        everyone, never = np.arange(len(self)), np.flatnonzero(self.never)
        limits = negative_log(self.never.astype(np.float64))
        found = self.search(everyone, limits, never, limits[never], deadline=self.deadline)
        return np.where(found.targets[:, 0] < 0, self.never, np.exp(-found.costs[:, 0]))

    def utility(self, inspection: Floats, responses: BestResponses) -> float:
        return dot(self.passing, 1 - inspection) - dot(self.threat, responses.success)

    def _halving_cost(self) -> float:
        """ln 2 over the median distance from an event scoring above the mean to the nearest that does not."""
        is_high = self.scores > dot(self.scores, self.repeats) / self.repeats.sum()
        high, low = np.flatnonzero(is_high), np.flatnonzero(~is_high)
        high = high[:: math.ceil(len(self) / _MOST_FOR_MEDIAN)]
        targets, limits = self.index.targets(low, np.zeros(len(low)), 1.0), np.full(len(high), UNREACHABLE)
        found = self.index.search(high, limits, targets, deadline=self.deadline.scaled(_EVASION_COST_BY))
        if not found.is_complete.all():
            self.is_exact, high = False, high[:: math.ceil(len(high) / _FEWEST_FOR_MEDIAN)]
            found = self.index.search(high, limits[: len(high)], targets)
        distances = np.repeat(found.distances[:, 0], self.repeats[high].astype(np.int64))
        distances = distances[distances > 1e-100]
        return math.log(2) / float(np.median(distances)) if len(distances) else 1.0


def objective_weights(
    scores: Floats, attack_value: Floats | float, benign_value: Floats | float, adaptive_share: float
) -> tuple[Floats, Floats]:
    """What it is worth to pass each event, and what its adaptive attacker's success would cost."""
    attack = scores * attack_value
    return benign_value * (1 - scores) - (1 - adaptive_share) * attack, adaptive_share * attack


def _terms_of(game: Game) -> Floats:
    terms = np.zeros((len(game.scores), 5))
    for column, term in enumerate((game.scores, game.attack_value, game.benign_value, game.inspection_cost)):
        terms[:, column] = term
    for rule, code in ((game.never_inspect, -1), (game.always_inspect, 1)):
        if rule is not None:
            terms[rule, 4] = code
    return terms


def _check_size(game: Game, distinct: int) -> None:
    features = game.features
    width = features.quantities.shape[1] + features.categories.shape[1]
    if features.tokens is not None:
        width += math.ceil(features.tokens.nnz / len(features))
    if distinct > MAX_DISTINCT_EVENTS or distinct * width > MAX_DISTINCT_CELLS:
        raise TooLargeError(
            f"The batch has {distinct:,} distinct events of {width:,} features. One solve takes at most "
            f"{MAX_DISTINCT_EVENTS:,} distinct events, and at most {MAX_DISTINCT_CELLS:,} distinct events × "
            "features. Split the batch, name fewer `features`, merge similar events with `group_by`, or "
            "fit a standing policy on a sample.",
            field="events",
        )
