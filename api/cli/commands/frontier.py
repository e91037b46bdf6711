"""`spotcheck frontier`."""

from pathlib import Path
from typing import Any, BinaryIO

import click

from api.cli import terminal
from api.cli.commands.evaluate import describe_truth
from api.cli.options import (
    batch_from,
    body_from,
    data_dir_option,
    events_argument,
    local_stores,
    schema_options,
)
from api.cli.terminal import Report
from api.schemas.evaluations import FrontierSchema
from decisions.options import REPLY_OPTIONS

_FIGURES = ("budget_fraction", "budget_total", "budget_used", "utility", "budget_price")


@click.command()
@events_argument
@schema_options(FrontierSchema(exclude=REPLY_OPTIONS))
@terminal.format_option("csv")
@data_dir_option
def frontier(file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Show what each budget buys.

    FILE, or standard input, holds the events, as for decide.

    \b
    spotcheck frontier events.csv --model phishing --baselines ranking
    spotcheck frontier eve.json --preset suricata --budget-totals 10,20,40 --format csv
    """
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress() as show:
            from simulation.evaluations.frontier import trace_frontier

            report = trace_frontier(*batch_from(body, FrontierSchema(), stores), stores, show)
        terminal.print_report(report, output_format, _print_csv if output_format == "csv" else _print_table)


def _print_csv(report: Report) -> None:
    from ingest import write_csv

    click.echo(write_csv(_columns(report["points"])), nl=False)


def _columns(points: list[Report]) -> dict[str, list[Any]]:
    """A baseline is blank at the points that there was no time for."""
    return {name: [point[name] for point in points] for name in (*_FIGURES, "status")} | {
        f"{policy}.{attacker}": [point["policies"].get(policy, {}).get(attacker) for point in points]
        for policy in points[0]["policies"]
        for attacker in ("static", "adaptive", "mixed")
    }


def _print_table(report: Report) -> None:
    points = report["points"]
    policies = list(points[0]["policies"])
    rows = [
        [
            f"{point['budget_fraction']:.1%}",
            *(f"{point[name]:,.1f}" for name in ("budget_total", "budget_used", "utility")),
            f"{point['budget_price']:z,.3f}",
            *(f"{outcome['mixed']:.1%}" for outcome in point["policies"].values()),
        ]
        for point in points
    ]
    header = ["share", "budget", "used", "utility", "one more buys"]
    terminal.print_table(header + [f"value kept, {policy}" for policy in policies], rows)
    click.echo(f"\n{describe_truth(report['truth'])}")
