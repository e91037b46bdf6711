"""The paper's unconstrained best response: the disguise x that maximises exp(−δ·d(x0, x))·(1 − q(x)).

The search minimises the loss δ·d − log(1 − q). No disguise can beat the best so far unless its δ·d alone is
lower, so each find shrinks the ball that is left. Once the ball is small enough it is listed in full, which
proves the find optimal. Until then the search tries, in turn: every single move; copies of the reference
events that cover this one best; a descent on the classifier's score; and swaps around its best finds.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from core.arrays import Floats, Integers
from decisions.policies.attacks.moves import CandidateMoves, DisguiseBuilder
from decisions.policies.policy import Policy
from ingest import Table
from solver.arithmetic import negative_log
from solver.features import Features
from solver.search.index import Index, Matches
from solver.search.points import UNREACHABLE, Layout

Defence = Callable[[Table], tuple[Floats, Floats]]  # the score and the inspection probability of each event

_BETTER = 1e-9
_COVERS_COPIED = 8
_LEADERS = 8  # the finds of each round that are kept for swaps
_MOST_MOVES = 400  # that the descent and the swaps choose from
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Attack:
    """A disguise, with its own `score` and `inspection`. `success` is the share of value that passes."""

    changes: dict[str, Any]
    distance: float
    score: float
    inspection: float
    success: float
    is_exact: bool
    tried: int


class _Tried(NamedTuple):
    disguises: Integers
    distances: Floats
    odds: Floats  # the log-odds of the score


def best_attack(
    policy: Policy,
    defence: Defence,
    candidates: CandidateMoves,
    event: Table,
    *,
    effort: int,
    deadline: float = math.inf,
) -> Attack:
    """Finds an event's best disguise in about `effort` tries, at the policy's distances."""
    return _Search(policy, defence, DisguiseBuilder(candidates, event), effort, deadline).run()


class _Search:
    def __init__(self, policy: Policy, defence: Defence, builder: DisguiseBuilder, effort: int, until: float):
        self.policy, self.defence, self.builder = policy, defence, builder
        self.effort, self.deadline = effort, until
        self.rate, self.slots = policy.standing.evasion_cost, builder.candidates.slots
        self.moves = builder.real_moves()
        self.costs = np.zeros(len(self.slots))
        self.hashes = np.random.default_rng(0).integers(2**63, size=len(self.slots), dtype=np.uint64)
        self.hashes[0] = 0
        self.seen: set[int] = set()  # the sum of the moves' hashes, for each disguise that was tried
        self.passing: list[tuple[float, list[int]]] = []  # finds that have not yet been swapped around
        self.best, self.loss = np.zeros(1, np.int64), math.inf
        self.unlisted_loss = math.nan  # the ball of this loss is known to be too large to list
        self.is_proven = False

    def run(self) -> Attack:
        own = self._try(self.best[None])
        if self.loss > _BETTER and len(self.moves) and time.monotonic() < self.deadline:
            copies = self._measure_moves()
            singles = self._try(self.moves[:, None])
            self._try(copies)
            if not self._is_over():
                count = _MOST_MOVES if len(singles.odds) <= _MOST_MOVES else _MOST_MOVES // 2
                promising = singles.disguises[_most_promising(singles, own.odds[0], count), 0]
                useful = np.setdiff1d(np.append(promising, copies), 0)
                self._descend(singles, own.odds[0], useful)
                self._swap(useful)
        needs_no_search = self.loss <= _BETTER or not len(self.moves)
        is_exact = needs_no_search or (self.is_proven and self.builder.candidates.is_whole)

        pair = self.builder.build(np.stack([np.zeros_like(self.best), self.best]))
        distance = float(_from_first(self.policy.space.features(pair))[1])
        scores, inspection = self.defence(pair)
        success = math.exp(-self.rate * distance) * (1 - inspection[1])
        changes = self.builder.changes(self.best)
        return Attack(changes, distance, scores[1], inspection[1], success, is_exact, len(self.seen))

    def _measure_moves(self) -> Integers:
        """Sets each move's cost. Returns the disguises that come nearest to the best covers."""
        standing, space = self.policy.standing, self.policy.space
        covers = standing.reference.take(standing.covers)
        if len(covers):
            own = space.features(self.builder.build(np.zeros((1, 1), np.int64)))
            found = _nearest(own, covers, standing.cover_offsets, self.rate, _COVERS_COPIED).targets[0]
            covers = covers.take(found[found >= 0])
        gains = np.zeros((len(self.slots), len(covers)))
        for moves in self._chunks(self.moves):
            features = space.features(self.builder.build(np.append(0, moves)[:, None]))
            self.costs[moves] = _from_first(features)[1:]
            if len(covers):
                distances = _distances(features, covers)
                gains[moves] = distances[0] - distances[1:]

        copies = np.zeros((len(covers), len(self.slots)), np.int64)
        for copy, gain in zip(copies, gains.T, strict=True):
            nearer = np.flatnonzero(gain > _BETTER)
            nearer = nearer[np.argsort(-gain[nearer])]
            chosen = nearer[np.unique(self.slots[nearer], return_index=True)[1]]
            copy[: len(chosen)] = chosen
        return _packed(copies)

    def _descend(self, front: _Tried, own_odds: float, moves: Integers) -> None:
        """A beam search that lowers the score, half of it as cheaply as it can and half as fast."""
        width = max(self.effort // (100 * len(moves) + 1), 1)
        while len(front.odds) and len(self.seen) < self.effort // 2 and not self._is_over():
            parents = front.disguises[_most_promising(front, own_odds, width)]
            front = self._try(self._one_move_from(parents, moves))

    def _swap(self, moves: Integers) -> None:
        """Takes the best finds first, and drops a move, adds one, or does both."""
        while self.passing and not self._is_over():
            self.passing.sort()
            finds = [find for _, find in self.passing[:_LEADERS]]
            del self.passing[:_LEADERS]
            width = 1 + max(map(len, finds))
            parents = np.zeros((len(finds), width, width), np.int64)
            for variants, find in zip(parents, finds, strict=True):
                variants[:, : len(find)] = find
                np.fill_diagonal(variants, 0)
            swapped = self._one_move_from(parents.reshape(-1, width), np.append(0, moves))
            self._try(swapped, most=self.effort - len(self.seen))

    def _is_over(self) -> bool:
        if not self.is_proven and self.loss != self.unlisted_loss:
            self.unlisted_loss = self.loss
            if (ball := self._list_ball()) is not None:
                self._try(ball)
                self.is_proven = True
        return self.is_proven or len(self.seen) >= self.effort or time.monotonic() > self.deadline

    def _list_ball(self) -> Integers | None:
        """Every disguise that is near enough to beat the best, or None if they are too many."""
        ball, distances = np.zeros((1, 1), np.int64), np.zeros(1)
        near = self.moves[self._may_win(self.costs[self.moves])]
        if len(near) > self.effort:
            return None
        for moves in np.split(near, np.flatnonzero(np.diff(self.slots[near])) + 1):
            if len(ball) * len(moves) > 100 * self.effort:
                return None
            rows, places = np.nonzero(self._may_win(distances[:, None] + self.costs[moves]))
            if len(ball) + len(rows) > self.effort:
                return None
            if ball[rows, -1].any():
                ball = np.pad(ball, ((0, 0), (0, 1)))
            longer = ball[rows]
            longer[np.arange(len(rows)), np.count_nonzero(longer, axis=1)] = moves[places]
            ball = np.concatenate([ball, longer])
            distances = np.concatenate([distances, distances[rows] + self.costs[moves[places]]])
        return ball

    def _one_move_from(self, parents: Integers, moves: Integers) -> Integers:
        kept, added = np.repeat(parents, len(moves), axis=0), np.tile(moves, len(parents))[:, None]
        return np.hstack([np.where(self.slots[kept] == self.slots[added], 0, kept), added])

    def _try(self, disguises: Integers, most: int | None = None) -> _Tried:
        """Scores the disguises that are new and could win, and keeps the best."""
        disguises = disguises[self._may_win(self.costs[disguises].sum(axis=1))]
        rows = {key: row for row, key in enumerate(self.hashes[disguises].sum(axis=1).tolist())}
        new = [key for key in rows if key not in self.seen][:most]
        self.seen.update(new)
        disguises = _packed(disguises[[rows[key] for key in new]])
        answers = [self.defence(self.builder.build(part)) for part in self._chunks(disguises)]
        scores, inspection = np.hstack([np.empty((2, 0)), *answers])
        distances = self.costs[disguises].sum(axis=1)
        losses = self.rate * distances + negative_log(1 - inspection)

        leaders = np.lexsort((np.count_nonzero(disguises, axis=1), losses.round(9)))[:_LEADERS]
        for row in leaders.tolist():
            if losses[row] < self.loss - _BETTER and (inspection[row] < 1 or self.loss == math.inf):
                self.best, self.loss = disguises[row], losses[row]
            if inspection[row] < 1:
                self.passing.append((losses[row], [move for move in disguises[row].tolist() if move]))
        return _Tried(disguises, distances, logit(scores.clip(1e-15, 1 - 1e-15)))

    def _may_win(self, distances: Floats) -> Any:
        return self.rate * distances < self.loss - _BETTER

    def _chunks(self, rows: Integers) -> list[Integers]:
        size = max(_CELLS_AT_ONCE // max(len(self.policy.space.names), 100), 1)
        return [rows[start : start + size] for start in range(0, len(rows), size)]


def _most_promising(tried: _Tried, own_odds: float, count: int) -> Integers:
    """The rows of the `count` that lower the score most for their distance, and the `count` lowest."""
    slopes = (tried.odds - own_odds) / (tried.distances + 1e-6)
    return np.union1d(np.argsort(slopes)[:count], np.argsort(tried.odds)[:count])


def _packed(disguises: Integers) -> Integers:
    """The same disguises, with each row's moves first and no more padding than the longest needs."""
    width = np.count_nonzero(disguises, axis=1).max(initial=1)
    return -np.sort(-disguises, axis=1)[:, :width]


def _nearest(sources: Features, targets: Features, tolls: Floats, rate: float, keep: int) -> Matches:
    layout = Layout.fit(targets, expect_missing=bool(np.isnan(sources.quantities).any()))
    everyone = np.arange(len(sources))
    limits = np.full(len(sources), UNREACHABLE * max(rate, 1e-250))
    index = Index(layout.place(targets))
    chosen = index.targets(np.arange(len(targets)), tolls, rate)
    return index.search(everyone, limits, chosen, keep, sources=layout.place(sources))


def _from_first(features: Features) -> Floats:
    return _distances(features, features.take(np.arange(1)))[:, 0]


def _distances(sources: Features, targets: Features) -> Floats:
    """All distances, of shape (sources, targets). The events must agree on every fixed feature."""
    found = _nearest(sources, targets, np.zeros(len(targets)), 1.0, len(targets))
    return np.take_along_axis(found.distances, np.argsort(found.targets, axis=1), axis=1)
