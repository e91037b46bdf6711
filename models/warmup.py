"""Compiles or loads every kernel, so that no request has to."""

import numpy as np

from ingest import table_from_json
from models.classifiers.linear import Linear
from models.classifiers.trees import Trees
from models.features.encoding import EncodedTable
from models.features.inputs import Inputs
from models.features.tokens import TOKENIZER, tokenize
from models.imported.boosters.ensemble import Tree, join_trees, sum_leaves
from models.options import TrainingOptions
from models.training.train import train


def warm_up() -> None:
    """Run each kernel once. It fits nothing with scikit-learn and starts no threads, so a fork is safe."""
    tokenize("", TOKENIZER)
    table = table_from_json([{"a": row, "b": -row, "c": "x", "label": row // 2} for row in range(4)])
    for algorithm in ("naive_bayes", "dalvi"):
        schema = train(table, TrainingOptions(algorithm=algorithm, malicious=[1], calibrate=False)).schema
    for layout in (np.ascontiguousarray, np.asfortranarray):  # tables give either
        numbers = layout(table.numbers(schema.number_names))
        schema.rank_table.mid_ranks(numbers)
        schema.rank_table.positions(numbers, np.arange(2))

    inputs, width = Inputs.of(schema, EncodedTable(table)), len(schema.numbers) + schema.flag_count
    leaf = np.zeros(1, np.int64), np.full(1, -1, np.int32), np.zeros(1), np.zeros((1, 2), np.uint32)
    Linear(np.zeros(width), 0.0).log_odds(inputs)
    Trees(*leaf, bias=0.0, averaged=False, width=width).log_odds(inputs)
    stump = Tree(0, np.zeros(1, np.int64), np.zeros(1), np.full((1, 2), -1), np.zeros(1, np.bool_), {})
    for precision in (np.float32, np.float64):
        sum_leaves(np.zeros((1, 1), precision), np.zeros((1, 1)), *join_trees([stump], 1, 1))
