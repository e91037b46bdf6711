"""`spotcheck decide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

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
from api.schemas.decisions import DecisionSchema

if TYPE_CHECKING:
    from decisions.reply import Decision

TABLE_ROWS = 40
_HEADINGS = {"inspection_probability": "probability", "best_response.index": "imitates"}


@click.command()
@events_argument
@schema_options(DecisionSchema())
@terminal.format_option("csv", "ndjson")
@data_dir_option
def decide(file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Decide which events to inspect.

    FILE, or standard input, holds the events as CSV, TSV, JSON, NDJSON or Parquet, and may be gzipped.

    \b
    spotcheck decide events.csv --model phishing --budget-fraction 0.1
    spotcheck decide eve.json --preset suricata --budget-total 20 --only inspected
    """
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress() as show:
            from decisions.batch.decide import decide

            decision = decide(*batch_from(body, DecisionSchema(), stores), stores, show)

        summary = decision.report["summary"]
        footer = (
            f"Budget used: {summary['budget_used']:,.6g} of {summary['budget_total']:,.6g}. "
            f"Utility: {summary['utility']:,.6g} ({summary['status']})."
        )
        print_decision(decision, output_format, footer)


def print_decision(decision: "Decision", output_format: str, footer: str) -> None:
    from api import rendering

    renderers = {"json": rendering.as_json, "csv": rendering.as_csv, "ndjson": rendering.as_ndjson}
    if output_format in renderers:
        click.echo(renderers[output_format](decision), nl=False)
    else:
        _print_table(decision, footer)
    terminal.print_warnings(decision.report["warnings"])


def _print_table(decision: "Decision", footer: str) -> None:
    """A screenful, with the events to inspect at the top."""
    import numpy as np

    from decisions.reply import take_rows

    columns = decision.columns
    columns = {"index": np.arange(len(columns["score"]))} | columns
    order = np.lexsort([-np.asarray(columns[name], float) for name in ("score", "inspect")])
    if "group" in columns:
        order = order[np.equal(columns.pop("group"), columns["index"])[order]]
    shown = take_rows(columns, order[:TABLE_ROWS])
    changes = shown.pop("best_response.changes", [])
    header = [
        _HEADINGS.get(name, name.removeprefix("best_response.").removeprefix("event.")) for name in shown
    ]
    cells = [column.tolist() if isinstance(column, np.ndarray) else column for column in shown.values()]
    terminal.print_table(header, zip(*cells, strict=True))

    if len(order) > TABLE_ROWS:
        click.echo(f"... and {len(order) - TABLE_ROWS:,} more. --format csv prints them all.")
    if moves := [(index, change) for index, change in zip(cells[0], changes, strict=False) if change]:
        click.echo()  # Beside the other columns, these would leave no room for them.
        terminal.print_table(["index", "changes"], moves)
    summary = decision.report["summary"]
    cases = f"{summary['cases']:,} cases in " if "count" in columns else ""
    click.echo(
        f"\nInspect {summary['inspected']:,} of {cases}{summary['events']:,} events. {footer}".rstrip()
    )
