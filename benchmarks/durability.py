"""Kills workers in mid-write, and fills the disk. No acknowledged version may be lost or partial."""

import os
import random
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import Check, conclude, scratch, with_own_mounts
from models.demo import demo_events
from tests.support.calls import training
from tests.support.processes import SPOTCHECK, Server

KILLS = 100
DEADLINE_SECONDS = 300
WRITES = {
    "models": training(40, algorithm="naive_bayes"),
    "policies": {"model": "demo", "events": demo_events(200), "budget_fraction": 0.1},
}
Acknowledged = list[tuple[str, Any]]


def write(client: httpx.Client, kind: str, acknowledged: Acknowledged) -> int:
    reply = client.post(f"/v1/{kind}/shared/versions", json=WRITES[kind])
    if reply.is_success:
        acknowledged.append((reply.headers["Location"], reply.json()))
    return reply.status_code


def keep_writing(url: str, kind: str, done: threading.Event, acknowledged: Acknowledged) -> None:
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        while not done.is_set():
            with suppress(httpx.TransportError):
                write(client, kind, acknowledged)


def kill_a_writer(server: Server, kind: str, chance: random.Random) -> bool:
    """Freezes the workers while a version is half written, and kills them if it still is."""
    staging, workers = server.data_dir / kind / "shared" / "staging", server.children()
    stale, deadline = stamp(staging), time.monotonic() + 1
    while stamp(staging) in (stale, None):
        if time.monotonic() > deadline:
            return False
    time.sleep(chance.random() / 1000)
    signal_all(workers, signal.SIGSTOP)
    caught = bool(workers) and staging.exists()
    signal_all(workers, signal.SIGKILL if caught else signal.SIGCONT)
    return caught


def stamp(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime_ns
    return None


def signal_all(workers: list[int], number: int) -> None:
    for pid in workers:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def audit(server: Server, acknowledged: Acknowledged, when: str) -> Iterator[Check]:
    lost = sum(server.client.get(address).json() != reply for address, reply in acknowledged)
    reused = len(acknowledged) - len({address for address, _ in acknowledged})
    listed = [
        (kind, version["version"])
        for kind in WRITES
        for stored in server.client.get(f"/v1/{kind}").json()[kind]
        if stored["name"] == "shared"
        for version in stored["versions"]
    ]
    broken = sum(not decides(server.client, kind, f"shared@{number}") for kind, number in listed)
    yield f"{when}: acknowledged versions lost", f"{lost + reused} of {len(acknowledged)}", not lost + reused
    yield (
        f"{when}: listed versions that cannot decide",
        f"{broken} of {len(listed)}",
        bool(listed) and not broken,
    )


def decides(client: httpx.Client, kind: str, ref: str) -> bool:
    body = {"events": demo_events(2)}
    if kind == "policies":
        return client.post(f"/v1/policies/{ref}/decisions", json=body).is_success
    return client.post("/v1/decisions", json=body | {"model": ref, "budget_total": 1}).is_success


def kills() -> Iterator[Check]:
    done, chance, kinds, count = threading.Event(), random.Random(0), list(WRITES), 0
    acknowledged: Acknowledged = []
    with scratch() as directory, Server(directory, workers=2, demo="on") as server:
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(keep_writing, server.url, kind, done, acknowledged) for kind in kinds * 2]
            deadline = time.monotonic() + DEADLINE_SECONDS
            try:
                while count < KILLS and time.monotonic() < deadline:
                    count += kill_a_writer(server, kinds[count % len(kinds)], chance)
            finally:
                done.set()
        for writer in writers:
            writer.result()
        yield "Kills in mid-write", count, count == KILLS
        server.stop()
        server.start()
        yield from audit(server, acknowledged, "After the kills")


def full_disk() -> Iterator[Check]:
    mount = 'mkdir "$SPOTCHECK_DATA_DIR"; mount -t tmpfs -o size=1m tmpfs "$SPOTCHECK_DATA_DIR"'
    program = with_own_mounts(mount, SPOTCHECK)
    acknowledged: Acknowledged = []
    with scratch() as directory, Server(directory, program=program, demo="on") as server:
        statuses = [write(server.client, kind, acknowledged) for _ in range(60) for kind in WRITES]
        yield "Full disk: writes refused with a 507", statuses.count(507), set(statuses) == {201, 507}
        yield from audit(server, acknowledged, "Full disk")


if __name__ == "__main__":
    conclude([*kills(), *full_disk()])
