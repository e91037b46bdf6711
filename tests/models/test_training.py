import numpy as np
import orjson
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from core.errors import InvalidError
from ingest import table_from_json
from models.demo import demo_events
from models.training import quality
from models.training.train import ALGORITHMS, TrainingOptions, train

EVENTS = demo_events(800)
FRESH = demo_events(3000, seed=1)
TRUTH = np.array([event["label"] == "phishing" for event in FRESH])


def fit(events=EVENTS, **options):
    return train(table_from_json(events), TrainingOptions(**{"malicious": ["phishing"], **options}))


def score(model, events=FRESH):
    return model.score(table_from_json(events))


def warned(model, words):
    return any(words in warning for warning in model.card["warnings"])


@pytest.fixture(scope="module", params=ALGORITHMS)
def model(request):
    return fit(algorithm=request.param)


def test_scores_are_accurate_and_calibrated_on_fresh_events(model):
    scores = score(model)
    assert roc_auc_score(TRUTH, scores) > 0.88
    for band in (scores < 0.1, (scores >= 0.1) & (scores < 0.6), scores >= 0.6):
        assert scores[band].mean() == pytest.approx(TRUTH[band].mean(), abs=0.1)
    assert 0 < scores.min() < scores.max() < 1


def test_the_card_foretells_the_quality_on_fresh_events(model):
    report, scores = model.card["quality"], score(model)
    assert report["auc"] == pytest.approx(roc_auc_score(TRUTH, scores), abs=0.05)
    assert report["brier"] == pytest.approx(brier_score_loss(TRUTH, scores), abs=0.025)
    assert sum(band["events"] for band in report["reliability"]) == report["held_out_events"] == 800
    assert orjson.loads(orjson.dumps(model.card)) == model.card


def test_an_event_scores_the_same_alone_and_however_it_is_spelt(model):
    respelt = {f" {name.upper()}": str(value).upper() for name, value in reversed(FRESH[7].items())}
    assert score(model, [respelt | {"extra": [1]}])[0] == score(model)[7]


def test_new_categories_nulls_and_infinities_are_scored(model):
    odd = [
        FRESH[0] | change
        for change in ({"spf": "softfail"}, {"spf": None, "links": None}, {"links": "Infinity"})
    ]
    assert ((score(model, odd) > 0) & (score(model, odd) < 1)).all()


def test_an_absent_feature_is_named(model):
    with pytest.raises(InvalidError, match="url_length"):
        score(model, [{name: value for name, value in FRESH[0].items() if name != "url_length"}])


@pytest.mark.parametrize("algorithm", ["logistic", "decision_tree"])
def test_the_order_of_rows_and_fields_does_not_change_the_model(algorithm):
    shuffled = [dict(reversed(event.items())) for event in reversed(EVENTS)]
    assert (score(fit(shuffled, algorithm=algorithm)) == score(fit(algorithm=algorithm))).all()


def test_the_caller_says_which_label_is_malicious():
    assert (score(fit(malicious=None, benign=["Legitimate "])) == score(fit())).all()
    assert roc_auc_score(TRUTH, score(fit(malicious=["legitimate"]))) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"malicious": None}, "exactly one.*legitimate, phishing"),
        ({"benign": ["legitimate"]}, "exactly one"),
        ({"malicious": ["spam"]}, "names spam.*legitimate, phishing"),
        ({"malicious": ["phishing", "legitimate"]}, "both malicious and benign"),
        ({"label": "class"}, "`label` names 'class'"),
        ({"features": ["links", "LABEL"]}, "cannot be a feature"),
        ({"features": ["links"], "ignore": ["spf"]}, "not both"),
        ({"ignore": ["lnks"]}, "`ignore` names 'lnks'"),
        ({"features": []}, "No field is left"),
        ({"algorithm": "magic"}, "one of: logistic"),
    ],
)
def test_bad_options_get_a_reason(options, message):
    with pytest.raises(InvalidError, match=message):
        fit(**options)


def test_unlabelled_events_and_misspelt_labels_are_reported():
    model = fit([*EVENTS, EVENTS[0] | {"label": None}], malicious=["phishing", "malwear"])
    assert model.card["events"] == len(EVENTS)
    assert warned(model, "without a label")
    assert warned(model, "malwear")


def test_repeats_do_not_flatter_the_held_out_quality():
    rng = np.random.default_rng(0)
    noise = [{"x": rng.random(), "label": str(rng.choice(["phishing", "ok"]))} for _ in range(300)]
    model = fit(noise * 20, algorithm="decision_tree")
    assert roc_auc_score([event["label"] == "phishing" for event in noise], score(model, noise)) == 1
    assert model.card["quality"]["auc"] < 0.6
    assert model.card["distinct_events"] == 300
    assert warned(model, "AUC")


