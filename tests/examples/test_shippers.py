"""The recipes in examples/shippers, against a server that has keys."""

import json
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support.processes import ROOT, Process, Server, wait_until
from tests.support.queues import QueueClient, ok

RECIPES = ROOT / "examples" / "shippers"
EVE = (ROOT / "examples" / "eve.json").read_text()
ALERTS = [line for line in EVE.splitlines() if json.loads(line)["event_type"] == "alert"]
ADMIN_KEY, DECIDE_KEY = "a" * 48, "d" * 48


@pytest.fixture(scope="module")
def keyed_server(tmp_path_factory):
    keys = f"admin:{ADMIN_KEY},decide:{DECIDE_KEY}"
    with Server(tmp_path_factory.mktemp("shippers"), api_keys=keys) as server:
        server.client.headers["Authorization"] = f"Bearer {ADMIN_KEY}"
        yield server


def new_queue(server, **options):
    queue = QueueClient(server.client, group_by=None, clock="server", **options)
    return queue, f"{server.url}{queue.path}/events"


def test_syslog_ng_tails_an_eve_json_into_a_queue(keyed_server, require, tmp_path, cleanup):
    queue, url = new_queue(keyed_server, preset="suricata", deduplicate_by="timestamp")
    recipe = (RECIPES / "syslog-ng.conf").read_text().replace("/var/log/suricata", str(tmp_path))
    recipe = recipe.replace("http://127.0.0.1:8000/v1/queues/soc/events", url)
    recipe = recipe.replace("YOUR_DECIDE_KEY", DECIDE_KEY).replace("time-reopen(5)", "time-reopen(1)")
    (tmp_path / "syslog-ng.conf").write_text(f"@version: 3.38\n{recipe}")
    (log := tmp_path / "eve.json").write_text(EVE)
    own_files = [f"--{name}={tmp_path / name}" for name in ("persist-file", "pidfile", "control")]
    command = [require("syslog-ng"), "-Fe", "--no-caps", "-f", tmp_path / "syslog-ng.conf", *own_files]
    shipper = cleanup.enter_context(Process(command, tmp_path / "syslog-ng.log", env={}))
    wait_until(lambda: queue.report()["events"] == len(ALERTS), step=0.2)
    assert queue.report()["cases"] == 6

    # The queue is away for a while, and then takes a long alert and one that is written twice.
    keyed_server.client.delete(queue.path)
    long = json.loads(ALERTS[0]) | {"timestamp": "2026-03-03T09:00:00.0+0000", "payload": "é" * 20_000}
    with log.open("a") as file:
        print(json.dumps(long), ALERTS[0], ALERTS[0], sep="\n", file=file)
    wait_until(lambda: "404" in shipper.log().partition("status_code")[2])
    ok(keyed_server.client.put(queue.path, json=queue.options))
    (case,) = wait_until(queue.cases, step=0.2)
    assert case["events"] == [long, json.loads(ALERTS[0])]


def test_the_request_that_vectors_recipe_describes_is_taken(keyed_server):
    """Vector itself is not run."""
    sink = yaml.safe_load((RECIPES / "vector.yaml").read_text())["sinks"]["spotcheck"]
    assert (sink["encoding"]["codec"], sink["framing"]["method"]) == ("text", "newline_delimited")
    queue, url = new_queue(keyed_server, preset="suricata")
    for lines in (ALERTS[:1], ALERTS[1:]):
        ok(queue.client.post(url, content="\n".join(lines), headers={"Content-Type": "text/plain"}))
    assert queue.report()["events"] == len(ALERTS)


@pytest.fixture
def integrator(tmp_path):
    """Runs the script as Wazuh does: with the alert's file, the key, the address, and words that vary."""
    for folder in ("integrations", "logs"):
        (tmp_path / folder).mkdir()
    script = shutil.copy(RECIPES / "custom-spotcheck", tmp_path / "integrations")

    def run(number, url, key=DECIDE_KEY, level=5):
        rule = {"level": level, "description": "SSH login failed", "id": "100101"}
        alert = {"rule": rule, "agent": {"id": "001", "name": "web1"}, "id": f"1772442000.{number}"}
        (tmp_path / "custom.alert").write_text(json.dumps(alert))
        words = [tmp_path / "custom.alert", key, url, "", "", "10", "3", "> /dev/null 2>&1"]
        subprocess.run([sys.executable, script, *words], env={}, check=True)
        return sorted(file.suffix for file in (tmp_path / "logs" / "spotcheck").iterdir())

    return run


def test_wazuhs_alerts_arrive_once(keyed_server, integrator):
    queue, url = new_queue(keyed_server, preset="wazuh", deduplicate_by="id")
    assert [integrator(number, url) for number in (1, 2, 2)] == [[], [], []]
    assert [(case["host"], case["count"]) for case in queue.cases()] == [("web1", 2)]


def test_wazuhs_alerts_outlast_a_wrong_key_and_a_bad_alert(keyed_server, integrator, tmp_path):
    queue, url = new_queue(keyed_server, preset="wazuh", scores="rule.level", score_range=[0, 15])
    integrator(1, url, key="")
    assert integrator(2, url, key="old", level="not a level") == [".json", ".json"]
    assert integrator(3, url) == [".refused"]
    assert queue.report()["events"] == 2
    assert "401" in (tmp_path / "logs" / "integrations.log").read_text()
