import json

import pytest

from models.demo import demo_events
from tests.support.calls import metric, probabilities, problem, training
from tests.support.decisions import column, to_csv
from tests.support.policies import FRESH, REFERENCE, Stored, alerts, fit_body, queue
from tests.support.processes import ROOT
from tests.support.stores import version_file

EVE = [json.loads(line) for line in (ROOT / "examples" / "eve.json").read_text().splitlines()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"attack_value": 10, "adaptive_share": 1, "explore_fraction": 0.2},
        {"distance": "hamming", "fixed_features": ["spf"], "feature_costs": {"links": 3, "has_ip": 0}},
        {"attack_value": "links", "inspection_cost": "url_length"},
        {"always_inspect": {"attachment": "zip", "spf": "fail"}, "never_inspect": {"links": 1}},
        {"preset": "triage", "group_by": ["links", "spf", "attachment"]},
        {"model": None, "scores": "spf", "score_map": {"fail": 0.9, "none": 0.6, "pass": 0.1}},
    ],
)
def test_it_replays_the_decision_on_its_batch(fit, client, options):
    solved = client.post("/v1/decisions", json=fit_body(**options)).json()
    policy = fit(calibrate=False, **options)
    assert probabilities(policy.decide(REFERENCE)) == pytest.approx(probabilities(solved), abs=1e-6)
    assert policy.card["summary"]["utility"] == pytest.approx(solved["summary"]["utility"])


def test_an_event_gets_the_same_probability_alone_in_a_batch_and_in_any_format(fit, client):
    policy, events = fit(id_field="id"), [*FRESH[:40], FRESH[0] | {"spf": "new", "links": None}]
    together = policy.decide(events)
    assert column(together, "id") == [event["id"] for event in events]
    assert any(0 < chance < 1 for chance in probabilities(together))
    alone = [probabilities(policy.decide([event]))[0] for event in events]
    assert alone == pytest.approx(probabilities(together), abs=1e-12)

    path = f"/v1/policies/{policy.name}@1/decisions"
    assert probabilities(client.post(path, content=to_csv(events, ";")).json()) == pytest.approx(alone)
    assert probabilities(client.post(path, json=events[0]).json()) == alone[:1]
    rows = [[event[feature["name"]] for feature in policy.card["features"]] for event in events]
    assert probabilities(policy.decide(rows)) == pytest.approx(alone)
    as_csv = client.post(path, json={"events": events}, headers={"Accept": "text/csv"})
    assert as_csv.text.splitlines()[0] == "id,score,inspection_probability,inspect"


def test_a_lone_event_is_drawn_with_its_probability(fit):
    policy = fit(**queue(budget_fraction=0.2, explore_fraction=1))
    decisions = [policy.decide(alerts(1))["decisions"][0] for _ in range(200)]
    assert decisions[0]["inspection_probability"] == pytest.approx(0.2)
    assert 12 <= sum(decision["inspect"] for decision in decisions) <= 75  # five standard deviations


def test_draws_are_fresh_unless_the_call_is_a_retry(fit):
    policy = fit()
    first, second = (column(policy.decide(FRESH), "inspect") for _ in range(2))
    assert first != second
    assert policy.decide(FRESH, key="a") == policy.decide(FRESH, key="a") != policy.decide(FRESH, key="b")


def test_the_review_list_holds_the_inspections(fit):
    policy = fit()
    drawn = [row for row, inspect in enumerate(column(policy.decide(FRESH, seed=3), "inspect")) if inspect]
    listed = policy.decide(FRESH, seed=3, only="inspected", echo_fields=["spf"])
    assert column(listed, "index") == drawn
    assert column(listed, "event") == [{"spf": FRESH[row]["spf"]} for row in drawn]


