"""`spotcheck backup`."""

from pathlib import Path

import click

from api.cli.options import data_dir_option, local_stores


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, data_dir: Path | None) -> None:
    """Write everything that is stored to FILE.

    The service may be running. FILE holds the secret and stored events, so keep it private.
    """
    from storage.backup import back_up
    from storage.tables import is_empty

    with local_stores(data_dir) as stores:
        lost = back_up(stores.database, stores.files, file)
        with stores.database.read() as connection:
            nothing_stored = is_empty(connection)
    click.echo(f"Wrote {file}.", err=True)
    if nothing_stored:
        click.echo("Warning: Nothing is stored. Does this command have the service's settings?", err=True)
    if lost:
        raise click.ClickException(
            f"The backup lacks {lost:,} of its files, which the store has lost. Check SPOTCHECK_FILES_URL."
        )
