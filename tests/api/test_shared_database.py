"""Two replicas that share PostgreSQL and a bucket, and nothing else."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.calls import batch, bearer, problem, training
from tests.support.policies import FRESH
from tests.support.postgres import PASSWORD
from tests.support.processes import SPOTCHECK, Server, wait_until
from tests.support.stores import open_stores


@pytest.fixture(scope="module")
def replicas(postgres, s3, tmp_path_factory):
    """The second starts while the database is away."""
    settings = s3.settings | {"database_url": postgres.new_database(), "log_level": "debug"}
    settings["api_keys"] = "admin:a-key-for-the-tests"
    with ExitStack() as stack:
        first = stack.enter_context(Server(tmp_path_factory.mktemp("first"), **settings))
        with stopped(postgres):
            second = stack.enter_context(Server(tmp_path_factory.mktemp("second"), **settings))
            for server in (first, second):
                server.client.headers.update(bearer("a-key-for-the-tests"))
            assert second.client.post("/v1/decisions", json=batch()).is_success
        first.client.post("/v1/models/mail/versions", json=training()).raise_for_status()
        yield first, second
        assert PASSWORD not in first.log() + second.log()


@contextmanager
def stopped(postgres):
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


def by_model(server):
    return server.client.post(
        "/v1/decisions", json={"events": FRESH[:20], "model": "mail", "budget_total": 3}
    )


def draw(server):
    reply = server.client.post("/v1/decisions", json=batch(300), headers={"Idempotency-Key": "k"})
    return [decision["inspect"] for decision in reply.json()["decisions"]]


def test_a_model_trained_on_one_decides_on_the_other(replicas):
    first, second = ([each["score"] for each in by_model(server).json()["decisions"]] for server in replicas)
    assert first == second
    assert not any(server.data_dir.exists() for server in replicas)


def test_one_idempotency_key_gets_one_draw_on_both(replicas):
    assert draw(replicas[0]) == draw(replicas[1])


def test_a_hundred_callers_share_a_few_connections(replicas):
    with ThreadPoolExecutor(90) as pool:
        replies = pool.map(lambda _: replicas[0].client.get("/v1/models/mail/versions/1"), range(180))
        assert {reply.status_code for reply in replies} == {200}


def test_without_the_database_own_scores_still_decide_and_all_recovers(replicas, postgres):
    server = replicas[0]
    before = draw(server)
    with stopped(postgres):
        assert draw(server) == before
        refused = by_model(server)
        assert PASSWORD not in problem(refused, 503)["detail"]
        assert refused.headers["Retry-After"]
        readiness = server.client.get("/readyz").json()
        assert (readiness["status"], readiness["checks"]["database"]) == ("degraded", "down")
    assert all(by_model(server).is_success for server in replicas)
    wait_until(lambda: server.client.get("/readyz").json()["status"] == "ready")


def test_a_frozen_database_holds_up_neither_probes_nor_own_scores(replicas, postgres):
    frozen = [postgres.pid, *postgres.children()]
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        assert replicas[0].client.get("/readyz").json()["checks"]["database"] == "down"
        assert any(draw(replicas[0]))
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)


def test_running_replicas_take_up_a_restored_installation(replicas, tmp_path):
    first, second = replicas
    before = draw(first)
    with open_stores(tmp_path / "data") as other:
        other.database.open()
    for env, *words in (
        (first.env, "backup", "own"),
        (os.environ, "backup", "other", "--data-dir", "data"),
        (first.env, "restore", "other", "--replace"),
    ):
        subprocess.run([SPOTCHECK, *words], env=env, cwd=tmp_path, check=True)
    problem(by_model(second), 404)
    wait_until(lambda: before != draw(first) == draw(second))
    subprocess.run([SPOTCHECK, "restore", "own"], env=first.env, cwd=tmp_path, check=True)
    assert by_model(second).is_success
    wait_until(lambda: before == draw(first) == draw(second))
