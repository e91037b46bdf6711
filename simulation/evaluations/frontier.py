"""Solves one batch for a range of budgets."""

import time
from dataclasses import replace

import numpy as np

from core import calls
from core.progress import Progress, no_progress
from decisions.batch.plan import summarize
from decisions.batch.warnings import warnings_about
from decisions.game import Batch
from decisions.policies.budgeting import cost_of_rules, costs_of
from decisions.stores import Stores
from ingest import Table
from simulation.evaluations.comparison import OPTIMAL, Comparison
from simulation.evaluations.labelled_batch import LabelledBatch, Report
from simulation.evaluations.options import FrontierOptions
from solver.frontier import solve_frontier
from solver.game import Game, Solution

DEFAULT_POINTS = 20
_TIME_FOR_BASELINES = 0.2  # of what is left: each takes a search at each budget


def trace_frontier(
    events: Table, options: FrontierOptions, stores: Stores, progress: Progress = no_progress
) -> Report:
    """`time_limit` covers all points."""
    labelled = LabelledBatch.of(events, options, stores, progress)
    fractions, totals = _budgets(labelled)
    progress(f"Solving for {len(totals)} budgets")
    solutions = _solve(labelled, totals)
    batches = [
        replace(labelled.batch, game=replace(labelled.batch.game, budget_total=total)) for total in totals
    ]

    progress("Measuring the policies")
    points = [_point(labelled, *each) for each in zip(fractions, batches, solutions, strict=True)]

    # What holds at one end of the range only, such as unspent budget, is a finding and not a warning.
    least, most = np.argmin(totals), np.argmax(totals)
    at_least = warnings_about(batches[least], solutions[least])
    at_most = warnings_about(batches[most], solutions[most])
    warnings = [warning for warning in at_least if warning in at_most]
    measured = len(set(labelled.options.baselines)) + 1
    if late := sum(point["status"] == "time_limit" or len(point["policies"]) < measured for point in points):
        warnings.append(
            f"Time ran out, and {late} of the {len(points)} points are not proven optimal or lack their "
            "baselines. Raise `time_limit`, or ask for fewer budgets."
        )
    return labelled.conclude({"points": points}, warnings)


def _budgets(labelled: LabelledBatch) -> tuple[list[float], list[float]]:
    """As shares of the batch, and as totals."""
    game, options = labelled.batch.game, labelled.options
    whole = float(costs_of(game).sum())
    if options.budget_fractions:
        return options.budget_fractions, [fraction * whole for fraction in options.budget_fractions]
    totals = options.budget_totals or _default_totals(game, whole)
    return [total / whole if whole else 1.0 for total in totals], totals


def _default_totals(game: Game, whole: float) -> list[float]:
    """Even steps up to twice the game's budget, without those that its rules alone would exceed."""
    charged = cost_of_rules(game)
    most = min(2 * max(game.budget_total, charged) or whole, whole)
    totals = [most * step / DEFAULT_POINTS for step in range(1, DEFAULT_POINTS)]
    return [total for total in totals if charged <= total < most] + [most]


def _solve(labelled: LabelledBatch, totals: list[float]) -> list[Solution]:
    start, options = time.perf_counter(), labelled.options
    time_limit = labelled.seconds_left * (1 - _TIME_FOR_BASELINES if options.baselines else 1)
    solutions = solve_frontier(
        labelled.batch.game,
        totals,
        time_limit=time_limit,
        gap=options.gap,
        presolve=options.presolve,
        should_stop=calls.abandonment(),
    )
    worst = max(
        solutions,
        key=lambda solution: (solution.status == "time_limit", solution.upper_bound - solution.utility),
    )
    calls.note_solve(worst, time.perf_counter() - start)
    return solutions


def _point(labelled: LabelledBatch, fraction: float, batch: Batch, solution: Solution) -> Report:
    baselines = labelled.options.baselines if labelled.seconds_left else ()
    compared = Comparison(batch.game, solution, labelled.truth.malicious, baselines, labelled.search_deadline)
    outcomes = {name: each for name, each in compared.outcomes.items() if name == OPTIMAL or each.is_exact}
    return {
        "budget_fraction": fraction,
        **summarize(batch, solution),
        "policies": labelled.describe(outcomes),
    }
