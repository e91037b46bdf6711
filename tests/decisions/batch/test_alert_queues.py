import json

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.support.decisions import column

STORM = [{"id": row, "rule": "scan", "host": "web", "risk": 0.9} for row in range(500)]
WEBSHELL = {"id": 500, "rule": "webshell", "host": "web", "risk": 0.3}


@pytest.fixture
def send_log(client):
    def send(log, **query):
        lines = log if isinstance(log, bytes) else "\n".join(map(json.dumps, log))
        return client.post("/v1/decisions", params={"budget_total": 1} | query, content=lines).json()

    return send


def test_triage_keeps_a_storm_from_hiding_a_webshell(decide):
    reply = decide(events=[*STORM, WEBSHELL], preset="triage", budget_total=2, only="inspected")
    shown = [(d["index"], d["id"], d["count"], d["inspection_probability"]) for d in reply["decisions"]]
    assert shown == [(0, 0, 500, 1), (500, 500, 1, 1)]


def test_triage_spends_the_budget_on_low_scores_unless_overridden(decide):
    low = {"scores": np.linspace(0.01, 0.2, 60).tolist(), "preset": "triage"}
    assert decide(**low)["summary"]["inspected"] == 10
    assert decide(**low, benign_value=1)["summary"]["inspected"] == 0


def test_a_case_is_one_event_with_its_highest_score_and_value(decide):
    names = ("id", "host", "x", "risk", "worth")
    rows = [
        (0, "a", 0, 0.2, 9),
        (1, "b", 1, 0.5, 2),
        (2, " A", 2, 0.6, 1),
        (3, None, 3, 0.4, 1),
        (4, "a", 4, 0.1, 1),
    ]
    alone = [(2, "a", 2, 0.6, 9), rows[1], rows[3]]
    options = {"columns": names, "attack_value": "worth", "budget_total": None, "budget_fraction": 0.4}
    grouped, single = decide(events=rows, group_by="host", **options), decide(events=alone, **options)
    assert column(grouped, "group") == [2, 1, 2, 3, 2]
    assert column(grouped, "count") == [3, 1, 3, 1, 3]
    assert column(grouped) == approx(np.array(column(single))[[0, 1, 0, 2, 0]])
    assert grouped["summary"]["utility"] == approx(single["summary"]["utility"])
    assert len({column(grouped, "inspect")[row] for row in (0, 2, 4)}) == 1


def test_tied_scores_lead_to_the_same_policy_in_any_order(decide, events):
    tied = [event | {"risk": round(event["risk"]) * 0.5 + 0.2} for event in events]
    options = {"group_by": ["flag0", "flag1", "flag2"], "budget_total": 3}
    assert column(decide(events=tied[::-1], **options))[::-1] == approx(
        column(decide(events=tied, **options))
    )


def test_the_review_list_is_the_inspected_part_of_the_whole_reply(decide):
    options = {"seed": 3, "best_response": True, "group_by": ["flag0", "flag1", "flag2", "flag3"]}
    whole = [{"index": row} | d for row, d in enumerate(decide(**options)["decisions"])]
    expected = [d for d in whole if d["inspect"] and d["group"] == d["index"]]
    assert decide(**options, only="inspected")["decisions"] == expected != []


def test_an_empty_review_list_is_well_formed(post):
    options = {"budget_total": 0, "only": "inspected", "best_response": True}
    assert post(**options).json()["decisions"] == []
    assert post({"Accept": "application/x-ndjson"}, **options).text == ""
    assert post({"Accept": "text/csv"}, **options).text.startswith("index,id,score,")


def test_a_score_map_ignores_spelling_and_falls_back_on_the_default(decide):
    alerts = [{"id": row, "level": level} for row, level in enumerate(["HIGH ", 3, "3.0", "odd", None])]
    reply = decide(events=alerts, scores="level", score_map={"high": 0.9, "3": 0.3}, default_score=0.1)
    assert column(reply, "score") == [0.9, 0.3, 0.3, 0.1, 0.1]


