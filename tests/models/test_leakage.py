import numpy as np
import pytest

from core.errors import InvalidError
from ingest import table_from_json
from models.demo import demo_events
from models.training.train import TrainingOptions, train

EVENTS = [{name: value for name, value in event.items() if name != "id"} for event in demo_events(800)]
KINDS = ["Exploits", "Fuzzers", "DoS", "Generic", "Worms"]


def card(fields, events=EVENTS, **options):
    """`fields` maps each added field's name to a function of whether the event is bad, and its row."""
    events = [
        event | {name: value(event["label"] == "phishing", row) for name, value in fields.items()}
        for row, event in enumerate(events)
    ]
    return train(table_from_json(events), TrainingOptions(malicious=["phishing"], **options)).card


def attack_kind(bad, row):
    return KINDS[row % 5] if bad else "Normal"


def resolution(bad, row):
    return None if row % 4 == 0 else ["reimaged", "blocked"][row % 2] if bad else "no action"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("attack_cat", attack_kind),
        ("type", attack_kind),
        ("family", lambda bad, row: KINDS[row % 5] if bad else None),
        ("resolution", resolution),
        ("Closure Reason", resolution),
        ("kibana.alert.workflow_reason", lambda bad, row: "true_positive" if bad else "false_positive"),
        ("folder", lambda bad, row: "phishing" if bad else "inbox"),
        ("isMalicious", lambda bad, row: bad),
        ("label_encoded", lambda bad, row: bad * (1 + row % 5)),
        ("analyst_notes", lambda bad, row: f"{'reset the password' if bad else 'nothing to do'} in {row}"),
    ],
)
def test_a_field_written_with_the_label_is_left_out_unless_it_is_named(name, value):
    without = card({name: value})
    assert without["left_out"] == {name: "label"}
    assert name in without["warnings"][0]
    assert without["quality"] == card({})["quality"]
    named = card({name: value}, features=[name, "links"])
    assert named["left_out"] == {}
    assert f"on its own: {name}" in named["warnings"][0]


def test_a_leak_is_found_in_a_small_set_too():
    assert card({"attack_cat": attack_kind}, EVENTS[:60])["left_out"] == {"attack_cat": "label"}


@pytest.mark.parametrize("count", [40, 800])
@pytest.mark.parametrize(
    "fields",
    [
        {"bytes": lambda bad, row: 5000 * bad + row},
        {"dkim": lambda bad, row: "fail" if bad else "pass"},
        {"spf_verdict": lambda bad, row: "fail" if bad else "pass"},
        {"event.outcome": lambda bad, row: "failure" if bad else "success"},
        {"screen_resolution": lambda bad, row: "800x600" if bad else "1920x1080"},
        {"service": lambda bad, row: ["telnet", "smb", "rdp"][row % 3] if bad else "https"},
        {"http.method": lambda bad, row: "POST" if bad else None, "port": lambda bad, row: 80 if bad else 25},
        {"subject": lambda bad, row: f"{'verify your account' if bad else 'minutes of meeting'} {row}"},
        {"resolution": lambda bad, row: np.random.default_rng(row).choice(["720p", "1080p"]).item()},
    ],
    ids=",".join,
)
def test_an_honest_feature_stays_however_strong(fields, count):
    assert card(fields, EVENTS[:count])["left_out"] == {}


def test_a_set_with_nothing_but_a_leak_is_refused():
    with pytest.raises(InvalidError, match="give the label away: attack_cat"):
        card({"attack_cat": attack_kind}, [{"label": event["label"]} for event in EVENTS])
