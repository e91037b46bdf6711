import csv
import json
import subprocess
import sys

import pytest

from tests.support.processes import ROOT, spotcheck_env


@pytest.fixture
def run(server, require):
    def output_of(*command):
        require("curl")
        env = spotcheck_env(url=server.url, NO_PROXY="127.0.0.1") | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    return output_of


def test_curl_trains_and_decides(run):
    rows = list(csv.DictReader(run("examples/train-and-decide.sh")))
    assert [row["id"] for row in rows] == [f"mail-{number}" for number in range(1, 41)]
    assert sum(row["inspect"] == "true" for row in rows) == 4


def test_python_decides(run):
    lines = [line.split() for line in run(sys.executable, "examples/decide.py")]
    assert [words[0] for words in lines] == ["ana", "bo", "cy", "di", "ed"]
    assert sum(words[1] == "inspect" for words in lines) == 2


def test_suricata_alerts_become_a_review_list(run):
    three = list(csv.DictReader(run("examples/suricata-review-list.sh", "examples/eve.json", "3")))
    every = list(csv.DictReader(run("examples/suricata-review-list.sh", "examples/eve.json", "20")))
    assert (len(three), len(every)) == (3, 6)
    assert {(row["event.alert.signature"], row["count"]) for row in every} >= {("LOCAL SSH scan", "8")}


def curl_lines(page, server):
    blocks = [block.partition("```")[0] for block in (ROOT / page).read_text().split("```sh\n")[1:]]
    calls = [block.replace("localhost:8000", server.url) for block in blocks if block.startswith("curl")]
    assert calls
    return [call.replace("curl", "curl --fail-with-body") for call in calls]


@pytest.mark.parametrize("page", ["docs/guides/decisions.md", "docs/guides/cases-and-presets.md"])
def test_the_curl_lines_of_the_docs_work_as_typed(run, server, page):
    for command in curl_lines(page, server):
        assert "inspection_probability" in run("sh", "-c", command)[0]


def test_the_readme_gives_the_answers_that_it_shows(run, server):
    queued, tenth, three, trained = (run("sh", "-c", line) for line in curl_lines("README.md", server))
    shown = (ROOT / "README.md").read_text().partition("```jsonc")[2].partition("//")[0]
    (expected,), (review,) = json.loads(shown)["reviews"], json.loads(queued[-1])["reviews"]
    assert {name: review[name] for name in expected} == expected
    assert sum(row["inspect"] == "true" for row in csv.DictReader(tenth)) == 4
    decisions = json.loads(three[0])["decisions"]
    assert [round(each["score"], 3) for each in decisions] == [0.999, 0.878, 0.005]
    assert [round(each["inspection_probability"], 2) for each in decisions] == [0.57, 0.43, 0]
    assert json.loads(trained[0])["name"] == "mail"
