"""ONNX graphs of the shapes that networks are exported in, and those that must be refused."""

import numpy as np
import onnx.parser
import pytest
from onnx import TensorProto, numpy_helper
from scipy.special import expit

from core.errors import InvalidError
from ingest import table_from_json
from models.imported.opening import open_upload
from models.options import TrainingOptions
from tests.support.makers import file_of

TABLE = table_from_json([{"b": 2, "a": 1}, {"b": -3, "a": 0}, {"b": 0, "a": 4}])
SUM = "w = Constant<value = float[2, 1] {1, 2}>() z = MatMul(x, w)"


def graph(body, inputs="float[N, 2] x", outputs="float[N, 1] y"):
    header = '<ir_version: 8, opset_import: ["" : 17, "ai.onnx.ml" : 3, "mine" : 1]>'
    return onnx.parser.parse_model(f"{header} model ({inputs}) => ({outputs}) {{ {body} }}")


def opened(model):
    return open_upload(model.SerializeToString(), TrainingOptions(malicious=[1], features=["a", "b"]))


@pytest.mark.parametrize(
    "model",
    [
        graph(f"{SUM} y = Sigmoid(z)"),
        graph(f"{SUM} y = Sigmoid(z)", "float[1, 2] x", "float[1, 1] y"),
        graph(f"x = Cast<to = 1>(d) {SUM} p = Sigmoid(z) y = Identity(p)", "double[N, 2] d"),
        graph("s = Add(a, b) z = Add(s, b) y = Sigmoid(z)", "float[N] b, float[N] a", "float[N] y"),
        graph(
            "w = Constant<value = float[2, 2] {0, 1, 0, 2}>() z = MatMul(x, w) probs = Softmax(z)",
            outputs="float[N, 2] z, float[N, 2] probs",
        ),
    ],
    ids=["sigmoid", "one row at a time", "doubles", "vectors", "logits beside a softmax"],
)
def test_a_network_is_scored(model):
    assert opened(model).score(TABLE) == pytest.approx(expit([5, -6, 4]), abs=1e-6)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (graph(f"{SUM} y = Identity(z)"), "no probabilities"),
        (graph("y = Identity(x)", outputs="float[N, 2] y"), "no probabilities"),
        (graph("y = ArgMax<axis = 1>(x)", outputs="int64[N, 1] y"), "no probabilities"),
        (graph("y = mine.Score(x)"), "custom operators: mine.Score"),
        (graph("y = Score(x)"), "damaged or too new"),
        (graph("y = Sigmoid(x)", "float[N, 2, 2] x"), "not a table of events"),
        (graph(f"{SUM} r = RandomUniformLike(z) y = Sigmoid(r)"), "differently each time"),
        (graph("y = Loop(x)"), "never end"),
    ],
)
def test_other_graphs_are_refused_with_the_cause(model, cause):
    with pytest.raises(InvalidError, match=cause):
        opened(model)


@pytest.mark.parametrize("place", ["initializer", "attribute"])
def test_external_data_is_refused_wherever_it_stands(place, tmp_path):
    model = graph(f"{SUM} y = Sigmoid(z)")
    model.graph.initializer.append(numpy_helper.from_array(np.ones(2, np.float32), "unused"))
    tensor = model.graph.initializer[0] if place == "initializer" else model.graph.node[0].attribute[0].t
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=str(tmp_path / "weights"))
    with pytest.raises(InvalidError, match="external data"):
        opened(model)


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("float", None, "'b' is missing in row 1"),
        ("int64", None, "'b' is missing in row 1"),
        ("int64", 0.5, "whole"),
    ],
)
def test_a_value_that_the_graph_cannot_take_is_named(kind, value, cause):
    model = opened(graph(f"x = Cast<to = 1>(given) {SUM} y = Sigmoid(z)", f"{kind}[N, 2] given"))
    with pytest.raises(InvalidError, match=cause):
        model.score(table_from_json([{"a": 1, "b": 1}, {"a": 1, "b": value}]))


@pytest.mark.parametrize("splits", [slice(1), slice(-1, None)], ids=["first", "last"])
def test_a_tree_that_leads_back_to_its_root_is_refused(splits):
    model = onnx.load_from_string(file_of("forest.onnx"))
    attributes = {each.name: each for each in model.graph.node[0].attribute}
    (split,) = np.flatnonzero(np.array(attributes["nodes_modes"].strings) != b"LEAF")[splits]
    attributes["nodes_truenodeids"].ints[split] = 0
    with pytest.raises(InvalidError, match="leads back"):
        opened(model)


def test_the_newer_tree_operator_is_scored_unless_it_has_a_cycle():
    def tree(is_leaf):
        model = graph(
            f"""z = ai.onnx.ml.TreeEnsemble<n_targets = 1, tree_roots = [0], nodes_featureids = [0],
            nodes_modes = uint8[1] {{0}}, nodes_splits = float[1] {{0.5}}, leaf_targetids = [0, 0],
            nodes_truenodeids = [0], nodes_trueleafs = [{is_leaf}], nodes_falsenodeids = [1],
            nodes_falseleafs = [1], leaf_weights = float[2] {{-1, 2}}>(x) y = Sigmoid(z)"""
        )
        model.opset_import[1].version = 5
        return model

    assert opened(tree(1)).score(TABLE) == pytest.approx(expit([2, -1, 2]), abs=1e-6)
    with pytest.raises(InvalidError, match="leads back"):
        opened(tree(0))
