"""Two replicas with two workers each, which share Redis and a data directory behind nginx."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.calls import batch, metric, probabilities, problem, training
from tests.support.processes import Gateway, RedisServer, Server, wait_until


@pytest.fixture(scope="module")
def site(require, tmp_path_factory):
    require("redis-server")
    directory, nginx = tmp_path_factory.mktemp("site"), require("nginx")
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(directory))
        settings = {"redis_url": redis.url, "redis_timeout": 0.5, "workers": 2}
        settings |= {"gateway_authenticates": "on", "trusted_proxies": 1}
        replicas = [stack.enter_context(Server(directory, **settings)) for _ in range(2)]
        gateway = stack.enter_context(Gateway(directory, replicas, nginx))
        yield SimpleNamespace(redis=redis, replicas=replicas, client=gateway.client)


def total(site, name, **labels):
    return sum(metric(replica.client, f"spotcheck_{name}", **labels) for replica in site.replicas)


def decide_at_once(site, bodies):
    with ThreadPoolExecutor(len(bodies)) as pool:
        replies = pool.map(lambda body: site.client.post("/v1/decisions", json=body), bodies)
    return [reply.raise_for_status().json() for reply in replies]


def test_a_gateway_that_is_trusted_names_the_client_and_the_prefix(site):
    server = site.replicas[0]
    headers = {"Host": "soc.example", "X-Forwarded-For": "192.0.2.1, 203.0.113.9", "X-Forwarded-Prefix": "/x"}
    reply = server.client.get("/openapi.json", headers=headers)
    assert reply.json()["servers"] == [{"url": "/x"}]
    assert server.log_lines(request_id=reply.headers["X-Request-Id"])[0]["client"] == "203.0.113.9"
    problem(server.client.post("/v1/decisions", json=batch(), headers={"Sec-Fetch-Site": "cross-site"}), 403)


def test_replicas_share_the_cache_and_repeat_a_retrys_draw(site):
    call = {"json": batch(200, seed=1), "headers": {"Idempotency-Key": "retry"}}
    first, second = (replica.client.post("/v1/decisions", **call).json() for replica in site.replicas)
    assert (first["cached"], second["cached"]) == (False, True)
    assert first["decisions"] == second["decisions"]


def test_identical_concurrent_calls_solve_once(site):
    before = total(site, "solve_seconds_count")
    replies = decide_at_once(site, [batch(3000, seed=2, features=8)] * 6)
    assert total(site, "solve_seconds_count") == before + 1
    assert all(probabilities(reply) == probabilities(replies[0]) for reply in replies)


def test_concurrent_writers_each_get_their_own_version(site):
    with ThreadPoolExecutor(6) as pool:
        made = pool.map(lambda n: site.client.post("/v1/models/m/versions", json=training(50 + n)), range(6))
    events = {reply.json()["version"]: reply.json()["events"] for reply in made}
    assert sorted(events) == [1, 2, 3, 4, 5, 6]
    assert {n: site.client.get(f"/v1/models/m/versions/{n}").json()["events"] for n in events} == events


def test_metrics_add_up_over_workers_and_outlive_them(site):
    def readings():
        return [
            total(site, "requests_total", route="/v1/decisions", status="200"),
            total(site, "cache_lookups_total", result="miss"),
            total(site, "solve_gap_count"),
            total(site, "events_total"),
            total(site, "budget_offered_total"),
            total(site, "budget_used_total"),
        ]

    before = readings()
    replies = decide_at_once(site, [batch(seed=seed) for seed in range(100, 116)])
    killed = set(site.replicas[0].children())
    for pid in killed:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not killed & set(site.replicas[0].children()))
    used = sum(reply["summary"]["budget_used"] for reply in replies)
    gains = [now - then for now, then in zip(readings(), before, strict=True)]
    assert gains == pytest.approx([16, 16, 16, 16 * 20, 16 * 4, used])


@pytest.mark.parametrize("fault", ["frozen", "killed"])
def test_a_fault_of_redis_changes_no_answer_and_shows_in_readiness(site, fault):
    bodies = [batch(seed=seed) for seed in range(8)]
    expected = [probabilities(reply) for reply in decide_at_once(site, bodies)]
    site.redis.signal(signal.SIGSTOP) if fault == "frozen" else site.redis.kill()
    try:
        assert [probabilities(reply) for reply in decide_at_once(site, bodies)] == expected
        readiness = site.client.get("/readyz").json()
        assert readiness == {
            "status": "degraded",
            "checks": {"data_dir": "ok", "database": "ok", "redis": "down"},
        }
        assert total(site, "redis_up") == 0
    finally:
        site.redis.signal(signal.SIGCONT) if fault == "frozen" else site.redis.start()
    wait_until(lambda: site.client.get("/readyz").json()["status"] == "ready")


def test_a_full_redis_shows_in_readiness(site):
    site.redis.client.config_set("maxmemory", 1)
    try:
        assert site.client.get("/readyz").json()["status"] == "degraded"
        assert total(site, "redis_up") == 0
    finally:
        site.redis.client.config_set("maxmemory", 0)


def test_a_replica_without_its_data_is_alive_but_not_ready(site):
    data = site.replicas[0].data_dir
    away = data.rename(data.with_name("away"))
    try:
        assert "data directory" in problem(site.client.get("/readyz"), 503)["detail"]
        assert site.client.get("/healthz").is_success
    finally:
        away.rename(data)


def test_calls_go_on_when_a_replica_stops(site):
    site.replicas[1].stop()
    assert len(decide_at_once(site, [batch()] * 8)) == 8
