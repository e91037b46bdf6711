import pytest

COPIES = [{"id": row, "risk": 0.95 if row < 40 else 0.1, "x": max(row, 39)} for row in range(60)]


def test_an_ordinary_call_has_no_warnings(decide):
    assert decide()["warnings"] == []


def test_a_budget_that_covers_every_event_has_no_warnings(decide):
    assert decide(budget_total=100, benign_value=0)["warnings"] == []


@pytest.mark.parametrize(
    ("options", "words", "remedy"),
    [
        ({"budget_total": 55}, "left unspent", {"benign_value": 0}),
        ({"events": COPIES}, "go to repeats", {"group_by": ["x"]}),
        ({"budget_total": 0.5}, "less than one inspection", {"budget_total": 1}),
        ({"id_field": None}, "id (id)", {"features": ["size"]}),
        ({"echo_fields": ["prot"]}, "they are null", {"echo_fields": ["proto"]}),
        ({"features": []}, "no features", {"adaptive_share": 0}),
        ({"scores": [0, 1] * 30}, "nearly 0 or 1", {"scores": [0.1, 0.9] * 30}),
        (
            {"distance": "manhattan", "evasion_cost": 30, "budget_total": 15},
            "ranking",
            {"evasion_cost": "auto"},
        ),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_warning_names_an_option_that_ends_it(decide, options, words, remedy):
    (warning,) = (text for text in decide(**options)["warnings"] if words in text)
    assert f"`{next(iter(remedy))}`" in warning
    assert not any(words in text for text in decide(**options | remedy)["warnings"])


def test_a_timestamp_is_left_out_and_changes_nothing(decide, events):
    stamped = [event | {"seen": f"2024-05-01T10:{row:02}:00Z"} for row, event in enumerate(events)]
    reply = decide(events=stamped)
    assert "seen (timestamp)" in reply["warnings"][0]
    assert reply["summary"]["utility"] == decide()["summary"]["utility"]
