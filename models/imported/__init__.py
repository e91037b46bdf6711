"""A user's own scikit-learn pipeline, as a skops file: audited, tried in a throwaway process, then opened."""

from models.imported.audit import check_contents, is_model_file
from models.imported.scorer import open_upload
from models.imported.trial import try_in_subprocess
from models.model import Model
from models.options import TrainingOptions

__all__ = ["accept_upload", "is_model_file"]


def accept_upload(data: bytes, options: TrainingOptions) -> Model:
    """Of the options, `malicious` or `benign` names the classes, and `features` names unnamed columns."""
    check_contents(data)
    try_in_subprocess(data, options)
    return open_upload(data, options)
