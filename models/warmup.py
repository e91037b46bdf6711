"""Compiles or loads every kernel, and imports what scoring needs, so that no request has to."""

from importlib import import_module

import numpy as np

from ingest import table_from_json
from models.calibration import Calibration
from models.classifiers import FITS
from models.classifiers.linear import Linear
from models.classifiers.trees import Trees
from models.features.design import Design
from models.features.encoding import EncodedTable
from models.features.schema import infer_schema
from models.options import TrainingOptions
from models.training.folds import merge_repeats
from models.training.leakage import find_leaks


def warm_up() -> None:
    """Fits nothing with scikit-learn and starts no threads, so it is safe before a fork."""
    import_module("skops.io")
    events = [{"a": row, "b": -row, "c": "x"} for row in range(4)]
    encoded = EncodedTable(table_from_json(events))
    schema, _ = infer_schema(encoded)
    for layout in (np.ascontiguousarray, np.asfortranarray):  # tables give either
        numbers = layout(encoded.numbers(schema.number_names))
        schema.rank_table.mid_ranks(numbers)
        schema.rank_table.positions(numbers, np.arange(2))

    design = Design(schema)
    examples, _ = merge_repeats(design, design.inputs(encoded), np.arange(4) > 1, seed=0)
    find_leaks(examples, ())
    for dtype in (np.float32, np.float64):
        examples.matrix(dtype)
    width = len(schema.numbers) + design.flag_count
    leaf = np.zeros(1, np.int64), np.full(1, -1, np.int32), np.zeros(1), np.zeros((1, 2), np.uint32)
    for classifier in (
        Linear(np.zeros(width), 0.0),
        Trees(*leaf, bias=0.0, averaged=False, width=width),
        FITS["naive_bayes"](examples, TrainingOptions()),
        FITS["dalvi"](examples, TrainingOptions()),
    ):
        Calibration().probabilities(classifier.log_odds(examples.inputs))
