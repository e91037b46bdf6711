import subprocess

import pytest

from tests.support import alerts
from tests.support.calls import problem
from tests.support.processes import SPOTCHECK
from tests.support.queues import QueueClient, alert, ok


def judge(queue, verdicts):
    ok(queue.post("verdicts", [{"case_id": case_id, "verdict": verdict} for case_id, verdict in verdicts]))


def test_verdicts_train_a_model_that_the_queue_then_uses(server):
    queue = QueueClient(server.client, group_by=None, preset="suricata")
    train = f"/v1/models/{queue.name}/versions?queue={queue.name}"
    cases = queue.add(*(alerts.alert("suricata", 1, n % 4, source=f"10.0.0.{n}") for n in range(80)))
    assert problem(server.client.post(train), 422)["field"] == "queue"
    judge(queue, [(case_id, "benign" if n % 4 else "malicious") for n, case_id in enumerate(cases)])
    card = ok(server.client.post(train))
    assert (card["events"], card["malicious_events"], card["queue"]) == (80, 20, queue.name)
    assert problem(server.client.post(f"{train}&label=x"), 422)["field"] == "label"
    assert problem(server.client.post(train, content="a,b\n1,2\n"), 422)["field"] == "queue"
    subprocess.run([SPOTCHECK, "train", queue.name, "--queue", queue.name], env=server.env, check=True)

    scored = QueueClient(server.client, group_by=None, preset="suricata", model=f"{queue.name}@2")
    bad, good = ({"alert": {"severity": 2, "signature_id": kind}} for kind in (0, 1))
    assert scored.case(*scored.add(bad))["score"] > 0.5 > scored.case(*scored.add(good))["score"]


def test_audits_stand_for_the_cases_that_nobody_saw(client):
    """A tenth of the cases are attacks, and the policy reviews just those. The model must learn the tenth."""
    queue = QueueClient(client, group_by=["n"], scores="risk", audit_fraction=0.3, expire_after=7200)
    for hour in range(30):
        queue.wait(hours=1)
        queue.add(*(alert("a", n=50 * hour + n, risk=0.9 * (n < 5) + 0.001, x=n % 2) for n in range(50)))
        taken = queue.take(7)
        judge(
            queue,
            [(case["case_id"], "malicious" if case["key"]["n"] % 50 < 5 else "benign") for case in taken],
        )
    assert queue.report()["malicious_share"] > 0.5
    ok(client.post(f"/v1/models/{queue.name}/versions", json={"queue": queue.name, "features": ["x"]}))
    decision = {"model": queue.name, "events": [{"x": 0}, {"x": 1}], "budget_total": 1}
    for each in ok(client.post("/v1/decisions", json=decision))["decisions"]:
        assert each["score"] == pytest.approx(0.1, abs=0.07)