def test_calibration_cures_naive_bayes_of_its_certainty_and_makes_no_ties():
    def echoed(events):
        return [
            event
            | {f"{name}{copy}": event[name] for name in ("links", "spf", "url_length") for copy in range(9)}
            for event in events
        ]

    raw, calibrated = (fit(echoed(EVENTS), algorithm="naive_bayes", calibrate=on) for on in (False, True))
    raw_scores, scores = score(raw, echoed(FRESH)), score(calibrated, echoed(FRESH))
    assert warned(raw, "nearly 0 or 1")
    assert brier_score_loss(TRUTH, scores) < 0.9 * brier_score_loss(TRUTH, raw_scores)
    assert len(set(scores)) == len(set(raw_scores))
    assert 0 < raw_scores.min() < raw_scores.max() < 1


@pytest.mark.parametrize(
    "leak", [lambda bad, row: "closed" if bad else f"queue{row % 5}", lambda bad, row: bad + row / 1e4]
)
def test_a_feature_that_gives_the_label_away_is_named(leak):
    events = [event | {"ticket": leak(event["label"] == "phishing", row)} for row, event in enumerate(EVENTS)]
    assert warned(fit(events), "on its own: ticket.")
    assert not warned(fit(), "give the label away")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("benign", "malicious"), [(1, 1), (40, 1), (2, 2)])
def test_tiny_sets_get_a_model_and_a_warning(algorithm, benign, malicious, monkeypatch):
    monkeypatch.setattr("models.classifiers.trees.FOREST_SIZE", 10)
    events = [{"x": row, "spf": "pass", "label": "ok"} for row in range(benign)]
    events += [{"x": 100 + row, "spf": "fail", "label": "phishing"} for row in range(malicious)]
    model = fit(events, algorithm=algorithm)
    scores = score(model, events)
    assert scores[-1] > scores[0]
    assert warned(model, "Add more")
    assert (model.card["quality"] is None) == (malicious == 1)


@pytest.mark.parametrize(("value", "text"), [(1, []), ("a", []), ("...", ["x"])])
def test_events_that_all_look_alike_score_their_base_rate(value, text):
    events = [{"x": value, "label": "phishing" if row < 10 else "ok"} for row in range(100)]
    assert score(fit(events, text_features=text), events[:1]) == pytest.approx([0.1], abs=0.01)


def test_a_missing_value_can_be_the_signal():
    events = [{"x": None if row % 4 == 0 else row, "y": row, "label": row % 4 == 0} for row in range(200)]
    missing, present = score(fit(events, malicious=[True]), [{"x": None, "y": 5}, {"x": 100, "y": 5}])
    assert missing > 0.8 > 0.2 > present


def test_the_readers_warnings_reach_the_card():
    table = table_from_json(EVENTS)
    table.warnings = ["Line 801 was cut short."]
    assert train(table, TrainingOptions(malicious=["phishing"])).card["warnings"][:1] == table.warnings


def test_a_preset_learns_from_the_alerts_alone_by_the_tools_own_fields():
    alerts = [
        {"event_type": "alert", "alert": {"signature_id": row % 4, "severity": 2}, "proto": "TCP"}
        | {"src_ip": f"10.0.0.{row % 7}", "src_port": 40000 + row, "label": "ok" if row % 4 else "phishing"}
        for row in range(80)
    ]
    flows = [{"event_type": "flow", "proto": "UDP", "label": "ok"}] * 30
    model = fit(alerts + flows, preset="suricata", ignore=["src_ip"])
    assert {f.name: f.kind for f in model.schema.features} == {
        "alert.signature_id": "category",
        "proto": "category",
    }
    assert model.card["events"] == 80
    assert warned(model, "not alerts were left out: 30")
    assert score(model, [{"alert": {"signature_id": 0}}])[0] > 0.5
    assert fit(alerts, preset="suricata", features=["src_port"]).schema.names == ("src_port",)
    with pytest.raises(InvalidError, match="no alerts"):
        fit(flows, preset="suricata")


def test_progress_only_moves_forward():
    shares = []
    train(
        table_from_json(EVENTS), TrainingOptions(malicious=["phishing"]), lambda _, done: shares.append(done)
    )
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_the_report_agrees_with_scikit_learn_on_tied_and_repeated_events():
    rng = np.random.default_rng(0)
    scores, counts = rng.integers(0, 21, 200) / 20, rng.integers(1, 9, 200).astype(float)
    truth = rng.random(200) < scores
    report = quality.report(scores, truth, counts)
    assert report["auc"] == pytest.approx(roc_auc_score(truth, scores, sample_weight=counts), abs=1e-6)
    assert report["brier"] == pytest.approx(brier_score_loss(truth, scores, sample_weight=counts), abs=1e-6)
