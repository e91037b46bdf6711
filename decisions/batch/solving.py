"""Solves each game once: a call takes the solution from the cache, or from another call, where it can."""

import struct
import time
from typing import Any, NamedTuple

import numpy as np

from core import calls
from decisions.batch import caching
from decisions.options import DecisionOptions
from decisions.stores import Stores
from solver.game import BestResponses, Game, Solution
from solver.solve import solve

# A solve ends a little after its time limit, since its policy must still be certified.
_PATIENCE_FACTOR = 1.5
# Another call's unfinished solve is taken only if it was given nearly as much time as this one would be.
_COMPARABLE_TIME = 0.8
# Of the time limit: what a solve gets even if reading and scoring took it all. Few events need no more.
_LEAST_SHARE = 0.1
# For a smaller game, agreeing on who solves it would add a tenth or more to every solve.
_FEWEST_CASES_SHARED = 200
_SECONDS_GIVEN = struct.Struct("<d")


class Solved(NamedTuple):
    solution: Solution
    cached: bool
    seconds: float = 0.0


def solve_once(stores: Stores, game: Game, options: DecisionOptions, model: Any, started: float) -> Solved:
    """Solves the game, or shares an identical solve. Waiting in vain for one costs no solving time.

    `model` identifies the version that scored the game. `started` is by `time.perf_counter`.
    A call whose caller has gone shares nothing, and the next call in line solves with its own full time.
    """
    if not len(game.scores):
        return Solved(_nothing_to_inspect(game), cached=False)
    calls.stop_if_abandoned()
    seconds_left = max(started + options.time_limit - time.perf_counter(), _LEAST_SHARE * options.time_limit)
    digest = caching.game_digest(game, options.presolve, options.gap, model)
    own: Solved | None = None

    def recall_or_solve() -> bytes:
        nonlocal own
        recalled = caching.find_solution(stores.cache, digest)
        own = Solved(recalled, cached=True) if recalled else _solve(game, options, seconds_left)
        entry = caching.pack_solution(own.solution)
        if not recalled and own.solution.status != "time_limit":
            caching.keep_solution(stores.cache, digest, entry)
        return _SECONDS_GIVEN.pack(seconds_left) + entry

    if len(game.scores) < _FEWEST_CASES_SHARED:
        result = recall_or_solve()
    else:
        key = f"solve {digest} {options.time_limit}"
        result = stores.single_flight.once(key, recall_or_solve, patience=_PATIENCE_FACTOR * seconds_left)
    if own is None:
        calls.stop_if_abandoned()
        (seconds_given,) = _SECONDS_GIVEN.unpack_from(result)
        shared = caching.unpack_solution(result[_SECONDS_GIVEN.size :])
        if shared.status != "time_limit" or seconds_given >= _COMPARABLE_TIME * seconds_left:
            return Solved(shared, cached=True)
        recall_or_solve()
    assert own is not None
    return own


def _solve(game: Game, options: DecisionOptions, time_limit: float) -> Solved:
    start = time.perf_counter()
    solution = solve(
        game,
        time_limit=time_limit,
        gap=options.gap,
        presolve=options.presolve,
        should_stop=calls.abandonment(),
    )
    seconds = time.perf_counter() - start
    calls.note_solve(solution, seconds)
    return Solved(solution, False, seconds)


def _nothing_to_inspect(game: Game) -> Solution:
    none = np.empty(0)
    return Solution(
        inspection=none,
        responses=BestResponses(np.empty(0, np.int64), none, none),
        status="optimal",
        utility=0.0,
        upper_bound=0.0,
        budget_used=0.0,
        budget_price=0.0,
        evasion_cost=1.0 if game.evasion_cost is None else game.evasion_cost,
        distinct_events=0,
        highs_variables=0,
        highs_rows=0,
    )
