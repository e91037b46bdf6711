"""Decision trees, forests and boosted trees: grown by scikit-learn, then copied into one flat form."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from core.arrays import Floats, Integers
from models.features.inputs import Examples, Inputs, scaled_rank
from models.options import TrainingOptions
from solver.jit import kernel

FOREST_SIZE = 100
MOST_LEAVES = 4096  # bounds a stored forest to about 20 MB
_MOST_BINS = 255
_BINS_PER_UNIT = 126.9  # no round number, so that no rank such as 0.5 lies on the edge of a bin
_TILE_CELLS = 1 << 16


class Trees(NamedTuple):
    """An ensemble of trees as flat arrays. An event goes to the first child if its `column` ≤ `value`.

    A leaf has column −1. The leaves' values and `bias` sum to a probability if `averaged`, else to log-odds.
    """

    roots: Integers
    columns: Integers
    values: Floats
    children: Integers
    bias: float
    averaged: bool
    width: int

    def log_odds(self, inputs: Inputs) -> Floats:
        sums = self.bias + _walk(*inputs, self.roots, self.columns, self.values, self.children, self.width)
        return special.logit(sums) if self.averaged else sums


_Tree = tuple[Integers, Floats, Integers]  # one tree's columns, values and children


def fit_decision_tree(examples: Examples, options: TrainingOptions) -> Trees:
    from sklearn.tree import DecisionTreeClassifier

    matrix, columns = examples.matrix(np.float32)
    smallest_leaf = _smallest_leaf(examples.class_counts, 10)
    tree = DecisionTreeClassifier(
        min_weight_fraction_leaf=(smallest_leaf - 0.5) / examples.counts.sum(),
        max_leaf_nodes=MOST_LEAVES,
        random_state=options.seed,
    ).fit(matrix, examples.malicious, examples.counts)
    return _average([tree], columns, examples, smoothing=2.0)


def fit_random_forest(examples: Examples, options: TrainingOptions) -> Trees:
    from sklearn.ensemble import RandomForestClassifier

    matrix, columns = examples.matrix(np.float32)
    forest = RandomForestClassifier(
        FOREST_SIZE,
        max_samples=int(examples.counts.sum()),  # as many draws as events, repeats included
        max_leaf_nodes=MOST_LEAVES,
        random_state=options.seed,
    ).fit(matrix, examples.malicious, examples.counts)
    return _average(forest.estimators_, columns, examples, smoothing=0.2)


def fit_gradient_boosting(examples: Examples, options: TrainingOptions) -> Trees:
    from sklearn.ensemble import HistGradientBoostingClassifier

    matrix, columns = examples.matrix(np.float64, dense=True)
    # Ranks are quantiles already, so rounding bins them. scikit-learn's weighted binning is far slower.
    fine = np.flatnonzero(np.diff(examples.schema.rank_table.starts) > _MOST_BINS)
    matrix[:, fine] = np.round(matrix[:, fine] * _BINS_PER_UNIT) / _BINS_PER_UNIT
    boosted = HistGradientBoostingClassifier(
        min_samples_leaf=_smallest_leaf(np.bincount(examples.malicious), 20),
        l2_regularization=1.0,
        early_stopping=False,  # its own split would put repeats on both sides
        random_state=options.seed,
    ).fit(matrix, examples.malicious, examples.counts)
    # There is no public view of these trees. A test checks the copy against the original.
    trees = (
        (
            np.where(nodes["is_leaf"], -1, columns[nodes["feature_idx"]]),
            np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
            np.column_stack([nodes["left"], nodes["right"]]),
        )
        for nodes in (predictor.nodes for (predictor,) in boosted._predictors)
    )
    return _join(trees, examples, float(boosted._baseline_prediction.item()), averaged=False)


def _smallest_leaf(class_counts: Floats | Integers, usual: int) -> int:
    """The least size of a leaf, lowered so that a rare class can still fill one."""
    return int(np.clip(class_counts.min() // 5, 1, usual))


def _average(estimators: list[Any], columns: Integers, examples: Examples, smoothing: float) -> Trees:
    """The mean of the trees. Each leaf gains `smoothing` events at the base rate, so that none is 0 or 1."""
    base_rate = examples.class_counts[1] / examples.class_counts.sum()

    def copy(tree: Any) -> _Tree:
        is_leaf, sizes = tree.children_left < 0, tree.weighted_n_node_samples
        rates = (tree.value[:, 0, 1] * sizes + smoothing * base_rate) / (sizes + smoothing)
        return (
            np.where(is_leaf, -1, columns[np.maximum(tree.feature, 0)]),
            np.where(is_leaf, rates / len(estimators), tree.threshold),
            np.column_stack([tree.children_left, tree.children_right]),
        )

    return _join((copy(estimator.tree_) for estimator in estimators), examples, 0.0, averaged=True)


def _join(trees: Iterable[_Tree], examples: Examples, bias: float, *, averaged: bool) -> Trees:
    columns, values, children = zip(*trees, strict=True)
    sizes = list(map(len, columns))
    roots = np.cumsum([0, *sizes[:-1]])
    return Trees(
        roots,
        np.concatenate(columns).astype(np.int32),
        np.concatenate(values),
        (np.concatenate(children) + np.repeat(roots, sizes)[:, None]).astype(np.uint32),
        bias,
        averaged,
        examples.inputs.ranks.shape[1] + examples.schema.flag_count,
    )


@kernel
def _walk(
    ranks: Floats,
    starts: Integers,
    flags: Integers,
    roots: Integers,
    columns: Integers,
    values: Floats,
    children: Integers,
    width: int,
) -> Floats:
    """Sum each event's leaves, one tree at a time over a tile of events so that both stay in cache."""
    count, numbers = ranks.shape
    sums = np.zeros(count)
    tile = np.zeros((max(min(count, _TILE_CELLS // width), 1), width), np.float32)
    for first in range(0, count, len(tile)):
        rows = min(len(tile), count - first)
        for row in range(rows):
            for feature in range(numbers):
                tile[row, feature] = scaled_rank(ranks[first + row, feature])
            for entry in range(starts[first + row], starts[first + row + 1]):
                tile[row, numbers + flags[entry]] = 1
        for root in roots:
            for row in range(rows):
                node = np.uint32(root)
                while columns[node] >= 0:
                    node = children[node, np.uint8(tile[row, np.uint32(columns[node])] > values[node])]
                sums[first + row] += values[node]
        for row in range(rows):
            for entry in range(starts[first + row], starts[first + row + 1]):
                tile[row, numbers + flags[entry]] = 0
    return sums
