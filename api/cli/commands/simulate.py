"""`spotcheck simulate`."""

from io import BytesIO
from pathlib import Path
from statistics import fmean
from typing import Any, BinaryIO

import click

from api.cli import terminal
from api.cli.options import body_from, data_dir_option, local_stores, schema_options
from api.schemas.simulations import SimulationSchema

CURVE_STEPS = 10
_COUNTS = ("successes", "adjusted", "obfuscations", "points", "rounds_won")


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@schema_options(SimulationSchema())
@terminal.format_option()
@data_dir_option
def simulate(file: BinaryIO | None, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Let machine adversaries learn a defence.

    FILE, or - for standard input, holds labelled events. Only the scenarios recipe and traffic take them.

    \b
    spotcheck simulate --obfuscation-rate 0.05 --seed 1
    spotcheck simulate labelled.csv --malicious phishing --policy mail --adversary svm
    """
    with local_stores(data_dir) as stores:
        body = body_from(file or BytesIO(), given)
        with terminal.progress("Loading the learners") as show:
            from api.reading import read_simulation
            from simulation.simulate import simulate

            reply = simulate(*read_simulation(body), stores, show)
        terminal.print_report(reply, output_format, _print_tables)


def _print_tables(reply: dict[str, Any]) -> None:
    click.echo(
        "{adversaries:,} {adversary} adversaries, {trials:,} trials each, in {scenario} against a {defender} "
        "defender. Seed {seed}.\n".format(**reply)
    )
    counts = {name.replace("_", " "): reply[name] for name in _COUNTS if name in reply}
    curves = {"success": reply["learning_curve"]}
    if honest := reply["without_obfuscation"]:
        counts["without obfuscation"] = honest["successes"]
        curves["without obfuscation"] = honest["learning_curve"]
    else:
        del counts["adjusted"], counts["obfuscations"]
    rows = ([name, f"{of['mean']:.1f}", of["min"], of["max"]] for name, of in counts.items())
    terminal.print_table(["", "mean", "min", "max"], rows)

    click.echo()
    trials = reply["trials"]
    step = -(-trials // CURVE_STEPS)
    spans = [(first, min(first + step, trials)) for first in range(0, trials, step)]
    terminal.print_table(
        ["trials", *curves],
        ([f"{a + 1}–{b}", *(f"{fmean(curve[a:b]):.0%}" for curve in curves.values())] for a, b in spans),
    )
    tests = [(name, test) for name, test in (reply["welch"] or {}).items() if test]
    click.echo("\nWelch's test against no obfuscation:\n" if tests else "", nl=False)
    for name, test in tests:
        click.echo(f"  {name}: t({test['df']:.0f}) = {test['t']:.2f}, p = {test['p']:.2g}")
