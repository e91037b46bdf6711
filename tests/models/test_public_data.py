"""Public data sets, as they come."""

import pytest
from sklearn.metrics import roc_auc_score

from ingest import read_table, table_from_json
from models.features.distances import Space
from models.training.train import TrainingOptions, train


@pytest.fixture
def read(shared_data):
    return lambda name: read_table((shared_data / name).read_bytes())


@pytest.mark.parametrize(
    ("file", "options", "auc", "left_out"),
    [
        ("spambase.csv", {"label": "spam", "malicious": [1]}, 0.97, []),
        ("phishing.csv", {"label": "Result", "malicious": [-1]}, 0.97, []),
        ("sms-spam.csv", {"malicious": ["spam"]}, 0.992, []),
        ("nsl-kdd-test.csv.gz", {"benign": ["normal"]}, 0.98, []),
        ("as-exported/cicids-thursday.csv", {"benign": ["BENIGN"]}, 0.95, []),
        (
            "as-exported/zeek-conn.tsv.log",
            {"malicious": ["Malicious"]},
            0.98,
            ["ts", "uid", "tunnel_parents", "detailedlabel"],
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


def test_both_giveaways_in_the_ait_alerts_are_left_out(read):
    options = TrainingOptions(label="time_label", benign=["false_positive"])
    card = train(read("ait-alerts-santos.csv.gz"), options).card
    assert card["left_out"] == {"time": "timestamp", "event_label": "label"}
    assert "event_label" in card["warnings"][0]


@pytest.mark.parametrize("preset", [None, "suricata"])
def test_a_model_of_suricata_alerts_takes_every_three_of_them(shared_data, preset):
    table = read_table((shared_data / "as-exported/suricata-alerts.json").read_bytes())
    fields = {name: table.values(name) for name in table.names}
    events = [
        {name: cells[row] for name, cells in fields.items() if cells[row] is not None}
        for row in range(len(table))
    ]
    model = train(table, TrainingOptions(label="alert.severity", malicious=[1, 2], preset=preset))
    batches = [table_from_json(events[first : first + 3]) for first in range(0, len(events), 3)]
    assert [score for batch in batches for score in model.score(batch)] == model.score(table).tolist()
    assert all(len(Space.fit(batch, model.schema).features(batch).categories) == 3 for batch in batches)


def test_suricata_alerts_lose_only_their_ids_and_timestamps(read):
    space = Space.fit(read("as-exported/suricata-alerts.json"))
    assert set(space.left_out) == {
        *("flow_id", "pcap_cnt", "tx_id"),
        *("timestamp", "flow.start", "tls.notbefore", "tls.notafter"),
    }
    assert not space.schema.texts
