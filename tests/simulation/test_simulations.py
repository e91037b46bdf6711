import gzip
import json
from statistics import fmean

import pytest
from click.testing import CliRunner

from api.cli import main
from ingest import write_csv
from models.demo import demo_events
from tests.support.calls import ASYNC, bearer, job_once, problem
from tests.support.processes import JobWorker

PATH = "/v1/simulations"
SMALL = {"adversaries": 20, "trials": 40, "seed": 3}
EVENTS = demo_events(1500, seed=5)
MAIL = {"events": EVENTS, "malicious": "phishing"}
CSV = write_csv({name: [event[name] for event in EVENTS] for name in EVENTS[0]})


def simulate(client, headers=None, **options):
    reply = client.post(PATH, json=SMALL | options, headers=headers)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_an_empty_call_runs_the_reports_experiment_and_its_seed_repeats_it(client):
    reply = client.post(PATH).json()
    setup = [reply[name] for name in ("scenario", "defender", "adversary", "adversaries", "trials", "welch")]
    assert setup == ["simple-function", "static", "logistic", 300, 100, None]
    assert reply["successes"] == reply["adjusted"]
    assert client.post(PATH, params={"seed": reply["seed"]}).json() == reply


def test_the_parts_of_a_reply_agree(client):
    reply, honest = simulate(client, obfuscation_rate=0.2), simulate(client)
    assert reply["without_obfuscation"] == {name: honest[name] for name in ("successes", "learning_curve")}
    assert sum(reply["learning_curve"]) == pytest.approx(reply["successes"]["mean"])
    groups = reply["by_obfuscations"]
    weights = [group["adversaries"] for group in groups]
    assert sum(weights) == 20
    for name in ("successes", "adjusted", "obfuscations"):
        assert fmean([group[name] for group in groups], weights) == pytest.approx(reply[name]["mean"])
    assert reply["welch"]["adjusted"]["t"] < reply["welch"]["successes"]["t"]


@pytest.mark.parametrize("scenario", ["simple-function", "mastermind", "sequence"])
def test_one_adversary_and_one_trial_give_no_test(client, scenario):
    reply = simulate(client, scenario=scenario, adversaries=1, trials=1, obfuscation="late")
    assert reply["obfuscation_rate"] == 0.05
    assert reply["welch"] == {"successes": None, "adjusted": None}
    assert ("points" in reply) == (scenario == "sequence")


def test_events_in_any_format_make_the_same_recipe(client):
    reply = simulate(client, **MAIL)
    assert reply["scenario"] == "recipe"
    assert "win by memory" in simulate(client, **MAIL, trials=300, adversaries=1)["warnings"][0]
    for body in (CSV, gzip.compress(CSV), "\n".join(map(json.dumps, EVENTS))):
        assert client.post(PATH, params=SMALL | {"malicious": "phishing"}, content=body).json() == reply


def test_a_learner_beats_a_threshold(client):
    options = MAIL | {"model": "demo", "inspection_rate": 0.15, "adversaries": 100}
    guessing, learning = (simulate(client, **options, adversary=kind) for kind in ("random", "logistic"))
    setting = learning["setting"]
    assert (setting["model"], setting["inspection_rate"]) == ("demo@1", pytest.approx(0.15))
    assert fmean(guessing["learning_curve"]) == pytest.approx(1 - setting["malicious_inspected"], abs=0.03)
    assert learning["successes"]["mean"] > 1.5 * guessing["successes"]["mean"]


def test_the_defenders_scores_are_hidden_from_the_adversary(client):
    events = [{"x": row % 7, "risk": row * 37 % 100 / 100, "label": row % 2} for row in range(600)]
    options = {"events": events, "malicious": 1, "scores": "risk"}
    hidden, shown = simulate(client, **options), simulate(client, **options, features=["x", "risk"])
    assert hidden["successes"]["mean"] < 24 < 30 < shown["successes"]["mean"]