def test_a_preset_takes_a_log_one_record_at_a_time(fit):
    policy = fit(model=None, events=EVE, preset="suricata", budget_fraction=0.4)
    together = policy.decide(EVE)
    for record, decision in zip(EVE, together["decisions"], strict=True):
        (alone,) = policy.decide([record])["decisions"]
        assert (alone["id"], alone["score"]) == (decision["id"], decision["score"])
        if decision["count"] == 1:
            assert alone["inspection_probability"] == pytest.approx(decision["inspection_probability"])
    bare = {"event_type": "alert", "alert": {"severity": 1}}
    assert column(policy.decide([bare]), "score") == [0.8]


def test_a_rule_may_name_a_presets_field_that_the_reference_lacks(fit):
    quiet = [{name: value for name, value in record.items() if name != "dest_port"} for record in EVE]
    rule = {"dest_port": 3389}
    policy = fit(model=None, events=quiet, preset="suricata", budget_fraction=0.1, always_inspect=rule)
    mild = {"event_type": "alert", "alert": {"severity": 4}}
    plain, ruled = (probabilities(policy.decide([event]))[0] for event in (mild, mild | rule))
    assert plain < ruled == 1


def tied_hosts(first, high=50, low=50):
    events = alerts(high, 0.8, first) + alerts(low, 0.1, first + high)
    return [event | {"kind": event["host"]} for event in events]


TIED = {"model": None, "scores": "risk", "features": ["host", "kind"], "preset": "triage"}


def test_tied_cases_spend_the_budget_whether_they_recur_or_are_new(fit):
    known, new = tied_hosts(0), tied_hosts(100)
    policy = fit(events=known, budget_fraction=0.05, **TIED)
    for events in (known, new, known[::2] + new[::2]):
        assert policy.decide(events)["summary"]["budget_used"] == pytest.approx(5, rel=0.02)
    assert (policy.card["warnings"], policy.show()["drifting"]) == ([], False)


@pytest.mark.parametrize(("high", "is_drifting"), [(2, True), (28, False), (40, False), (70, True)])
def test_one_small_batch_that_spends_far_from_the_plan_is_drift(fit, high, is_drifting):
    policy = fit(events=tied_hosts(0, 30, 70), budget_fraction=0.15, **TIED)
    policy.decide(tied_hosts(100, high, 90 - high))
    assert policy.show()["drifting"] == is_drifting


def test_a_budget_that_nothing_needs_is_no_drift(fit):
    body = queue(budget_fraction=0.95)
    policy = fit(**body)
    assert policy.decide(body["events"])["summary"]["budget_used"] == pytest.approx(50)
    assert not policy.show()["drifting"]


def test_a_warning_quotes_the_budget_that_was_asked(fit):
    events = [
        event | {"risk": min(event["url_length"] / 200 + row / 1e5, 0.99)}
        for row, event in enumerate(REFERENCE[:40])
    ]
    options = {"model": None, "scores": "risk", "features": ["links", "spf", "domain_age_days", "attachment"]}

    def under_one(budget):
        card = fit(events=events, budget_fraction=None, budget_total=budget, attack_value=10, **options).card
        assert card["summary"]["budget_total"] < budget
        return [warning for warning in card["warnings"] if "less than one inspection" in warning]

    assert "budget of 0.9 is" in under_one(0.9)[0]
    assert under_one(1) == []


def test_a_lone_event_may_lack_only_what_reference_events_lacked(fit):
    body = queue(always_inspect={"vip": True})
    body["events"][0] |= {"vip": True}
    policy = fit(**body)
    assert [probabilities(policy.decide(alerts(1, 0.1, **more))) for more in ({}, {"vip": True})] == [
        [0],
        [1],
    ]
    assert problem(policy.post("decisions", [{"risk": 0.9}]), 422)["field"] == "kind"


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"attack_value": [1] * len(REFERENCE)}, "attack_value"),
        ({"limit": {"count": 0, "per_seconds": 60}}, "limit"),
        ({"limit": {"count": 2.5, "per_seconds": 60}}, "limit"),
        ({"limit": {"count": 5}}, "limit"),
        ({"limit": 5}, "limit"),
        ({"time_limit": 1e-6}, "time_limit"),
        ({"model": None, "preset": "suricata", "events": [{"event_type": "flow"}]}, "events"),
    ],
)
def test_a_bad_fit_names_its_option_and_stores_nothing(client, options, field):
    assert problem(client.post("/v1/policies/bad/versions", json=fit_body(**options)), 422)["field"] == field
    problem(client.get("/v1/policies/bad/versions/1"), 404)