def test_rules_bind_and_are_charged_to_the_budget(decide, events):
    always = [{"id": ["e1", "e2"]}, {"proto": "TCP", "flag0": 0, "flag1": "0", "flag2": 0}]
    reply = decide(always_inspect=always, never_inspect={"proto": "udp"})
    for event, chance in zip(events, column(reply), strict=True):
        quiet = event["proto"] == "tcp" and not (event["flag0"] or event["flag1"] or event["flag2"])
        if quiet or event["id"] in ("e1", "e2"):
            assert chance == 1
        elif event["proto"] == "udp":
            assert chance == 0
    assert sum(column(reply)) <= 10 + 1e-9


def test_rules_beyond_the_budget_are_refused(post):
    problem = post(always_inspect={"proto": "tcp"}).json()
    assert (problem["status"], problem["field"]) == (422, "always_inspect")


def test_one_event_can_force_its_case_but_cannot_shield_it(decide):
    options = {"events": [*STORM[:2], WEBSHELL], "group_by": ["rule"], "budget_total": 1}
    assert column(decide(**options, always_inspect={"id": 500})) == [0, 0, 1]
    shielded = column(decide(**options, never_inspect={"id": 0}))
    assert shielded[0] == 0 < shielded[1]


def test_exploration_leaves_nothing_certain_to_pass(decide):
    assert min(column(decide())) == 0
    assert min(column(decide(explore_fraction=0.3))) == approx(3 / 60)


def eve(severity, signature, **more):
    alert = {"signature_id": signature, "severity": severity}
    return {"flow_id": signature, "event_type": "alert", "src_ip": "10.0.0.1", "alert": alert} | more


FLOW = {"flow_id": 7, "event_type": "flow", "src_ip": "10.0.0.1"}


def test_suricata_ranks_severity_1_first_and_inspects_only_alerts(send_log):
    log = [FLOW, eve(3, 30), eve(1, 10), eve(3, 30, src_port=5), eve(200, 40), {"event_type": "stats"}]
    reply = send_log(log, preset="suricata", budget_total=9, explore_fraction=0.5, best_response=True)
    assert column(reply, "score") == [0, 0.1, 0.8, 0.1, 0.02, 0]
    assert column(reply) == [0, 1, 1, 1, 1, 0]
    assert column(reply, "id") == [7, 30, 10, 30, 40, None]
    assert column(reply, "count") == [1, 2, 1, 2, 1, 1]
    assert reply["decisions"][0]["best_response"] == {"index": 0, "distance": 0, "payoff": 1, "changes": {}}
    assert "not calibrated" in reply["warnings"][0]


def test_a_record_that_does_not_say_what_it_is_may_be_an_alert(send_log):
    assert column(send_log([FLOW, eve(1, 10, event_type=None)], preset="suricata")) == [0, 1]


def test_an_hour_without_alerts_is_no_error(send_log):
    reply = send_log([FLOW, FLOW], preset="suricata", best_response=True, echo_fields="alert.signature")
    assert (column(reply), reply["summary"]["cases"]) == ([0, 0], 0)
    assert "nothing to inspect" in reply["warnings"][0]


def test_explicit_options_override_a_preset(send_log):
    options = {"score_map": '{"3": 0.9}', "group_by": "src_ip", "id_field": "src_ip"}
    reply = send_log([eve(3, 30), eve(1, 10)], preset="suricata", **options)
    assert (column(reply, "score"), column(reply, "count")) == ([0.9, 0.02], [2, 2])
    assert (column(reply, "id"), reply["warnings"]) == (["10.0.0.1"] * 2, [])


def test_wazuh_reads_numbers_sent_as_strings(send_log):
    log = [
        {"id": "1700000000.10", "rule": {"level": 3, "id": "5501"}, "agent": {"id": "001"}},
        {"id": "1700000000.100", "rule": {"level": "12", "id": "31103"}, "agent": {"id": "001"}},
        {"id": "1700000001.7", "rule": {"level": 12, "id": 31103}, "agent": {"id": "001"}},
    ]
    reply = send_log(log, preset="wazuh")
    assert column(reply, "id") == [alert["id"] for alert in log]
    assert (column(reply, "score"), column(reply, "count")) == ([0.01, 0.7, 0.7], [1, 2, 2])


