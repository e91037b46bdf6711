"""`spotcheck models`."""

from pathlib import Path
from typing import Any

import click

from api.cli import terminal
from api.cli.options import data_dir_option, local_services


@click.group(invoke_without_command=True)
@terminal.format_option()
@data_dir_option
@click.pass_context
def models(ctx: click.Context, output_format: str, data_dir: Path | None) -> None:
    """List the stored models, or show, alias or delete a version."""
    if ctx.invoked_subcommand is None:
        ctx.forward(list_models)
    else:
        ctx.default_map = {
            name: {"data_dir": data_dir, "output_format": output_format} for name in models.commands
        }


@models.command("list")
@terminal.format_option()
@data_dir_option
def list_models(output_format: str, data_dir: Path | None) -> None:
    """List every version of every model."""
    with local_services(data_dir) as services:
        listed = services.models.list()
    if output_format == "json":
        terminal.print_json({"models": listed})
    elif not listed:
        click.echo(f"There are no models in {services.settings.data_dir}. `spotcheck train` makes one.")
    else:
        rows = (_brief(version) for model in listed for version in model["versions"])
        terminal.print_table(["model", "aliases", "algorithm", "AUC", "created"], rows)


@models.command()
@click.argument("ref")
@terminal.format_option()
@data_dir_option
def show(ref: str, output_format: str, data_dir: Path | None) -> None:
    """Show the features and held-out quality of REF: name, name@3 or name@alias."""
    with local_services(data_dir) as services:
        print_version(services.models.describe(services.models.resolve(ref)), output_format)


@models.command()
@click.argument("ref")
@click.argument("alias")
@data_dir_option
def alias(ref: str, alias: str, data_dir: Path | None) -> None:
    """Point ALIAS at the version REF, such as phishing@3."""
    with local_services(data_dir) as services:
        version = services.models.resolve(ref)
        services.models.set_alias(version.name, alias, version.number)
    click.echo(f"{version.name}@{alias} is now {version.ref}.", err=True)


@models.command()
@click.argument("ref")
@data_dir_option
def delete(ref: str, data_dir: Path | None) -> None:
    """Delete a version, as in phishing@3, or only an alias, as in phishing@live."""
    name, _, selector = ref.partition("@")
    if selector in ("", "latest"):
        raise click.UsageError(f"Name the version to delete by its number, as in {name}@3.")
    with local_services(data_dir) as services:
        if selector.isdecimal():
            services.models.delete(*services.models.versions.locate(ref))
        else:
            services.models.delete_alias(name, selector)
    click.echo(f"Deleted {ref}.", err=True)


def print_version(version: dict[str, Any], output_format: str) -> None:
    if output_format == "json":
        terminal.print_json(version)
    else:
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
            ["model", _ref(version)], (fact for fact in facts.items() if fact[1] not in (None, ""))
        )
        if bands := quality.get("reliability"):
            click.echo()
            rows = (
                (f"{b['from']:.1f} to {b['to']:.1f}", b["events"], b["mean_score"], b["malicious_share"])
                for b in bands
            )
            terminal.print_table(["scores", "held-out events", "mean score", "malicious share"], rows)
    terminal.print_warnings(version["warnings"])


def _brief(version: dict[str, Any]) -> list[Any]:
    algorithm = version.get("algorithm") or version["damaged"]
    return [
        _ref(version),
        ", ".join(version["aliases"]),
        algorithm,
        version.get("auc"),
        version.get("created"),
    ]


def _ref(version: dict[str, Any]) -> str:
    return f"{version['name']}@{version['version']}"
