"""`spotcheck train`."""

from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import click

from api.cli import terminal
from api.cli.commands.models import print_version
from api.cli.options import body_from, data_dir_option, events_argument, local_stores, schema_options
from api.schemas.models import TrainingSchema


@click.command()
@click.argument("name")
@events_argument
@schema_options(TrainingSchema())
@terminal.format_option()
@data_dir_option
def train(name: str, file: BinaryIO, output_format: str, data_dir: Path | None, **given: Any) -> None:
    """Store the next version of the model NAME.

    FILE, or standard input, holds labelled events in any format that `decide` reads, or a model from XGBoost,
    LightGBM, ONNX or skops. With --queue it is not read.

    \b
    spotcheck train phishing labelled.csv --label verdict --malicious phishing
    spotcheck train triage --queue soc
    """
    with local_stores(data_dir) as stores:
        body = body_from(BytesIO() if given["queue"] else file, given)
        with terminal.progress("Loading the classifiers") as show:
            from api.reading import read_training
            from decisions.training import make_model

            version = stores.models.save_once(
                name, None, lambda: make_model(*read_training(body), stores, show)
            )
        terminal.print_report(stores.models.describe(version), output_format, print_version)
