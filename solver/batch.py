"""A game's distinct events, and what any policy is worth on them."""

import math

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.errors import TooLargeError
from core.lazy import lazy
from solver.arithmetic import dot, negative_log
from solver.deadline import NO_DEADLINE, Deadline
from solver.game import BestResponses, Game
from solver.merge import find_repeats
from solver.search.index import Index, Matches
from solver.search.points import UNREACHABLE, Layout

MAX_DISTINCT_EVENTS = 2_000_000
MAX_DISTINCT_CELLS = 100_000_000
STAY_PUT_MARGIN = 1e-6

# The share of the time limit by which each phase must end.
_INDEXED_BY = 0.25
_EVASION_COST_BY = 0.45
_BOUNDED_BY = 1.04  # of the time for a search of best responses, if that was cut short

_MOST_FOR_MEDIAN = 250_000  # distinct events, which `auto` samples from a larger batch
_FEWEST_FOR_MEDIAN = 64  # and the sample that it falls back on when time is short


class MergedBatch:
    """A batch with its repeats merged. Arrays have one entry for each distinct event, weighted by them."""

    def __init__(self, game: Game, deadline: Deadline = NO_DEADLINE, policies: Floats | None = None) -> None:
        """Merge the repeats, except where `policies`, of shape (n, any), treat them differently."""
        self.deadline = deadline
        terms = _terms_of(game)
        keys = terms if policies is None else np.column_stack((terms, policies))
        self.first, self.kind, _ = find_repeats(game.features, keys)
        _check_size(game, len(self.first))
        self.features = game.features.take(self.first)
        self.index = Index(Layout.fit(self.features).place(self.features), deadline.scaled(_INDEXED_BY))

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

    def best_responses(self, passes: Floats, deadline: Deadline) -> BestResponses:
        """Each attacker's best target, over all pairs. A move must be strictly better than staying."""
        everyone, offsets = np.arange(len(self)), negative_log(passes)
        targets = self.index.targets(everyone[passes > 0], offsets[passes > 0], self.evasion_cost)
        found = self.index.search(everyone, offsets, targets, deadline=deadline)
        index, distance = (
            np.where(found.targets[:, 0] < 0, everyone, found.targets[:, 0]),
            found.distances[:, 0],
        )
        is_known = found.is_complete | (passes == passes.max())
        if not is_known.all():
            least = self.index.least_possible_costs(offsets, targets, deadline.scaled(_BOUNDED_BY))
            shortest = (least - offsets.min()).clip(0) / targets.rate if self.evasion_cost else 0.0
            index, distance = (
                np.where(is_known, index, passes.argmax()),
                np.where(is_known, distance, shortest),
            )
        success = np.exp(-self.evasion_cost * distance) * passes[index]
        return BestResponses(index, distance, success, bool(is_known.all()))

    @lazy
    def assured_success(self) -> Floats:
        """What each attacker gets from the events that are never inspected, or less if time ran out."""
        everyone, never = np.arange(len(self)), np.flatnonzero(self.never)
        limits = negative_log(self.never.astype(np.float64))
        found = self.search(everyone, limits, never, limits[never], deadline=self.deadline)
        return np.where(found.targets[:, 0] < 0, self.never, np.exp(-found.costs[:, 0]))

    def utility(self, inspection: Floats, responses: BestResponses) -> float:
        return dot(self.passing, 1 - inspection) - dot(self.threat, responses.success)

    def for_each_event(self, responses: BestResponses, passes: Floats) -> BestResponses:
        """The responses in the caller's order, without moves that gain next to nothing."""
        stays = responses.success <= passes + STAY_PUT_MARGIN
        index = np.where(stays[self.kind], np.arange(len(self.kind)), self.first[responses.index][self.kind])
        distance = np.where(stays, 0.0, responses.distance)
        success = np.where(stays, passes, responses.success)
        return BestResponses(index, distance[self.kind], success[self.kind], responses.is_complete)

    def _halving_cost(self) -> float:
        """ln 2 over the median distance from an event scoring above the mean to the nearest that does not."""
        is_high = self.scores > dot(self.scores, self.repeats) / self.repeats.sum()
        high, low = np.flatnonzero(is_high[:_MOST_FOR_MEDIAN]), np.flatnonzero(~is_high)
        targets, limits = self.index.targets(low, np.zeros(len(low)), 1.0), np.full(len(high), UNREACHABLE)
        found = self.index.search(high, limits, targets, deadline=self.deadline.scaled(_EVASION_COST_BY))
        if not found.is_complete.all():
            self.is_exact, high = False, high[:_FEWEST_FOR_MEDIAN]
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
