"""Two replicas behind nginx under mixed load, while Redis, a worker and PostgreSQL fail.

The replicas have separate data directories. It also measures what a bad Redis costs.
"""

import itertools
import os
import random
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.databases import ChosenDatabase, chosen_database
from benchmarks.harness import Check, conclude, scratch, seconds
from benchmarks.limit_watch import LimitWatch
from models.demo import demo_events
from tests.support.calls import batch, probabilities, training
from tests.support.processes import Gateway, RedisServer, Server, wait_until

CLIENTS = 6
STEP_SECONDS = 4
HANG_SECONDS = 20


class Sent(NamedTuple):
    start: float
    end: float
    outcome: str

    def overlaps(self, spans: list[tuple[float, float]]) -> bool:
        return any(self.start < end and self.end > start for start, end in spans)


def main() -> None:
    with scratch() as directory, chosen_database() as database, ExitStack() as stack:
        redis = stack.enter_context(RedisServer(directory))
        settings = {
            "redis_url": redis.url,
            "demo": "on",
            "trusted_proxies": 1,
            **database.shared_by(directory),
        }
        replicas = [
            stack.enter_context(Server(directory / f"host{n}", workers=n, **settings)) for n in (2, 1)
        ]
        gateway = stack.enter_context(
            Gateway(directory, replicas, shutil.which("nginx") or "/usr/sbin/nginx")
        )
        with Server(directory / "alone", cache_mb=0, **database.shared_by(directory)) as alone:
            cases = [(body, probabilities(decide(alone, body))) for body in bodies()]
        conclude([*under_load(gateway, redis, database, replicas[0], cases), *added_time(replicas[1], redis)])


def bodies() -> Iterator[dict[str, Any]]:
    for seed, size in enumerate([1, 10, 100] * 40 + [1000, 3000] * 5):
        if seed % 2:
            yield batch(size, seed)
        else:
            yield {"model": "demo", "events": demo_events(size, seed), "budget_fraction": 0.1}


def decide(server: Server, body: dict[str, Any]) -> Any:
    return server.client.post("/v1/decisions", json=body).raise_for_status().json()


def under_load(
    gateway: Gateway, redis: RedisServer, database: ChosenDatabase, replica: Server, cases: list[Any]
) -> Iterator[Check]:
    done, kills = threading.Event(), []
    watch, outage = LimitWatch(gateway.client), []

    def restart_database() -> None:
        before = time.monotonic()
        database.crash()
        time.sleep(STEP_SECONDS)
        database.start()
        outage.extend([(before, time.monotonic())] if database.postgres else [])

    def kill_worker() -> None:
        victim, before = replica.children()[0], time.monotonic()
        os.kill(victim, signal.SIGKILL)
        wait_until(lambda: victim not in replica.children())
        kills.append((before, time.monotonic()))

    steps = [
        *(redis.kill, redis.start),
        *(lambda: redis.signal(signal.SIGSTOP), lambda: redis.signal(signal.SIGCONT)),
        *(kill_worker, redis.kill, kill_worker, redis.start),
        *(restart_database, done.set),
    ]
    with ThreadPoolExecutor(CLIENTS + 2) as pool:
        chargers = [pool.submit(watch.keep_charging, gateway.url, done) for _ in range(2)]
        clients = [pool.submit(keep_calling, gateway.url, cases, seed, done) for seed in range(CLIENTS)]
        try:
            for step in steps:
                time.sleep(STEP_SECONDS)
                step()
        finally:
            done.set()
    sent = [call for client in clients for call in client.result()]
    wrong = sum(call.outcome == "wrong" for call in sent)
    failed = [call for call in sent if call.outcome == "failed"]
    refused = [call for call in sent if call.outcome == "refused"]
    others = [call for call in failed if not call.overlaps(kills)]
    others += [call for call in refused if not call.overlaps(outage)]
    slowest = max(call.end - call.start for call in sent)
    yield "Calls sent", len(sent), len(sent) > 100
    yield "Wrong answers", wrong, not wrong
    yield "Slowest call, seconds", slowest, slowest < HANG_SECONDS
    yield (
        "Failed, in flight at one of the two worker kills",
        sum(call.overlaps(kills) for call in failed),
        True,
    )
    yield (
        "Refused with a 503 while the database was away",
        sum(call.overlaps(outage) for call in refused),
        True,
    )
    yield "Failed otherwise", len(others), not others
    for charger in chargers:
        charger.result()
    yield from watch.checks(replica.client)


def keep_calling(url: str, cases: list[Any], seed: int, done: threading.Event) -> list[Sent]:
    chance, sent = random.Random(seed), []
    with httpx.Client(base_url=url, timeout=HANG_SECONDS, trust_env=False) as client:
        while not done.is_set():
            start = time.monotonic()
            try:
                outcome = "right" if call_once(client, chance, cases) else "wrong"
            except httpx.HTTPStatusError as error:
                # A decision on the caller's own scores needs no database.
                may_wait = error.response.status_code == 503 and b'"scores"' not in error.request.content
                outcome = "refused" if may_wait and "Retry-After" in error.response.headers else "failed"
            except httpx.HTTPError:
                outcome = "failed"
            sent.append(Sent(start, time.monotonic(), outcome))
    return sent


def call_once(client: httpx.Client, chance: random.Random, cases: list[Any]) -> bool:
    if (kind := chance.random()) < 0.02:
        made = client.post("/v1/models/side/versions", json=training()).raise_for_status()
        return client.get(made.headers["Location"]).raise_for_status().json() == made.json()
    if kind < 0.1:
        return client.get("/readyz").raise_for_status().is_success
    body, expected = chance.choice(cases)
    reply = client.post("/v1/decisions", json=body).raise_for_status().json()
    return np.allclose(probabilities(reply), expected, rtol=0, atol=1e-9)


def added_time(replica: Server, redis: RedisServer) -> Iterator[Check]:
    seeds = itertools.count(1000)

    def times() -> list[float]:
        return [seconds(lambda: decide(replica, batch(5, next(seeds)))) for _ in range(30)]

    faults = {
        "frozen": (lambda: redis.signal(signal.SIGSTOP), lambda: redis.signal(signal.SIGCONT)),
        "dead": (redis.kill, redis.start),
    }
    for name, (begin, end) in faults.items():
        wait_until(lambda: replica.client.get("/readyz").json()["status"] == "ready")
        usual = np.median(times())
        begin()
        added = 1000 * (max(times()) - usual)
        end()
        yield f"Most that a {name} Redis adds to a call, ms", added, added < 100


if __name__ == "__main__":
    main()
