"""What a model makes of batches that differ from its training events."""

from pathlib import Path

import orjson
import pytest

from core.errors import InvalidError
from ingest import table_from_json
from models.demo import demo_events
from models.features.distances import Space
from models.features.tokens import TOKENIZER, tokenize
from models.training.train import TrainingOptions, train
from tests.support.sparse_events import OPTIONAL, sparse_events
from tests.support.stores import model_from, open_stores

STORED = Path(__file__).parent / "stored"
BARE = {"hour": 3, "proto": "tcp"}
FORMAT_1 = ["sparse_logistic", "sparse_naive_bayes", "sparse_dalvi", "sparse_decision_tree"]


def fit(events, **options):
    return train(table_from_json(events), TrainingOptions(**{"malicious": ["bad"], **options}))


def score(model, *events):
    return model.score(table_from_json(list(events))).tolist()


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    with open_stores(tmp_path_factory.mktemp("store")) as stores:
        return stores.models.load(stores.models.save("fresh", fit(sparse_events())))


@pytest.fixture(params=["fresh", *FORMAT_1])
def model(request, fresh):
    return fresh if request.param == "fresh" else model_from(STORED / "models" / request.param / "1")


def test_a_field_that_some_training_event_lacked_may_be_absent(model):
    assert score(model, BARE) == score(model, BARE | dict.fromkeys(OPTIONAL))
    batch = table_from_json([BARE, BARE | {"hour": 9}])
    space = Space.fit(batch, model.schema, feature_costs={"size": 2}, fixed_features=["method"])
    assert len(space.features(batch).categories) == 2
    with pytest.raises(InvalidError, match="hour"):
        score(model, {"proto": "tcp"})


def test_only_those_fields_may_be_absent(model, request):
    is_tree = "tree" in request.node.name  # which does not show that every event had a category
    assert set(model.schema.optional) == {*OPTIONAL, *["proto"] * is_tree}


def test_events_with_none_of_the_features_are_refused():
    with pytest.raises(InvalidError, match="no field 'query'"):
        score(fit(sparse_events(), features=["query"]), {"text": "admin"})


def test_punctuation_tells_an_injection_from_a_name(fresh):
    plain, injected = score(fresh, BARE | {"query": "admin"}, BARE | {"query": "admin'--"})
    assert injected > 0.5 > plain


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_model_stored_without_punctuation_scores_as_it_did(name):
    model, expected = (
        model_from(STORED / "models" / name / "1"),
        orjson.loads((STORED / "sparse_scores.json").read_bytes()),
    )
    events = [*sparse_events(12), BARE | {"query": "%2fadmin ${5}"}]
    assert score(model, *events) == pytest.approx(expected[name], rel=1e-12)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Admin'--", "admin ' --"),
        ("../../etc/passwd", "../ etc / passwd"),
        ("..\\win.ini", "..\\ win ini"),
        ("a&&$(id)|sh;", "a && $( id ) | sh ;"),
        ("${jndi:ldap://x}", "${ jndi : ldap :// x }"),
        ("1%27or<b></b>", "1 %27 or < b > </"),
        (".", ""),
    ],
)
def test_tokens_keep_operators_whole_and_survive_being_joined(text, tokens):
    assert tokenize(text, TOKENIZER) == tokenize(tokens, TOKENIZER) == set(tokens.split())


def test_new_categories_are_reported_only_where_they_are_many_and_unusual():
    def events(count, network, **fields):
        return [
            event | {"ip": f"{network}.0.0.{row % 9}", "user": f"u{network}{row % 300}"} | fields
            for row, event in enumerate(demo_events(count, seed=network))
        ]

    def warnings(batch):
        return model.warnings_about(table_from_json(batch))

    model = fit(events(400, 10), malicious=["phishing"], categorical_features=["user"])
    assert warnings(events(100, 11)) == warnings(events(1, 11)) == []
    assert warnings(events(97, 11) + events(3, 11, spf="softfail")) == []
    (warning,) = warnings(events(50, 11) + events(50, 11, spf="softfail"))
    assert "never seen in training: spf in 50% (such as 'softfail')." in warning
    assert len(warnings(events(1, 11, spf="softfail"))) == 1


def test_a_large_batch_without_a_field_that_was_seldom_missing_is_reported():
    model = fit([{"x": row or None, "y": row % 5, "label": "bad" if row > 70 else "ok"} for row in range(99)])
    assert model.warnings_about(table_from_json([{"y": 1}])) == []
    assert "training events had: x." in model.warnings_about(table_from_json([{"y": 1}] * 100))[0]
