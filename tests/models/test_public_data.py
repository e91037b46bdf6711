"""Public data sets, as they come."""

import pytest
from sklearn.metrics import roc_auc_score

from models.space import Space
from models.tables import read_table
from models.training import TrainingOptions, train


@pytest.fixture
def read(shared_data):
    return lambda name: read_table((shared_data / name).read_bytes())


@pytest.mark.parametrize(
    ("file", "options", "auc", "left_out"),
    [
        ("spambase.csv", {"label": "spam", "malicious": [1]}, 0.97, []),
        ("phishing.csv", {"label": "Result", "malicious": [-1]}, 0.97, []),
        ("sms-spam.csv", {"malicious": ["spam"]}, 0.98, []),
        ("as-exported/cicids-thursday.csv", {"benign": ["BENIGN"]}, 0.95, []),
        (
            "as-exported/zeek-conn.tsv.log",
            {"malicious": ["Malicious"]},
            0.98,
            ["ts", "uid", "tunnel_parents"],
        ),
    ],
)
def test_default_options_give_a_good_model(read, file, options, auc, left_out):
    card = train(read(file), TrainingOptions(**options)).card
    assert card["quality"]["auc"] > auc
    assert list(card["left_out"]) == left_out


def test_a_model_holds_up_on_attacks_and_a_service_that_training_lacked(read):
    training, test = read("nsl-kdd-train.csv.gz").take(range(10_000)), read("nsl-kdd-test.csv.gz")
    scores = train(training, TrainingOptions(benign=["normal"])).score(test)
    assert roc_auc_score([label != "normal" for label in test.values("label")], scores) > 0.9


def test_neither_giveaway_in_the_ait_alerts_passes_unnoticed(read):
    options = TrainingOptions(label="time_label", benign=["false_positive"])
    card = train(read("ait-alerts-santos.csv.gz"), options).card
    assert card["left_out"] == {"time": "timestamp"}
    assert "event_label" in card["warnings"][0]


def test_suricata_alerts_lose_only_their_ids_and_timestamps(read):
    space = Space.fit(read("as-exported/suricata-alerts.json"))
    assert set(space.left_out) == {
        *("flow_id", "pcap_cnt", "tx_id"),
        *("timestamp", "flow.start", "tls.notbefore", "tls.notafter"),
    }
    assert not space.schema.texts
