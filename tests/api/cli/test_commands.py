import json
import subprocess

import pytest

from api.schemas.decisions import DecisionSchema
from api.schemas.models import TrainingSchema
from tests.support.processes import ROOT, SPOTCHECK, spotcheck_env

MAIL, LABELLED, EVE = (ROOT / "examples" / name for name in ("mail.csv", "labelled-mail.csv", "eve.json"))


def test_it_decides_as_http_does(spotcheck, server):
    line = "decide {} --model demo --budget-fraction 0.2 --id_field id --best-response --seed 1 --data-dir {}"
    query = "model=demo&budget_fraction=0.2&id_field=id&best_response=true&seed=1"
    served = server.client.post(f"/v1/decisions?{query}", content=MAIL.read_bytes()).json()
    assert json.loads(spotcheck(line, MAIL, server.data_dir).stdout) == served | {"cached": False}


@pytest.mark.parametrize(("command", "schema"), [("decide", DecisionSchema()), ("train", TrainingSchema())])
def test_every_http_option_is_offered(spotcheck, command, schema):
    text = spotcheck(f"{command} --help").stdout
    assert [name for name in schema.fields if f"--{name.replace('_', '-')} " not in text] == []


def test_a_model_from_training_to_deletion(spotcheck):
    def versions():
        (model,) = json.loads(spotcheck("models").stdout)["models"]
        return {version["version"]: version["aliases"] for version in model["versions"]}

    assert "no models" in spotcheck("models --format table").stdout
    assert "held-out AUC" in spotcheck("train mail {} --malicious phishing --format table", LABELLED).stdout
    second = spotcheck("train mail --malicious phishing --algorithm naive_bayes", stdin=LABELLED.read_bytes())
    assert json.loads(second.stdout) == json.loads(spotcheck("models show mail").stdout)

    spotcheck("models alias mail@1 live")
    assert versions() == {1: ["live"], 2: []}
    assert "naive_bayes" in spotcheck("models list --format table").stdout
    reply = json.loads(spotcheck("decide {} --model mail@live --budget-total 4", MAIL).stdout)
    assert reply["model"] == {"name": "mail", "version": 1}

    assert "mail@3" in spotcheck("models delete mail", fails=True).stderr
    assert "live" in spotcheck("models delete mail@1", fails=True).stderr
    spotcheck("models delete mail@live")
    spotcheck("models delete mail@1")
    assert versions() == {2: []}


def test_the_data_directory_may_come_before_the_subcommand(spotcheck, server):
    assert json.loads(spotcheck("models --data-dir {} show demo", server.data_dir).stdout)["name"] == "demo"


def test_a_pipe_gets_only_data(tmp_path):
    line = "decide --preset suricata --budget-total 2 --only inspected --format ndjson"
    env = spotcheck_env(data_dir=tmp_path / "absent")
    done = subprocess.run([SPOTCHECK, *line.split()], input=EVE.read_bytes(), env=env, capture_output=True)
    assert [json.loads(line)["inspect"] for line in done.stdout.splitlines()] == [True, True]
    assert done.stderr.decode().startswith("Warning: The preset's scores")
    assert "--score-map" in done.stderr.decode()


def test_the_table_has_a_line_for_each_case_and_obeys_no_event(spotcheck):
    events = 'id,risk,rule\na,0.1,x\nb,0.1,x\n"\x1b[2J[bold]c",0.9,y\n'
    line = "decide --scores risk --id-field id --preset triage --budget-total 1 --adaptive-share 0"
    _, _, first, second, _, summary = spotcheck(f"{line} --format table", stdin=events).stdout.splitlines()
    assert first.split() == ["2", r"\x1b[2J[bold]c", "0.9", "1", "yes", "1"]
    assert second.split() == ["0", "a", "0.1", "0", "no", "2"]
    assert summary.startswith("Inspect 1 of 2 cases in 3 events.")


def test_disguises_are_listed_below_the_table(spotcheck):
    events = "id,risk,rule\nalert-0001,0.9,loud\nalert-0002,0.1,quiet\n"
    line = "decide --scores risk --id-field id --budget-total 1 --adaptive-share 0 --best-response"
    decisions, disguises, _ = spotcheck(f"{line} --format table", stdin=events).stdout.split("\n\n")
    assert [row.split()[1] for row in decisions.splitlines()[2:]] == ["alert-0001", "alert-0002"]
    assert disguises.splitlines()[2].split() == ["0", '{"rule":"quiet"}']


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model mail", "exactly one of --budget-fraction"),
        ("--model mail --budget-total many", "--budget-total: Not a valid number"),
        ("--model mail --budget-total 1", "'mail'"),
        ("--scores links --budget-total 1", "--score-map"),
        ("--scores links --budget-total 1 --score-map {1:1}", "--score-map is not valid JSON"),
    ],
)
def test_errors_speak_in_flags(spotcheck, options, message):
    result = spotcheck(f"decide {{}} {options}", MAIL, fails=True)
    assert message in result.stderr
    assert ("query" in result.stderr, "URL" in result.stderr, result.stdout) == (False, False, "")


def test_a_policy_from_fit_to_deletion(spotcheck):
    def report(line, *paths):
        return json.loads(spotcheck(line, *paths).stdout)

    spotcheck("train mail {} --malicious phishing", LABELLED)
    limit = '{"count":2,"per_seconds":3600,"burst":1}'
    line = f"policies fit gate {{}} --model mail --budget-fraction 0.2 --limit {limit} --format table"
    assert "2 in 3600 s" in spotcheck(line, LABELLED).stdout
    spotcheck("policies alias gate@1 live")

    first, again = (report("policies decide gate@live {} --idempotency-key k", LABELLED) for _ in range(2))
    assert (first["summary"]["inspected"], first["capped"], again) == (2, True, first)
    later = spotcheck("policies decide gate {} --format table", LABELLED)
    assert "Inspect 0 of 300 events. The limit has 0 left." in later.stdout
    assert "is reached" in later.stderr
    assert report("policies show gate")["observed"]["events"] == 600
    assert "gate@1" in spotcheck("policies --format table").stdout

    attacks = report("policies attack gate {} --effort 50", MAIL)
    assert len(attacks["attacks"]) == 40
    assert (
        "against the threshold"
        in spotcheck("policies attack gate {} --threshold 0.5 --effort 50 --format table", MAIL).stdout
    )

    assert "gate@1" in spotcheck("models delete mail@1", fails=True).stderr
    for line in ("policies delete gate@live", "policies delete gate@1", "models delete mail@1"):
        spotcheck(line)
    assert report("policies") == {"policies": []}


def test_a_second_rule_does_not_replace_the_first(spotcheck):
    rules = '--always-inspect {"id":"mail-1"} --always-inspect {"id":"mail-2"}'
    result = spotcheck(f"decide {{}} --scores has_ip --budget-total 5 {rules}", MAIL, fails=True)
    assert "--always-inspect is given twice" in result.stderr
