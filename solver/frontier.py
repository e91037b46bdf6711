"""One game at many budgets."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

from solver.batch import Batch
from solver.game import Game, Solution
from solver.generation import RowGeneration
from solver.rules import Rules
from solver.solve import certified


def solve_frontier(
    game: Game, budgets: Sequence[float], *, time_limit: float = 20.0, presolve: bool = True
) -> list[Solution]:
    """The game at each of these budgets in place of its own.

    Two threads work inwards from the ends of the range, each carrying its rows and its basis along.
    """
    deadline = time.monotonic() + time_limit
    batch = Batch(game, deadline)
    waiting = deque((budget, Rules(batch, budget, game.explore_fraction)) for budget in sorted(set(budgets)))
    solutions: dict[float, Solution] = {}

    def work_from(take: Callable[[], tuple[float, Rules]]) -> None:
        generation = latest = None
        while True:
            try:
                budget, rules = take()
            except IndexError:
                return
            if latest is None or game.explore_fraction or not _has_budget_to_spare(latest, budget):
                if generation:
                    generation.move_to(rules.program)
                generation = generation or RowGeneration(batch, rules.program, deadline, presolve)
                latest = certified(rules, generation)
            solutions[budget] = latest

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work_from, (waiting.popleft, waiting.pop)))
    if not game.explore_fraction:  # with it, one budget's policy does not explore enough for the next
        for smaller, larger in pairwise(sorted(solutions)):
            solutions[larger] = _at_least(solutions[smaller], solutions[larger])
    return [solutions[budget] for budget in budgets]


def _at_least(affordable: Solution, solution: Solution) -> Solution:
    """Where time ran out, a smaller budget's policy may be the better one."""
    if solution.status == "optimal" or solution.utility >= affordable.utility:
        return solution
    bound = max(solution.upper_bound, affordable.utility)
    return replace(affordable, status=solution.status, upper_bound=bound, budget_price=solution.budget_price)


def _has_budget_to_spare(solution: Solution, budget: float) -> bool:
    return solution.status == "optimal" and solution.budget_price == 0 and solution.budget_used <= budget
