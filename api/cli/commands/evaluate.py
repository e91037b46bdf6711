"""`spotcheck evaluate`."""

from pathlib import Path
from typing import Any, BinaryIO

import click

from api.cli import terminal
from api.cli.options import (
    batch_from,
    body_from,
    data_dir_option,
    events_argument,
    local_stores,
    schema_options,
)
from api.cli.terminal import Report
from api.schemas.evaluations import EvaluationSchema
from decisions.options import REPLY_OPTIONS


@click.command()
@events_argument
@schema_options(EvaluationSchema(exclude=REPLY_OPTIONS))
@terminal.format_option()
@data_dir_option
def evaluate(file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Compare the optimal policy with top-k and other baselines.

    FILE, or standard input, holds the events, as for decide.

    \b
    spotcheck evaluate events.csv --model phishing --budget-fraction 0.1
    spotcheck evaluate events.csv --scores risk --budget-total 50 --label verdict --malicious attack
    """
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress() as show:
            from simulation.evaluations.evaluate import evaluate

            report = evaluate(*batch_from(body, EvaluationSchema(), stores), stores, show)
        terminal.print_report(report, output_format, _print_tables)


def describe_truth(truth: Report) -> str:
    verb = "Labelled" if truth["source"] == "labels" else "Expected from the scores"
    return f"{verb}: {truth['attacks']:,.0f} attacks and {truth['benign']:,.0f} benign."


def _print_tables(report: Report) -> None:
    _print_policies(report)
    _print_sensitivity(report)


def _print_policies(report: Report) -> None:
    header = [f"{what}, {who}" for what in ("value kept", "attacks passed") for who in ("static", "adaptive")]
    rows = []
    for name, outcome in report["policies"].items():
        counts = *outcome["attacks_passed"].values(), outcome["benign_inspected"], outcome["budget_used"]
        kept = f"{outcome['static']:.1%}", f"{outcome['adaptive']:.1%}"
        rows.append([name, *kept, *(f"{count:,.1f}" for count in counts)])
    terminal.print_table(["policy", *header, "benign inspected", "budget used"], rows)

    optimal, ranking = report["policies"]["optimal"], report["policies"]["ranking"]
    adaptive, static = (100 * (optimal[attacker] - ranking[attacker]) for attacker in ("adaptive", "static"))
    click.echo(f"\n{describe_truth(report['truth'])}")
    click.echo(
        f"Over top-k (ranking): {adaptive:+z.1f} points if attackers adapt, and {static:+z.1f} if not."
    )


def _print_sensitivity(report: Report) -> None:
    if "sensitivity" not in report:
        return
    click.echo("\nValue kept if the attacker is not the assumed one:\n")
    rows = [
        [
            scenario["evasion_cost"],
            scenario["adaptive_share"],
            *(f"{scenario['policies'][name]:.1%}" for name in ("optimal", "ranking")),
            f"{scenario['informed']:.1%}",
            f"{100 * scenario['regret']:z.1f}",
        ]
        for series in report["sensitivity"].values()
        for scenario in series
    ]
    header = [
        "true evasion cost",
        "true adaptive share",
        "optimal",
        "ranking",
        "had you known",
        "points lost",
    ]
    terminal.print_table(header, rows)
