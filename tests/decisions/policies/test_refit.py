"""`from` makes a policy's next version with the options that an earlier one was given."""

import json
import subprocess
from pathlib import Path

import pytest

from decisions.policies.archive import unpack_policy
from decisions.policies.refit import inherited_options
from decisions.policies.registry import save_policy
from tests.support.calls import batch, problem
from tests.support.policies import FRESH
from tests.support.processes import ROOT, SPOTCHECK, spotcheck_env

LIMIT = {"count": 20, "per_seconds": 3600, "burst": 1}
OWN_SCORES = {"model": None, "scores": "links", "score_range": [0, 1000]}


def refit(policy, **options):
    body = {"events": FRESH, "from": policy.name} | options
    return policy.client.post(f"/v1/policies/{policy.name}/versions", json=body)


def given(reply):
    return reply.raise_for_status().json()["given_options"]


def test_every_option_is_inherited_through_several_versions(fit):
    rules = [{"spf": "fail", "links": {"gte": 9}, "until": "2999-01-01"}]
    first = fit(limit=LIMIT, always_inspect=rules, feature_costs={"spf": 3}, calibrate=False, ignore="has_ip")
    for version in (2, 3):
        card = refit(first).raise_for_status().json()
        assert (card["version"], card["summary"]["events"]) == (version, len(FRESH))
        for part in ("limit", "model", "options", "given_options"):
            assert card[part] == first.card[part]
    assert card["limit"] == LIMIT


@pytest.mark.parametrize(
    ("earlier", "options", "expected"),
    [
        ({}, {"budget_total": 9}, {"model": "demo", "budget_total": 9}),
        ({}, OWN_SCORES, {"scores": "links", "score_range": [0, 1000], "budget_fraction": 0.15}),
        (OWN_SCORES, {"model": "demo"}, {"model": "demo", "budget_fraction": 0.15}),
        (
            OWN_SCORES,
            {"score_map": {"1": 0.5}, "default_score": 0.1},
            {"scores": "links", "score_map": {"1": 0.5}, "default_score": 0.1, "budget_fraction": 0.15},
        ),
        ({"adaptive_share": 1, "evasion_cost": 2}, {"adaptive_share": 0.5, "evasion_cost": "auto"}, None),
        ({"limit": LIMIT, "group_by": ["spf"]}, {"unset": ["limit", "group_by"]}, None),
    ],
)
def test_the_call_wins(fit, earlier, options, expected):
    assert given(refit(fit(**earlier), **options)) == (expected or {"model": "demo", "budget_fraction": 0.15})


def test_a_presets_defaults_are_not_inherited(client):
    path, log = "/v1/policies/refit-eve/versions", (ROOT / "examples" / "eve.json").read_bytes()
    client.post(f"{path}?preset=suricata&budget_total=3", content=log).raise_for_status()
    assert given(client.post(f"{path}?from=refit-eve@1", content=log)) == {
        "preset": "suricata",
        "budget_total": 3,
    }


def test_mistakes_are_named(fit):
    policy = fit()
    for options in (
        {"unset": "limits"},
        {"unset": "limit", "limit": LIMIT},
        {"unset": "limit", "from": None},
    ):
        assert problem(refit(policy, **options), 422)["field"] == "unset"
    assert problem(refit(policy, **{"from": 3}), 422)["field"] == "from"
    problem(refit(policy, **{"from": f"{policy.name}@9"}), 404)


@pytest.mark.parametrize("preset", ["suricata", "wazuh", "zeek"])
@pytest.mark.parametrize("chosen", [{}, {"group_by": ["src"], "attack_value": 3, "score_map": {"1": 1}}])
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_first_releases_defaults_are_told_from_what_was_given(stores, preset, chosen):
    policy = unpack_policy(
        lambda name: (Path(__file__).parent / "first_release" / preset / name).read_bytes()
    )
    policy.card["options"] |= chosen
    policy.card["limit"] = LIMIT
    save_policy(stores, "old", None, lambda: policy)
    budget = {name: value for name, value in policy.card["options"].items() if name.startswith("budget")}
    assert inherited_options("old", (), stores) == {"preset": preset, "limit": LIMIT} | budget | chosen


def test_the_command_line_refits(tmp_path):
    def fit(*options):
        body = json.dumps(batch(30, scores=None, budget_fraction=None))
        command, env = [SPOTCHECK, "policies", "fit", "own", *options], spotcheck_env(data_dir=tmp_path)
        return json.loads(subprocess.check_output(command, input=body, env=env, text=True))["given_options"]

    fit("--scores=risk", "--budget-fraction=0.1", "--limit", json.dumps(LIMIT), "--no-calibrate")
    inherited = fit("--from=own@1", "--budget-total=4", "--unset=calibrate")
    assert inherited == {"scores": "risk", "budget_total": 4, "limit": LIMIT}
