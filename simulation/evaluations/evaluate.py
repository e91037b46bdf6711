"""Compares the optimal policy with the baselines, and against other attackers."""

from collections.abc import Callable

from core.progress import Progress, no_progress
from decisions.batch.plan import summarize
from decisions.batch.solving import Solved, solve_once
from decisions.batch.warnings import warnings_about
from decisions.stores import Stores
from ingest import Table
from simulation.evaluations.comparison import AttackerScenario, Comparison
from simulation.evaluations.labelled_batch import LabelledBatch, Report
from simulation.evaluations.options import EvaluationOptions
from solver.game import Game

EVASION_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
ADAPTIVE_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)


def evaluate(
    events: Table, options: EvaluationOptions, stores: Stores, progress: Progress = no_progress
) -> Report:
    labelled = LabelledBatch.of(events, options, stores, progress)

    def solve(game: Game) -> Solved:
        return solve_once(stores, game, labelled.options, labelled.model, labelled.started)

    progress("Solving")
    solution, cached, _ = solve(labelled.batch.game)
    progress("Measuring the baselines")
    comparison = Comparison(
        labelled.batch.game, solution, labelled.truth.malicious, deadline=labelled.search_deadline
    )
    findings = {"policies": labelled.describe(comparison.outcomes)}
    warnings = warnings_about(labelled.batch, solution)
    if bounded := [name for name, outcome in comparison.outcomes.items() if not outcome.is_exact]:
        warnings.append(
            f"Time ran out, and the figures against adaptive attackers are only a worst case for: "
            f"{', '.join(bounded)}. Raise `time_limit` before you compare them."
        )

    if labelled.options.sensitivity:
        findings["sensitivity"], missing = _sensitivity(labelled, comparison, solve, progress)
        if missing:
            warnings.append(
                f"Time ran out, and `sensitivity` lacks {missing} of its attackers. Raise `time_limit`."
            )
    return labelled.conclude(
        findings | {"summary": summarize(labelled.batch, solution), "cached": cached}, warnings
    )


def _sensitivity(
    labelled: LabelledBatch, comparison: Comparison, solve: Callable[[Game], Solved], progress: Progress
) -> tuple[Report, int]:
    """Varies one assumption at a time. Also returns the number of attackers that there was no time for."""
    options, cost, share = labelled.options, comparison.evasion_cost, labelled.options.adaptive_share
    costs = options.true_evasion_costs or sorted({cost * factor for factor in EVASION_FACTORS})
    shares = options.true_adaptive_shares or sorted({share, *ADAPTIVE_SHARES})
    series = {
        "evasion_cost": [(other, share) for other in costs],
        "adaptive_share": [(cost, other) for other in shares],
    }

    # Cheap disguises take longest to solve for, so they come last.
    attackers = sorted({*series["evasion_cost"], *series["adaptive_share"]}, key=lambda it: (-it[0], it[1]))
    found: dict[tuple[float, float], Report] = {}
    for number, attacker in enumerate(attackers, 1):
        if not labelled.seconds_left:
            break
        progress(f"Trying attacker {number} of {len(attackers)}")
        scenario = comparison.against(*attacker, solve=lambda game: solve(game).solution)
        if scenario.status != "time_limit":
            found[attacker] = _describe(scenario)
    report = {name: [found[each] for each in tried if each in found] for name, tried in series.items()}
    return report, len(attackers) - len(found)


def _describe(scenario: AttackerScenario) -> Report:
    return {
        "evasion_cost": scenario.evasion_cost,
        "adaptive_share": scenario.adaptive_share,
        "policies": scenario.utilities,
        "informed": scenario.informed,
        "regret": scenario.regret,
    }