def test_zeek_reads_its_headers_and_unset_fields(send_log):
    lines = [
        "#separator \\x09",
        "#unset_field\t-",
        "#fields\tts\tuid\tid.orig_h\tid.resp_h\tid.resp_p\tduration\tconn_state",
        "1.5\tC1\t10.0.0.1\t10.0.0.2\t22\t-\tS0",
        "2.5\tC2\t10.0.0.1\t10.0.0.2\t22\t0.1\tSF",
        "3.5\tC3\t10.0.0.1\t10.0.0.2\t80\t0.2\t-",
        "#close\t2024-01-01-00-00-00",
    ]
    reply = send_log("\n".join(lines).encode(), preset="zeek")
    assert (column(reply, "score"), column(reply, "group")) == ([0.3, 0.02, 0.05], [0, 0, 2])


def test_zeek_notices_are_cases_too(send_log):
    notices = [{"note": "Scan::Port_Scan", "src": "10.0.0.1"}] * 2 + [{"note": "Intel::Notice", "uid": "C1"}]
    assert column(send_log(notices, preset="zeek"), "count") == [2, 2, 1]


@pytest.mark.parametrize("preset", ["suricata", "wazuh", "zeek"])
def test_the_wrong_preset_is_named(send_log, preset):
    problem = send_log([{"event_type": "alert", "severity": 1}], preset=preset)
    assert (problem["status"], problem["field"]) == (422, "preset")


@pytest.mark.parametrize(
    ("file", "preset", "count"),
    [
        ("suricata-alerts.json", "suricata", 207),
        ("zeek-conn.tsv.log", "zeek", 766),
        ("zeek-conn.json.log", "zeek", 576),
    ],
)
def test_real_logs_work_as_exported(send_log, shared_data, file, preset, count):
    summary = send_log((shared_data / "as-exported" / file).read_bytes(), preset=preset, budget_total=5)[
        "summary"
    ]
    assert (summary["events"], summary["inspected"], summary["status"]) == (count, 5, "optimal")


def test_wazuh_ids_in_csv_come_back_as_written(send_log):
    ids = ["1700000000.12340", "1700000000.1234", "1700000000.123456789"]
    log = "id,rule.id,rule.level\n" + "".join(f"{each},5710,5\n" for each in ids)
    assert column(send_log(log.encode(), preset="wazuh"), "id") == ids


@pytest.mark.parametrize(
    ("values", "wanted", "matched"),
    [
        ([["sshd", "Auth_Failed"], ["auth_failed"], ["sshd"], None], "auth_failed", [1, 1, 0, 0]),
        ([["a", "b"], "a,b", "b"], "b", [1, 0, 1]),
        ([1, 0, "TRUE", False], True, [1, 0, 1, 0]),
    ],
    ids=["items of a list", "not parts of a text", "true as 1"],
)
def test_what_a_rule_matches(decide, values, wanted, matched):
    events = [{"id": row, "risk": 0.01, "field": value} for row, value in enumerate(values)]
    reply = decide(events=events, always_inspect={"field": wanted})
    assert column(reply, "inspection_probability") == matched


@pytest.mark.parametrize("pattern", ["tc*", "10.0.0.0/8"])
def test_a_pattern_in_a_rule_is_pointed_out(decide, pattern):
    warnings = decide(always_inspect={"proto": ["icmp", pattern]})["warnings"]
    assert any(f"only as written: {pattern}." in warning for warning in warnings)


def test_a_rule_may_name_a_field_of_the_preset_that_this_hour_lacks(send_log):
    log = [{"rule": {"id": "5710", "level": 5}}, {"rule": {"id": "31103", "level": 12}}]
    with_rule = send_log(log, preset="wazuh", seed=1, always_inspect='{"data.dstuser": "root"}')
    assert with_rule["decisions"] == send_log(log, preset="wazuh", seed=1)["decisions"]
    assert send_log(log, preset="wazuh", always_inspect='{"data.dstusr": "root"}')["status"] == 422


def test_an_export_without_signature_ids_keeps_different_alerts_apart(send_log):
    log = [{"src_ip": "10.0.0.1", "alert": {"severity": 1, "signature": name}} for name in "aab"]
    assert column(send_log(log, preset="suricata"), "group") == [0, 0, 2]


def test_triage_does_not_take_equal_scores_alone_for_copies(decide):
    reply = decide(events=[{"id": row, "risk": 0.4} for row in range(30)], preset="triage")
    assert (reply["summary"]["cases"], reply["summary"]["inspected"]) == (30, 10)
