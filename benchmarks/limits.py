"""How fast oversized input is refused under a 1 GB memory cap, and whether memory stays flat under load.

Also whether replicas that race for a policy's limit get exactly its count.
"""

import gzip
import itertools
import resource
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import families
from benchmarks.databases import ChosenDatabase, chosen_database
from benchmarks.harness import Check, conclude, memory_mb, peak_memory_mb, scratch, serving
from models.demo import demo_events
from tests.support.calls import batch
from tests.support.policies import Stored, alerts, queue
from tests.support.processes import Server

MEGABYTE = 2**20
CAP_BYTES = 10**9
REQUESTS = 20_000


def oversized() -> Iterator[tuple[str, bytes, list[str]]]:
    rows = b"0.5,123\n" * (MEGABYTE // 8)
    yield "300 MiB body", b"risk,x\n" + rows * 300, []
    yield "300 MiB body, chunked", b"risk,x\n" + rows * 300, ["--header", "Transfer-Encoding: chunked"]
    yield "gzip that unpacks to 10 GiB", gzip.compress(b"risk,x\n") + gzip.compress(rows * 64) * 160, []
    yield "Arrays nested a million deep", b"[" * 10**6 + b"]" * 10**6, []
    yield "Objects nested a million deep", b'{"events":[' + b'{"a":' * 10**6 + b"1" + b"}" * 10**6 + b"]}", []
    yield "NDJSON nested 100,000 deep", (b'{"a":' * 10**5 + b"1" + b"}" * 10**5 + b"\n") * 2, []


def send(url: str, file: Path, options: list[str]) -> tuple[str, float]:
    """With curl, which reads an early answer while it is still sending."""
    command = [
        "curl",
        "--silent",
        "--noproxy",
        "*",
        "--request",
        "POST",
        "--upload-file",
        str(file),
        *options,
    ]
    command += ["--output", "/dev/null", "--write-out", "%{http_code} %{time_total}", url]
    status, elapsed = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.split()
    return status, float(elapsed)


def refusals(database: ChosenDatabase) -> Iterator[Check]:
    with serving(**database.settings) as server, scratch() as directory:
        (worker,) = server.children()
        resource.prlimit(worker, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
        for name, body, options in oversized():
            (directory / "body").write_bytes(body)
            url = f"{server.url}/v1/decisions?scores=risk&budget_total=1"
            status, elapsed = send(url, directory / "body", options)
            yield name, f"{status} in {elapsed:.2f} s", status == "413" and elapsed < 1
        healthy = server.client.post("/v1/decisions", json=batch()).is_success and server.children() == [
            worker
        ]
        peak = peak_memory_mb(server)
        yield "Peak MB of the worker, which still decides", peak, healthy and peak * MEGABYTE < CAP_BYTES


def mixed_calls() -> Iterator[tuple[str, dict[str, Any]]]:
    for seed in itertools.count():
        yield "/v1/decisions", batch(10, seed)
        yield "/v1/decisions", {"model": "demo", "events": demo_events(3, seed), "budget_total": 1}
        yield "/v1/decisions", batch(3, 0, best_response=True)
        yield "/v1/decisions", batch(1, seed, scores=f"absent-{seed}")
        yield f"/unknown/{seed}", {}


def steadiness(database: ChosenDatabase) -> Iterator[Check]:
    """The cache is small, so that it has filled before the first reading."""
    with serving(demo="on", cache_mb=1, **database.settings) as server:
        calls, readings = mixed_calls(), []
        for count in (3000, REQUESTS):
            for path, body in itertools.islice(calls, count):
                assert server.client.post(path, json=body).status_code < 500
            readings.append(memory_mb(server))
            database.crash()
            database.start()
    before, after = readings
    yield f"MB before and after {REQUESTS:,} requests", f"{before:.1f}, {after:.1f}", after < before * 1.02


def large_calls(database: ChosenDatabase) -> Iterator[Check]:
    """Calls that make few objects, but large ones, and so never prompt Python's own collector."""
    events = families.numbers(np.random.default_rng(families.fresh_seeds(1)[0]), 50_000, 12)
    body = families.as_csv(events.assign(kind=np.resize(["mail", "web"], len(events))))
    for name, budget, status, count in (("solved", 0.1, 200, 15), ("refused", 7, 422, 100)):
        with serving(cache_mb=0, **database.settings) as server:
            options, readings = {"scores": "score", "budget_fraction": budget, "gap": 0.001}, []
            for _ in range(2 * count):
                assert server.client.post("/v1/decisions", params=options, content=body).status_code == status
                readings.append(peak_memory_mb(server))
        before, after = readings[count], readings[-1]
        label = f"Peak MB before and after {count} more large calls that are {name}"
        yield label, f"{before:.0f}, {after:.0f}", after < before * 1.2


def race(database: ChosenDatabase) -> Iterator[Check]:
    """Eight clients on two replicas with separate data directories, ten times over."""
    limit = {"count": 20, "per_seconds": 86400, "burst": 1}
    with (
        scratch() as directory,
        Server(directory / "one", workers=2, **database.shared_by(directory)) as one,
        Server(directory / "other", workers=2, **database.shared_by(directory)) as other,
        ThreadPoolExecutor(8) as pool,
    ):
        granted = set()
        for number in range(10):
            policy = Stored.fit(one.client, f"race{number}", **queue(limit=limit))
            calls = [
                pool.submit(policy.on(replica).inspected, alerts(1, 0.99)) for replica in (one, other) * 32
            ]
            granted.add(sum(call.result() for call in calls))
    yield "Inspections granted in races for a limit of 20", sorted(granted), granted == {20}


if __name__ == "__main__":
    checks: list[Check] = []
    for experiment in (refusals, steadiness, large_calls, race):
        with chosen_database() as chosen:
            checks += experiment(chosen)
    conclude(checks)
