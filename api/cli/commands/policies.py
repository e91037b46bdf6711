"""`spotcheck policies`."""

from pathlib import Path
from typing import Any, BinaryIO

import click

from api.cli import terminal
from api.cli.commands.decide import TABLE_ROWS, print_decision
from api.cli.options import (
    batch_from,
    body_from,
    data_dir_option,
    events_argument,
    idempotency_option,
    local_stores,
    schema_options,
)
from api.cli.terminal import Report
from api.cli.versions import ref_of, version_group
from api.schemas.policies import AttackSchema, CallSchema, PolicySchema
from decisions.policies.options import UNUSED_OPTIONS

policies = version_group(
    "policies",
    "Fit a standing policy, decide by it or attack it, and manage the stored ones.",
    lambda stores: stores.policies.versions,
)


@policies.command("list")
@terminal.format_option()
@data_dir_option
def list_policies(output_format: str, data_dir: Path | None) -> None:
    """List every version of every policy, with its planned and observed rate."""
    from decisions.policies import describe

    with local_stores(data_dir) as stores:
        listed = describe.list_policies(stores)
    if output_format == "json":
        terminal.print_json({"policies": listed})
    elif not listed:
        click.echo(
            f"There are no policies in {stores.settings.data_dir}. `spotcheck policies fit` makes one."
        )
    else:
        header = ["policy", "aliases", "model", "planned rate", "observed rate", "drifting", "limit"]
        rows = [_facts(version) for policy in listed for version in policy["versions"]]
        terminal.print_table(header, ([row.get(name) for name in header] for row in rows))


@policies.command()
@click.argument("name")
@events_argument
@schema_options(PolicySchema(exclude=UNUSED_OPTIONS))
@terminal.format_option()
@data_dir_option
def fit(name: str, file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Store the next version of the policy NAME.

    FILE, or standard input, holds a few thousand typical events.

    \b
    spotcheck policies fit mail last-week.csv --model phishing --budget-fraction 0.05
    spotcheck policies fit mail this-week.csv --from mail
    """
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress() as show:
            from api.reading import policy_schema
            from decisions.policies.describe import describe
            from decisions.policies.fit import fit_policy
            from decisions.policies.registry import save_policy

            events, options = batch_from(body, policy_schema(stores), stores)
            version = save_policy(stores, name, None, lambda: fit_policy(events, options, stores, show))
        terminal.print_report(describe(stores, version), output_format, _print_version)


@policies.command()
@click.argument("ref")
@terminal.format_option()
@data_dir_option
def show(ref: str, output_format: str, data_dir: Path | None) -> None:
    """Show the rates and the limit of REF: name, name@3 or name@alias."""
    from decisions.policies.describe import describe

    with local_stores(data_dir) as stores:
        version = describe(stores, stores.policies.resolve(ref))
        terminal.print_report(version, output_format, _print_version)


@policies.command()
@click.argument("ref")
@events_argument
@schema_options(CallSchema())
@idempotency_option
@terminal.format_option("csv", "ndjson")
@data_dir_option
def decide(
    ref: str,
    file: BinaryIO,
    idempotency_key: str | None,
    output_format: str,
    data_dir: Path | None,
    **given: Any,
) -> None:
    """Decide on the events in FILE, or standard input, by the policy REF.

    Inspections are charged to the policy's limit, so give it the service's SPOTCHECK_REDIS_URL.
    """
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress():
            from api.reading import read_for_policy
            from decisions.policies.decide import decide_by_policy

            events, options = read_for_policy(ref, body, CallSchema(), stores, may_be_empty=True)
            decision = decide_by_policy(ref, events, options, stores, retry=body.retry(idempotency_key))
        remaining = decision.report.get("budget_remaining")
        print_decision(
            decision, output_format, "" if remaining is None else f"The limit has {remaining:,} left."
        )


@policies.command()
@click.argument("ref")
@events_argument
@schema_options(AttackSchema())
@terminal.format_option()
@data_dir_option
def attack(ref: str, file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Find the best disguise, against the policy REF, of each event in FILE or standard input."""
    with local_stores(data_dir) as stores:
        body = body_from(file, given)
        with terminal.solver_progress() as show:
            from api.reading import read_for_policy
            from decisions.policies.attacks.attack import attack_policy

            report = attack_policy(ref, *read_for_policy(ref, body, AttackSchema(), stores), stores, show)
        terminal.print_report(report, output_format, _print_attacks)


def _print_attacks(report: Report) -> None:
    rows = (
        [each.get("id", row), each["undisguised"]["payoff"], each["payoff"], each["search"], each["changes"]]
        for row, each in enumerate(report["attacks"][:TABLE_ROWS])
    )
    terminal.print_table(["event", "undisguised", "payoff", "search", "changes"], rows)
    summary = report["summary"]
    if summary["events"] > TABLE_ROWS:
        click.echo(f"... and {summary['events'] - TABLE_ROWS:,} more. --format json prints them all.")
    click.echo(f"\nThe mean payoff against the {summary['against']} is {summary['mean_payoff']:.4g}.")


def _print_version(version: Report) -> None:
    heading, *facts = (fact for fact in _facts(version).items() if fact[1] not in (None, ""))
    terminal.print_table(heading, facts)


def _facts(version: Report) -> Report:
    heading = {"policy": ref_of(version), "aliases": ", ".join(version["aliases"])}
    if "damaged" in version:
        return heading | {"model": version["damaged"]}
    limit, span, observed = version["limit"], version["expected_range"], version["observed_rate"]
    return heading | {
        "model": version["model"] and ref_of(version["model"]),
        "planned rate": f"{version['planned_rate']:.1%}",
        "expected rate": span and f"{version['expected_rate']:.1%} ({span[0]:.1%} to {span[1]:.1%})",
        "observed rate": None if observed is None else f"{observed:.1%}",
        "drifting": None if observed is None else version["drifting"],
        "limit": limit and f"{limit['count']:,} in {limit['per_seconds']:g} s",
    }