def test_a_call_cannot_change_the_game(fit):
    assert problem(fit().post("decisions", FRESH, budget_fraction=1), 422)["field"] == "budget_fraction"


def test_warnings_say_what_a_policy_does_not_promise(fit):
    warnings = " ".join(fit(events=REFERENCE[:10], never_inspect={"spf": "pass"}, seed=1).card["warnings"])
    assert all(words in warnings for words in ("fresh traffic is unknown", "promises nothing", "`seed`"))


def test_drift_shows_beside_the_plan(fit, client):
    policy = fit(events=demo_events(3000, seed=5))
    assert (policy.card["planned_rate"], policy.card["observed_rate"]) == (0.15, None)
    usual = policy.decide(FRESH)["summary"]
    seen = policy.show()
    assert seen["observed_rate"] == pytest.approx(usual["budget_used"] / len(FRESH))
    assert (seen["drifting"], seen["observed"]["inspected"]) == (False, usual["inspected"])

    policy.decide([event for event in demo_events(2000, seed=6) if event["label"] == "phishing"])
    listed = {each["name"]: each for each in client.get("/v1/policies").json()["policies"]}
    (brief,) = listed[policy.name]["versions"]
    assert brief["drifting"]
    assert brief["observed_rate"] > 2 * brief["planned_rate"]
    for name in ("planned_rate", "observed_rate", "drifting"):
        assert metric(client, f"spotcheck_policy_{name}", policy=policy.name, version="1") == brief[name]


def test_a_case_that_repeats_across_calls_is_observed_once(fit):
    policy = fit(**queue(group_by=["host"]))
    for events in (alerts(1), alerts(1), alerts(1), alerts(3, 0.1, first=1)):
        policy.decide(events)
    seen = policy.show()
    assert (seen["observed"]["events"], seen["observed"]["cases"], seen["observed_rate"]) == (6, 4, 0.25)


def test_a_policy_pins_its_model_and_outlives_a_restart(start_server):
    server = start_server()
    server.client.post("/v1/models/mail/versions", json=training()).raise_for_status()
    policy = Stored.fit(server.client, "p", model="mail")
    before = policy.decide(FRESH, key="k")
    server.client.post("/v1/models/mail/versions", json=training(seed=1)).raise_for_status()
    server.kill()
    server.start()
    client = server.client
    assert policy.on(server).decide(FRESH, key="k") == before
    assert "p@1" in problem(client.delete("/v1/models/mail/versions/1"), 409)["detail"]

    retries = [
        client.post("/v1/policies/p/versions", json=fit_body(model="mail"), headers={"Idempotency-Key": "k"})
        for _ in range(2)
    ]
    assert [reply.headers["Location"] for reply in retries] == ["/v1/policies/p/versions/2"] * 2
    client.put("/v1/policies/p/aliases/live", json={"version": 1}).raise_for_status()
    by_alias = client.post("/v1/policies/p@live/decisions", json={"events": FRESH}).json()
    assert (by_alias["policy"]["version"], by_alias["model"]["version"]) == (1, 1)
    problem(client.delete("/v1/policies/p/versions/1"), 409)
    for path in ("policies/p/aliases/live", "policies/p/versions/1", "models/mail/versions/1"):
        assert client.delete(f"/v1/{path}").status_code == 204

    version_file(server.data_dir, "policies", "p@2").write_bytes(b"torn")
    assert "p@2 cannot be used" in problem(policy.on(server).post("decisions", FRESH), 500)["detail"]
    assert "damaged" in client.get("/v1/policies").json()["policies"][0]["versions"][0]
