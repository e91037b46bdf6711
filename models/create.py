"""Makes a model version from labelled events or from a skops file, for HTTP and the command line alike."""

from dataclasses import replace
from typing import Any

from api.bodies import Body, load_query, read_body
from api.schemas.models import TrainingSchema
from api.services import Services
from core import calls
from core.errors import InvalidError
from ingest import unpack
from models.imported import accept_upload, is_model_file
from models.model import Model
from models.options import PARAMETERS, UPLOAD_OPTIONS, TrainingOptions
from models.training.train import train

_TRAINING = TrainingSchema()


def create_version(
    services: Services,
    name: str,
    body: Body,
    *,
    idempotency_key: str | None = None,
    progress: calls.Progress | None = None,
) -> dict[str, Any]:
    """Describes the new version, or the one that the same key and body made before."""
    store = services.models
    key = f"{idempotency_key} {body.digest()}" if idempotency_key else None
    version = store.find(name, key) or store.save(name, _make_model(body, progress or calls.progress), key)
    return store.describe(version)


def _make_model(body: Body, progress: calls.Progress) -> Model:
    body = replace(body, data=unpack(body.data))
    if is_model_file(body.data):
        options = load_query(body.query, _TRAINING)
        _refuse_training_options(options)
        progress("Checking the model", None)
        return accept_upload(body.data, options)
    progress("Reading events", 0.0)
    options, table = read_body(body, _TRAINING)
    _refuse_other_parameters(options)
    return train(table, options, lambda done, step: progress(step, done))


def _refuse_training_options(options: TrainingOptions) -> None:
    for name in options.changed():
        if name not in UPLOAD_OPTIONS:
            raise InvalidError(
                f"`{name}` is for training, and an uploaded model is used as it is. Remove it.", field=name
            )


def _refuse_other_parameters(options: TrainingOptions) -> None:
    for name in options.changed():
        for algorithm, parameters in PARAMETERS.items():
            if name in parameters and algorithm != options.algorithm:
                raise InvalidError(
                    f"`{name}` has no effect on {options.algorithm}. Remove it, or set `algorithm` to "
                    f"{algorithm}.",
                    field=name,
                )