@pytest.mark.parametrize(
    ("options", "status", "field"),
    [
        ({"adversarys": 3}, 422, "adversarys"),
        ({"adversary": "oracle"}, 422, "adversary"),
        ({"trials": 0}, 422, "trials"),
        ({"trials": 2.5}, 422, "trials"),
        ({"adversaries": 10**9}, 422, "adversaries"),
        ({"obfuscation_rate": 5}, 422, "obfuscation_rate"),
        ({"adversaries": 10_000, "trials": 1000}, 413, "adversaries"),
        ({"adversary": "svm", "trials": 1200}, 413, "adversaries"),
        ({"scenario": "sequence", "defender": "dynamic"}, 422, "defender"),
        ({"scenario": "mastermind", "decoys": "all"}, 422, "decoys"),
        ({"scenario": "recipe"}, 422, "events"),
        ({"defender": "threshold"}, 422, "events"),
        ({"events": []}, 422, "events"),
        ({"events": EVENTS}, 422, "malicious"),
        (MAIL | {"scenario": "mastermind"}, 422, "scenario"),
        (MAIL | {"topics": 5}, 422, "topics"),
        (MAIL | {"defender": "policy"}, 422, "policy"),
        (MAIL | {"defender": "threshold"}, 422, "model"),
        (MAIL | {"scores": "links"}, 422, "scores"),
        (MAIL | {"model": "demo", "threshold": 0.5, "inspection_rate": 0.1}, 422, "threshold"),
        (MAIL | {"policy": "p", "inspection_rate": 0.1}, 422, "inspection_rate"),
    ],
)
def test_a_bad_option_is_named(client, options, status, field):
    assert problem(client.post(PATH, json=options), status)["field"] == field


def test_a_form_is_refused_as_one(client):
    assert "is a form" in problem(client.post(PATH, data={"trials": 5, "seed": 1}), 422)["detail"]


def test_a_stored_policy_is_played_by_admins_only_and_also_as_a_job(start_server, redis_url, cleanup):
    keys = "admin:admin-key,decide:decide-key"
    server = start_server(demo="on", api_keys=keys, redis_url=redis_url, jobs="on")
    client, admin, decide = server.client, bearer("admin-key"), bearer("decide-key")
    fitting = {"events": demo_events(600, seed=6), "model": "demo", "budget_fraction": 0.2}
    client.post("/v1/policies/mail/versions", json=fitting, headers=admin).raise_for_status()
    options = MAIL | {"policy": "mail"}

    assert simulate(client, decide, **MAIL, model="demo")["defender"] == "threshold"
    for more in ({}, {"defender": "threshold"}, {"policy": "absent"}):
        problem(client.post(PATH, json=options | more, headers=decide), 403)

    reply = simulate(client, admin, **options)
    decided = client.post("/v1/policies/mail/decisions", json={"events": EVENTS}, headers=admin).json()
    rate = pytest.approx(fmean(decision["inspection_probability"] for decision in decided["decisions"]))
    assert (reply["defender"], reply["setting"]["policy"]) == ("policy", "mail@1")
    assert reply["setting"]["inspection_rate"] == rate
    rival = simulate(client, admin, **options, defender="threshold")
    assert rival["setting"]["inspection_rate"] == rate
    assert rival["learning_curve"] != reply["learning_curve"]

    cleanup.enter_context(JobWorker(server))
    refused, done = (
        job_once(client, client.post(PATH, json=SMALL | options, headers=key | ASYNC), status, headers=key)
        for key, status in ((decide, "failed"), (admin, "succeeded"))
    )
    assert "learning_curve" not in json.dumps(refused)
    assert client.get(done["result_url"], headers=admin).json() == reply


def test_the_command_answers_as_http_does(client, server):
    def spotcheck(line, stdin=None):
        words = f"simulate --adversaries 20 --trials 40 --seed 3 --data-dir {server.data_dir} {line}".split()
        return CliRunner().invoke(main, words, stdin, catch_exceptions=False)

    assert json.loads(spotcheck("--obfuscation early").stdout) == simulate(client, obfuscation="early")
    piped = spotcheck("- --malicious phishing --model demo", CSV)
    assert json.loads(piped.stdout) == simulate(client, **MAIL, model="demo")
    table = spotcheck("--scenario sequence --obfuscation-rate 0.1 --format table").stdout
    assert all(words in table for words in ("rounds won", "37–40", "Welch's test"))
    assert "Set --defender to static" in spotcheck("--scenario sequence --defender dynamic").stderr
