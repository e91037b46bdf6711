import math

import numpy as np
import orjson
import pytest
from scipy.stats import rankdata

from core.errors import InvalidError
from ingest import table_from_json
from models.features.distances import Space
from models.features.ranks import RankTable
from models.features.schema import infer_schema

DISTANCES = ["mixed", "hamming", "manhattan"]


def between(first, second):
    """All distances from one Features to another, as its docstring defines them."""
    left, right = first.quantities[:, None], second.quantities[None]
    gaps = np.where(np.isnan(left) | np.isnan(right), np.isnan(left) != np.isnan(right), abs(left - right))
    parts = [
        (gaps, first.quantity_costs),
        (first.categories[:, None] != second.categories, first.category_costs),
    ]
    if first.tokens is not None:
        parts.append((first.tokens.toarray()[:, None] != second.tokens.toarray(), first.token_costs))
    return sum((np.where(gap > 0, costs, 0) * gap).sum(axis=2) for gap, costs in parts)


def distances(events, schema=None, **options):
    table = table_from_json(events)
    features = Space.fit(table, schema, **options).features(table)
    return between(features, features)


def column(values, name="x"):
    return [{name: value} for value in values]


def schema_of(events, **options):
    return infer_schema(table_from_json(events), **options)[0]


def random_events(rng, count, missing=0.2):
    def pick(*values):
        return None if rng.random() < missing else values[rng.integers(len(values))]

    return [
        {
            "size": pick(*rng.integers(0, 12, 3).tolist()),
            "rate": pick(rng.normal(), 0.0),
            "flag": pick(0, 1),
            "proto": pick("tcp", "udp", f"other{rng.integers(4)}"),
            "body": pick("win a prize", "a prize", "lunch at noon", "a lunch"),
        }
        for _ in range(count)
    ]


def test_a_number_differs_by_its_mid_rank_in_the_batch():
    values = [5, 5, 1e9, 7, -3, 5, 7]
    ranks = (rankdata(values) - 1) / 6
    assert distances(column(values)) == pytest.approx(abs(ranks[:, None] - ranks))


def test_with_a_model_the_ranks_are_those_of_its_training_data():
    schema = schema_of(column([0, 0, 10, 20, 30]))
    found = distances(column([-1, 0, 5, 10, 25, 30, 99, "Infinity"]), schema)[0]
    assert found == pytest.approx([0, 0.125, 0.375, 0.5, 0.875, 1, 1, 1])


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_is_hamming_on_binary_data(distance):
    bits = (np.random.default_rng(0).random((40, 9)) < 0.2).astype(int)
    events = [dict(zip("abcdefghi", row, strict=True)) for row in bits.tolist()]
    assert (distances(events, distance=distance) == (bits[:, None] != bits).sum(axis=2)).all()


def test_a_two_valued_feature_differs_by_one_even_from_a_third_value():
    assert distances(column([3, 80, 81, 82, 81]), schema_of(column([3, 3, 3, 80])))[2].tolist() == [
        1,
        1,
        0,
        1,
        0,
    ]


@pytest.mark.parametrize("values", [[1, 2, 3], [0, 1, 1], ["a", "b", "c"]])
@pytest.mark.parametrize("distance", ["mixed", "hamming"])
def test_a_missing_value_is_one_from_any_other_and_none_from_itself(values, distance):
    assert distances(column([None, None, *values]), distance=distance)[0].tolist() == [0, 0, 1, 1, 1]


def test_categories_that_the_model_never_saw_stay_apart():
    found = distances(column(["TCP", "tcp ", "gre", "sctp", "GRE"]), schema_of(column(["tcp", "udp"])))
    assert found[[0, 2]].tolist() == [[0, 0, 1, 1, 1], [1, 1, 0, 1, 0]]


def test_text_differs_by_the_models_tokens():
    schema = schema_of(column(["win a prize", "lunch"]), text=["x"])
    found = distances(column(["WIN a prize", "prize, a win, unheard", "a lunch", "unheard", None]), schema)
    assert found[0].tolist() == [0, 0, 3, 3, 4]
    assert found[3, 4] == 1


def test_hamming_and_manhattan_take_numbers_as_they_are():
    assert distances(column([1, 1.5, 900]), distance="hamming")[0].tolist() == [0, 1, 1]
    assert distances(column([1, 1.5, 900]), distance="manhattan")[0].tolist() == [0, 0.5, 899]


