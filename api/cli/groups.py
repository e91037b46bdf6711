"""Groups of commands that manage stored things."""

from typing import Any

import click

from api.cli import terminal
from api.cli.options import data_dir_option


def listing_group(title: str, summary: str) -> click.Group:
    """A group that runs its command `list` when it is given none. The caller adds that."""

    @click.group(title, help=summary, invoke_without_command=True)
    @terminal.format_option()
    @data_dir_option
    @click.pass_context
    def group(ctx: click.Context, **given: Any) -> None:
        if ctx.invoked_subcommand is None:
            ctx.forward(group.commands["list"])
        else:
            ctx.default_map = dict.fromkeys(group.commands, given)

    return group
