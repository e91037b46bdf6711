"""Solves the game of a long backlog on the few cases that matter, and proves that the rest change nothing.

Only an inspected case's attacker has a reason to disguise. So a solution on some cases, with no review of the
others, is optimal for all if no other case is worth more than the budget's price, and none is a better
disguise than those that the solution allowed for. Cases that fail either test are added.
"""

import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from core import calls
from core.arrays import Floats, Integers, Mask
from decisions.queues.priority.backlog import Backlog
from decisions.queues.priority.features import Distances
from solver.game import Game, Solution
from solver.solve import solve

_SOLVED_WHOLE = 2000  # cases
_SPARE, _FOR_EACH_REVIEW = 32, 8  # the size of the first shortlist
_DISGUISES_ADDED = 3  # for one attacker in one round
_TOLERANCE = 1e-6


class Solved(NamedTuple):
    places: Integers  # in the backlog, of the game's cases
    game: Game
    solution: Solution
    is_optimal: bool


def solve_backlog(backlog: Backlog, eligible: Mask, count: int) -> Solved:
    """The game for `count` reviews of the eligible cases. The others can still be imitated."""
    options, started = backlog.options, time.perf_counter()
    distances = Distances(backlog.features, len(backlog), options)
    distances_from = cache(distances.from_case)
    costs = backlog.cases.inspection_cost
    costs = costs / costs.mean() if costs.any() else np.ones(len(costs))
    gains = backlog.stakes * eligible
    size = _SPARE + _FOR_EACH_REVIEW * count
    is_listed, evasion_cost = np.zeros(len(backlog), bool), options.evasion_cost
    while True:
        if len(backlog) <= max(_SOLVED_WHOLE, _FOR_EACH_REVIEW * size) or options.explore_fraction:
            is_listed[:] = True
        else:
            is_listed[np.argpartition(-gains / np.maximum(costs, 1e-300), size)[:size]] = True
        places = np.flatnonzero(is_listed)
        game = Game(
            distances.features(places),
            backlog.scores[places],
            float(count),
            attack_value=backlog.values[places],
            benign_value=0.0,
            inspection_cost=costs[places],
            adaptive_share=options.adaptive_share,
            evasion_cost=evasion_cost,
            never_inspect=~eligible[places],
            explore_fraction=options.explore_fraction,
        )
        left = max(options.time_limit - (time.perf_counter() - started), options.time_limit / 100)
        solution = solve(game, time_limit=left, presolve=options.presolve, should_stop=calls.abandonment())
        evasion_cost = solution.evasion_cost
        is_late = solution.status == "time_limit" or time.perf_counter() - started > options.time_limit

        unlisted = np.flatnonzero(~is_listed)
        is_too_short = (gains > (1 + _TOLERANCE) * solution.budget_price * costs)[unlisted].any()
        disguises: list[int] = []
        if len(unlisted) and options.adaptive_share and not is_too_short:
            for place, success in zip(places.tolist(), solution.responses.success.tolist(), strict=True):
                if success < 1 - _TOLERANCE:
                    disguises += _better_disguises(distances_from(place), is_listed, evasion_cost, success)
        if is_late or not (is_too_short or disguises):
            calls.note_solve(solution, time.perf_counter() - started)
            is_optimal = solution.status != "time_limit" and not (is_too_short or disguises)
            return Solved(places, replace(game, evasion_cost=evasion_cost), solution, is_optimal)
        is_listed[disguises] = True
        size *= 4 if is_too_short else 1


def _better_disguises(distances: Floats, is_listed: Mask, evasion_cost: float, success: float) -> list[int]:
    """The nearest few unlisted cases through which an attacker would keep more than `success`."""
    reach = -np.log(max(success * (1 + _TOLERANCE), 1e-300)) / evasion_cost if evasion_cost else np.inf
    found = np.flatnonzero((distances < reach) & ~is_listed)
    return found[np.argsort(distances[found], kind="stable")[:_DISGUISES_ADDED]].tolist()
