"""`spotcheck restore`."""

from pathlib import Path

import click

from api.cli.options import data_dir_option, local_stores


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Replace everything that is stored now.")
@data_dir_option
def restore(file: Path, replace: bool, data_dir: Path | None) -> None:
    """Restore FILE, which `spotcheck backup` wrote, whole or not at all.

    The service may be running. The backup may come from either kind of database.
    """
    from storage import backup

    with local_stores(data_dir) as stores:
        backup.restore(stores.database, stores.files, file, replace=replace)
    click.echo(f"Restored {file}.", err=True)