@pytest.mark.parametrize("value", [None, "Infinity", "-inf", 1e308])
def test_manhattan_refuses_what_would_break_the_triangle_inequality(value):
    with pytest.raises(InvalidError, match=r"'x'.*row 2.*mixed") as refusal:
        distances(column([1, 2, value]), distance="manhattan")
    assert (refusal.value.field, refusal.value.row) == ("x", 2)


def test_costs_scale_their_features():
    events = [{"a": 0, "b": "x", "c": 1}, {"a": 1, "b": "y", "c": 2}, {"a": 0, "b": "x", "c": 3}]
    assert distances(events, feature_costs={"A": 2.5, "b": 0, "c": 4})[0].tolist() == [0, 4.5, 4]


def test_a_fixed_feature_is_out_of_reach_whenever_its_values_differ():
    past_the_ranks = distances(column([50, 60, 50]), schema_of(column([1, 2, 3])), fixed_features=["x"])
    same_tokens = distances(
        column(["a b", "b a", "a b"]), schema_of(column(["a b"]), text=["x"]), fixed_features=["x"]
    )
    assert past_the_ranks[0].tolist() == same_tokens[0].tolist() == [0, math.inf, 0]


def test_the_caller_may_choose_other_features_than_the_models():
    schema = schema_of([{"a": a, "b": a} for a in range(5)])
    events = [{"a": 0, "b": 0, "site": "x"}, {"a": 1, "b": 2, "site": "y"}]
    assert distances(events, schema)[0, 1] == 0.75
    assert distances(events, schema, features=["a", "site"])[0, 1] == 1.25
    assert distances(events, schema, categorical=["a"])[0, 1] == 1.5
    assert distances(events, schema, fixed_features=["site"])[0, 1] == math.inf


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"feature_costs": {"y": 1}}, "feature_costs"),
        ({"feature_costs": {"x": -1}}, "feature_costs"),
        ({"feature_costs": {"x": math.nan}}, "feature_costs"),
        ({"fixed_features": ["y"]}, "fixed_features"),
        ({"categorical": ["y"]}, "categorical_features"),
    ],
)
def test_a_bad_option_is_named(options, field):
    with pytest.raises(InvalidError) as refusal:
        distances(column([1, 2]), **options)
    assert refusal.value.field == field


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("distance", DISTANCES)
def test_distances_form_a_metric_that_ignores_the_order_of_rows_and_fields(seed, distance):
    rng = np.random.default_rng(seed)
    events = random_events(rng, 25, missing=0 if distance == "manhattan" else 0.2)
    schema = schema_of(random_events(rng, 30), text=["body"]) if seed % 2 else None
    options = {"distance": distance, "feature_costs": {"size": 3, "body": 0.5}, "fixed_features": ["flag"]}
    found = distances(events, schema, **options)
    assert (found[:, None] <= found[:, :, None] + found + 1e-12).all()
    assert (np.diag(found) == 0).all()
    order = rng.permutation(len(events))
    shuffled = [dict(reversed(events[row].items())) for row in order]
    assert (distances(shuffled, schema, **options) == found[order][:, order]).all()


@pytest.mark.parametrize("distance", DISTANCES)
def test_a_stored_space_measures_later_events_one_by_one_as_it_would_together(distance):
    rng = np.random.default_rng(1)
    schema = schema_of(random_events(rng, 30), text=["body"])
    reference, later = (random_events(rng, count, missing=0) for count in (6, 20))
    options = {"distance": distance, "fixed_features": ["size"]}
    space = Space.fit(table_from_json(reference), schema, **options)
    stored = Space.from_json(orjson.loads(orjson.dumps(space.to_json())))
    known = space.features(table_from_json(reference))
    singly = np.vstack([between(stored.features(table_from_json([event])), known) for event in later])
    together = distances(reference + later, schema, **options)
    assert singly == pytest.approx(together[6:, :6])
    unseen = stored.features(table_from_json(later))
    assert between(unseen, unseen) == pytest.approx(together[6:, 6:])


@pytest.mark.parametrize("order", "CF")
def test_thinned_ranks_stay_close_and_in_order(order):
    rng = np.random.default_rng(0)
    numbers = np.asarray(rng.lognormal(0, 5, (3000, 2)) * (rng.random((3000, 2)) < 0.6), order=order)
    full = RankTable.fit(numbers, np.arange(2))
    exact = (rankdata(numbers, axis=0) - 1) / 2999
    thinned = RankTable.join([ranks.thinned(100) for ranks in full.split()]).mid_ranks(numbers)
    assert full.mid_ranks(numbers) == pytest.approx(exact)
    assert thinned == pytest.approx(exact, abs=1 / 100)
    assert (rankdata(thinned, axis=0) == rankdata(numbers, axis=0)).all()
