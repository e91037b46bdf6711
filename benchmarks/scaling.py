"""Solves per second by numbers of workers and callers. It needs two cores that nothing else is using."""

import http.client
import itertools
import os
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from benchmarks.harness import arguments, print_table, serving
from tests.support.calls import batch
from tests.support.processes import SPOTCHECK, Server

CLIENTS = 4
SECONDS = 1.5
ROUNDS = 5
BATCHES = 64  # more than the callers, since a batch that two send at once is solved once for both
SIZES = (100, 1000, 4000)


def keep_solving(port: int, bodies: Iterator[bytes], deadline: float) -> int:
    """A bare client, so as to leave the cores to the server. It connects for each call, as curl would."""
    for done, body in enumerate(bodies):
        if time.monotonic() > deadline:
            return done
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("POST", "/v1/decisions", body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        reply.read()
        connection.close()
    return 0


@cache
def batches(size: int) -> list[bytes]:
    return [orjson.dumps(batch(size, seed, features=20)) for seed in range(BATCHES)]


def processor_seconds(server: Server) -> float:
    """What the server's workers have used, in user and system time. It reads /proc, and so needs Linux."""
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in server.children())
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def run(server: Server, size: int, clients: int) -> tuple[float, float]:
    """Solves a second, and the workers' seconds for each. However many call, they send the same batches."""
    bodies, used, start = itertools.cycle(batches(size)), processor_seconds(server), time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        solved = sum(pool.map(lambda _: keep_solving(server.port, bodies, start + SECONDS), range(clients)))
    return solved / (time.monotonic() - start), (processor_seconds(server) - used) / solved


def rates(workers: int, cores: int) -> list[float]:
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with serving(workers=workers, cache_mb=0, program=["taskset", "--cpu-list", chosen, SPOTCHECK]) as server:
        return [statistics.median(run(server, size, CLIENTS)[0] for _ in range(ROUNDS)) for size in SIZES]


def callers() -> None:
    """More callers must never mean less work. The counts take turns, so a busy moment slows all alike."""
    counts = (1, 2, 8, 32)

    def row(size: int) -> Iterator[Any]:
        yield size
        for runs in zip(*([run(server, size, n) for n in counts] for _ in range(ROUNDS)), strict=True):
            rate, seconds = map(statistics.median, zip(*runs, strict=True))
            yield f"{rate:,.0f} ({seconds * 1000:.1f} ms of the worker)"

    with serving(workers=1, cache_mb=0) as server:
        header = ["Events × 20, 1 worker", *(f"{count} calling" for count in counts)]
        print_table(header, ([*row(size)] for size in SIZES))


def workers() -> None:
    """One worker's threads can use a second core too, so it is timed both with and without one."""
    columns = rates(workers=1, cores=1), rates(workers=1, cores=2), rates(workers=2, cores=2)
    print_table(
        ["Events × 20", "1 worker, 1 core", "1 worker, 2 cores", "2 workers, 2 cores", "× first", "× second"],
        [(size, a, b, c, c / a, c / b) for size, a, b, c in zip(SIZES, *columns, strict=True)],
    )


if __name__ == "__main__":
    for name in arguments()[1] or ("callers", "workers"):
        {"callers": callers, "workers": workers}[name]()
