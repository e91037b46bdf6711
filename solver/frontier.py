"""Solve one game at many budgets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from core.threads import for_each
from solver.batch import MergedBatch
from solver.deadline import Deadline, never
from solver.game import Game, Solution
from solver.lp.program import Program
from solver.lp.reduction import Reduction
from solver.lp.row_generation import RowGeneration
from solver.solve import SOLVED_BY, certified

_SWEEPS = 4


def solve_frontier(
    game: Game,
    budgets: Sequence[float],
    *,
    time_limit: float = 20.0,
    gap: float = 0.0,
    presolve: bool = True,
    should_stop: Callable[[], bool] = never,
) -> list[Solution]:
    """Solve the game at each of these budgets in place of its own.

    The budgets are shared among a few sweeps, which cores take on in turn. Each goes from budget to rising
    budget as the price falls, and keeps its rows and its basis. They divide the range at places fixed
    beforehand: optima are not unique, so a race would change the policies.
    """
    deadline = Deadline.after(time_limit, should_stop)
    batch = MergedBatch(game, deadline)
    reductions = {budget: Reduction(batch, budget, game.explore_fraction) for budget in sorted(set(budgets))}
    solutions: dict[float, Solution] = {}

    def sweep(run: list[float]) -> None:
        generation = latest = None
        for budget in run:
            if latest is None or game.explore_fraction or not _has_budget_to_spare(latest, budget):
                if generation:
                    generation.move_to(reductions[budget].program)
                generation = generation or RowGeneration(
                    batch, reductions[budget].program, deadline.scaled(SOLVED_BY), presolve, gap=gap
                )
                latest = certified(reductions[budget], generation, gap)
            solutions[budget] = latest

    rising = list(reductions)
    binding = sum(_is_likely_spent(each.program) for each in reductions.values())
    ends = [binding * number // _SWEEPS for number in range(_SWEEPS)] + [len(rising)]
    for_each(sweep, [rising[start:end] for start, end in pairwise(ends)][::-1])  # the slowest first
    if not game.explore_fraction:  # with it, one budget's policy does not explore enough for the next
        for smaller, larger in pairwise(rising):
            solutions[larger] = _at_least(solutions[smaller], solutions[larger])
    return [solutions[budget] for budget in budgets]


def _at_least(affordable: Solution, solution: Solution) -> Solution:
    """The solution, or a smaller budget's policy if that is better, as it may be where time ran out."""
    if solution.status == "optimal" or solution.utility >= affordable.utility:
        return solution
    bound = max(solution.upper_bound, affordable.utility)
    return replace(affordable, status=solution.status, upper_bound=bound, budget_price=solution.budget_price)


def _is_likely_spent(program: Program) -> bool:
    """Whether the budget would bind if attackers could not move. Those that do not share one solve."""
    return bool(program.budget < program.cost[program.break_even > 0].sum())


def _has_budget_to_spare(solution: Solution, budget: float) -> bool:
    return solution.status == "optimal" and solution.budget_price == 0 and solution.budget_used <= budget
