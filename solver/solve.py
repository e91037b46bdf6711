"""Solve a game, and prove how near to optimal the solution is."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot
from solver.batch import MergedBatch
from solver.deadline import Deadline, never
from solver.game import BestResponses, Game, Solution, Status
from solver.lp.program import Program, Relaxation
from solver.lp.reduction import Reduction
from solver.lp.row_generation import RowGeneration
from solver.responses import best_responses, for_each_event

SOLVER_VERSION = 5  # raise it when the same game could get another answer: caches key on it
OPTIMAL_GAP = 1e-7  # of the objective's scale
_ROUNDING_GAP = 1e-10
TIE_TOLERANCE = 1e-9

# The share of the time limit by which each phase must end.
SOLVED_BY = 0.85
_CERTIFIED_BY = 1.1


def solve(
    game: Game,
    *,
    time_limit: float = 20.0,
    gap: float = 0.0,
    presolve: bool = True,
    should_stop: Callable[[], bool] = never,
    to_rounding: bool = False,
) -> Solution:
    """The inspection probabilities q that, with s = 1 − q,

        maximise    Σ_j (G_j(1 − p_j) − (1 − P_A)·p_j·V_j)·s_j  −  Σ_i P_A·p_i·V_i · max_j exp(−δ·d_ij)·s_j
        subject to  Σ_j k_j·q_j ≤ B,   0 ≤ q ≤ 1,   and the game's rules.

    The game's arrays and the solution's have shape (n,). The solve may end, as "within_gap", once
    upper_bound − utility ≤ gap · max(|upper_bound|, |utility|). When the time limit is reached, or
    `should_stop()` is true, it ends as "time_limit" with a randomised policy and a proven, wider gap.
    `to_rounding` asks even a large game for the last digits, which a standing policy needs to replay it.

    >>> from solver.features import Features
    >>> game = Game(Features.of(np.array([[0.0], [1.0]])), np.array([0.9, 0.1]), budget_total=0.5)
    >>> solve(game).inspection.round(2)
    array([0.5, 0. ])
    """
    deadline = Deadline.after(time_limit, should_stop)
    batch = MergedBatch(game, deadline)
    reduction = Reduction(batch, game.budget_total, game.explore_fraction)
    generation = RowGeneration(
        batch, reduction.program, deadline.scaled(SOLVED_BY), presolve, to_rounding=to_rounding, gap=gap
    )
    return certified(reduction, generation, gap)


def respond_to(
    game: Game,
    policies: Sequence[Floats],
    *,
    time_limit: float = math.inf,
    should_stop: Callable[[], bool] = never,
) -> list[BestResponses]:
    """The attackers' best responses to each of these inspection probabilities, optimal or not."""
    deadline = Deadline.after(time_limit, should_stop)
    batch = MergedBatch(game, deadline, np.column_stack(policies))
    passes = [1 - inspection[batch.first] for inspection in policies]
    return [for_each_event(batch, best_responses(batch, chances, deadline), chances) for chances in passes]


def certified(reduction: Reduction, generation: RowGeneration, gap: float) -> Solution:
    """Generate rows until a search over all pairs confirms the policy, or time is up."""
    batch, program = reduction.batch, reduction.program
    margin = 0.9 * gap  # row generation only estimates the utility

    def enough(bound: float) -> float:
        return margin * abs(bound + reduction.fixed_utility)

    while True:
        relaxation = generation.converge(enough)
        inspection = reduction.inspection(_share_ties(program, relaxation))
        responses = best_responses(
            batch,
            1 - inspection,
            batch.deadline.scaled(_CERTIFIED_BY),
            generation.pool.rows,
            generation.pool.repeated,
        )
        utility, bound = batch.utility(inspection, responses), relaxation.bound + reduction.fixed_utility
        status = _status(utility, bound, batch.scale, gap)
        is_exact = bound - utility <= _ROUNDING_GAP * batch.scale
        is_done = status != "time_limit" if gap or generation.finest else is_exact
        if is_done or generation.deadline.has_passed():
            break
        if not (generation.add_responses(responses, bound - utility) or margin):
            break
        margin = margin / 2 if margin > OPTIMAL_GAP else 0.0
    return Solution(
        inspection=inspection[batch.kind],
        responses=for_each_event(batch, responses, 1 - inspection),
        status=status if batch.is_exact else "time_limit",
        utility=utility,
        upper_bound=float(max(bound, utility)),
        budget_used=dot(batch.cost, inspection),
        budget_price=float(relaxation.price),
        evasion_cost=batch.evasion_cost,
        distinct_events=len(batch),
        highs_variables=generation.highs_size.variables,
        highs_rows=generation.highs_size.rows,
    )


def _status(utility: float, bound: float, scale: float, gap: float) -> Status:
    if bound - utility <= OPTIMAL_GAP * scale:
        return "optimal"
    return "within_gap" if bound - utility <= gap * max(abs(bound), abs(utility)) else "time_limit"


def _share_ties(program: Program, relaxation: Relaxation) -> Floats:
    """Share what is left of the budget evenly over the events that break even at the final price.

    The LP is indifferent, but a vertex would favour an arbitrary few.
    """
    worth = program.worth(relaxation.price)
    is_tied = (np.abs(worth) <= TIE_TOLERANCE * np.abs(program.passing)) & (program.cost > 0)
    ceiling = relaxation.success[is_tied] if program.threat.any() else np.ones(is_tied.sum())
    cost, inspection = program.cost[is_tied], relaxation.inspection.copy()
    left = program.budget - dot(program.cost[~is_tied], inspection[~is_tied])
    extra = (left - dot(cost, 1 - ceiling)) / (dot(cost, ceiling) or 1.0)
    inspection[is_tied] = 1 - ceiling + min(max(extra, 0.0), 1.0) * ceiling
    return inspection
