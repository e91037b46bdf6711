"""`spotcheck models`."""

from pathlib import Path
from typing import Any

import click

from api.cli import terminal
from api.cli.options import data_dir_option, local_stores
from api.cli.versions import ref_of, version_group

models = version_group(
    "models",
    "List the stored models, or show, alias or delete a version.",
    lambda stores: stores.models.versions,
)


@models.command("list")
@terminal.format_option()
@data_dir_option
def list_models(output_format: str, data_dir: Path | None) -> None:
    """List every version of every model."""
    with local_stores(data_dir) as stores:
        listed = stores.models.list()
    if output_format == "json":
        terminal.print_json({"models": listed})
    elif not listed:
        click.echo(f"There are no models in {stores.settings.data_dir}. `spotcheck train` makes one.")
    else:
        rows = (_brief(version) for model in listed for version in model["versions"])
        terminal.print_table(["model", "aliases", "algorithm", "AUC", "created"], rows)


@models.command()
@click.argument("ref")
@terminal.format_option()
@data_dir_option
def show(ref: str, output_format: str, data_dir: Path | None) -> None:
    """Show the features and held-out quality of REF: name, name@3 or name@alias."""
    with local_stores(data_dir) as stores:
        version = stores.models.describe(stores.models.resolve(ref))
        terminal.print_report(version, output_format, print_version)


def print_version(version: dict[str, Any]) -> None:
    quality = version["quality"] or {}
    facts = {
        "aliases": ", ".join(version["aliases"]),
        "algorithm": version["algorithm"],
        "events": version.get("events"),
        "malicious": version.get("malicious_events"),
        "held-out AUC": quality.get("auc"),
        "Brier score": quality.get("brier"),
        "features": ", ".join(f"{each['name']} ({each['kind']})" for each in version["features"]),
    }
    terminal.print_table(
        ["model", ref_of(version)], (fact for fact in facts.items() if fact[1] not in (None, ""))
    )
    if bands := quality.get("reliability"):
        click.echo()
        rows = (
            (f"{b['from']:.1f} to {b['to']:.1f}", b["events"], b["mean_score"], b["malicious_share"])
            for b in bands
        )
        terminal.print_table(["scores", "held-out events", "mean score", "malicious share"], rows)


def _brief(version: dict[str, Any]) -> list[Any]:
    algorithm = version.get("algorithm") or version["damaged"]
    return [
        ref_of(version),
        ", ".join(version["aliases"]),
        algorithm,
        version.get("auc"),
        version.get("created"),
    ]
