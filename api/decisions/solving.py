"""Solves each game once: a call takes the solution from the cache, or from another call, where it can."""

import time
from typing import Any, NamedTuple

import numpy as np

from api import calls
from api.decisions import caching
from api.decisions.options import GameOptions
from api.services import Services
from solver.game import BestResponses, Game, Solution
from solver.solve import solve


class Solved(NamedTuple):
    solution: Solution
    cached: bool
    seconds: float = 0.0


def solve_once(services: Services, game: Game, options: GameOptions, model: Any, started: float) -> Solved:
    """`model` identifies the version that scored the game. `started` is by `time.perf_counter`."""
    if not len(game.scores):
        return Solved(_nothing_to_inspect(game), cached=False)
    deadline = started + options.time_limit
    digest = caching.game_digest(game, options.presolve, model)
    own: Solved | None = None

    def recall_or_solve() -> bytes:
        nonlocal own
        recalled = caching.find_solution(services.cache, digest)
        own = Solved(recalled, cached=True) if recalled else _solve(game, options.presolve, deadline)
        entry = caching.pack_solution(own.solution)
        if not recalled and own.solution.status == "optimal":
            caching.keep_solution(services.cache, digest, entry)
        return entry

    patience = deadline - time.perf_counter()
    entry = services.flights.once(f"{digest} {options.time_limit}", recall_or_solve, patience=patience)
    return own or Solved(caching.unpack_solution(entry), cached=True)


def _solve(game: Game, presolve: bool, deadline: float) -> Solved:
    start = time.perf_counter()
    solution = solve(game, time_limit=max(deadline - start, 0.0), presolve=presolve)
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
