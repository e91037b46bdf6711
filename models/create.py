"""Makes a model from labelled events, or from the file of one that was trained elsewhere."""

from core.errors import InvalidError
from core.progress import Progress, no_progress
from ingest import Table
from models.imported import accept_upload
from models.model import Model
from models.options import PARAMETERS, UPLOAD_OPTIONS, TrainingOptions
from models.training.train import train


def create_model(source: Table | bytes, options: TrainingOptions, progress: Progress = no_progress) -> Model:
    if isinstance(source, bytes):
        _refuse_training_options(options)
        progress("Checking the model")
        return accept_upload(source, options)
    _refuse_other_parameters(options)
    return train(source, options, progress)


def _refuse_training_options(options: TrainingOptions) -> None:
    for name in options.to_json():
        if name not in UPLOAD_OPTIONS:
            raise InvalidError(
                f"`{name}` is for training, and an uploaded model is used as it is. Remove it.", field=name
            )


def _refuse_other_parameters(options: TrainingOptions) -> None:
    for name in options.to_json():
        for algorithm, parameters in PARAMETERS.items():
            if name in parameters and algorithm != options.algorithm:
                raise InvalidError(
                    f"`{name}` has no effect on {options.algorithm}. Remove it, or set `algorithm` to "
                    f"{algorithm}.",
                    field=name,
                )
