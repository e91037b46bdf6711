"""What a decision costs besides its solve, against a bare endpoint that only scores the same events.

Both run under the same gunicorn settings, with logistic regression on Spambase's 57 features.
"""

import csv
import http.client
import itertools
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from benchmarks import harness
from benchmarks.databases import chosen_database
from tests.support.processes import ROOT, Listener, free_port, spotcheck_env

ROUNDS = {1: 200, 10: 200, 100: 100, 1000: 30, 10_000: 9}
DISTINCT = 10_000
_fresh = itertools.count()


@dataclass(frozen=True)
class Timing:
    seconds: float
    solve: float


def spambase() -> tuple[list[str], np.ndarray, np.ndarray]:
    with (harness.data_folder() / "spambase.csv").open() as file:
        header, *rows = csv.reader(file)
    values = np.array(rows, float)
    return header[:-1], values[:, :-1], values[:, -1]


def serve_baseline(port: int, run_dir: Path) -> None:
    import gc

    import flask
    from sklearn.linear_model import LogisticRegression

    from api.server.gunicorn import Server
    from core.settings import Settings
    from decisions.stores import Stores

    names, values, labels = spambase()
    model = LogisticRegression(solver="liblinear").fit(values, labels)
    pick = itemgetter(*names)
    app: Any = flask.Flask("baseline")

    @app.post("/v1/decisions")
    def score() -> flask.Response:
        events = orjson.loads(flask.request.get_data())["events"]
        rows = events if isinstance(events[0], list) else list(map(pick, events))
        scores = model.predict_proba(np.array(rows, float))[:, 1]
        return flask.Response(orjson.dumps({"scores": scores.tolist()}), mimetype="application/json")

    gc.freeze()
    Server(app, Stores(Settings(workers=1, data_dir=run_dir / "data")), f"127.0.0.1:{port}", run_dir).run()


@contextmanager
def both_servers() -> Iterator[tuple[Listener, Listener]]:
    """Spotcheck with the model `spam`, and the bare endpoint."""
    with (
        chosen_database() as database,
        harness.serving(**database.settings) as ours,
        harness.scratch() as directory,
    ):
        data = (harness.data_folder() / "spambase.csv").read_bytes()
        ours.client.post("/v1/models/spam/versions?label=spam&malicious=1", content=data).raise_for_status()
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.overhead", "baseline", port]
        command += ["--data", harness.data_folder().absolute()]
        with Listener(command, directory / "baseline.log", port, spotcheck_env(PYTHONPATH=ROOT)) as bare:
            yield ours, bare


def post(
    connection: http.client.HTTPConnection, path: str, body: bytes, *, cached: bool | None = None
) -> Timing:
    """Uses http.client because a heavier client would add the same to both sides, and flatter the ratio."""
    start = time.perf_counter()
    media_type = "application/json" if body.startswith(b"{") else "text/csv"
    connection.request("POST", path, body, {"Content-Type": media_type})
    reply = connection.getresponse()
    content = reply.read()
    seconds = time.perf_counter() - start
    assert reply.status == 200, content
    assert cached is None or (b'"cached":true' in content[-2000:]) == cached
    return Timing(seconds, float(reply.getheader("Server-Timing", "=0").split("=")[1]) / 1000)


def new_path() -> str:
    """A budget that no call has had: a miss, which pays for filling the cache too."""
    return f"/v1/decisions?model=spam&budget_fraction={0.1 + next(_fresh) * 1e-9}"


def sample(values: np.ndarray, count: int) -> list[list[float]]:
    """Rows in random order. Past the end of the data they return with their last value changed."""
    order = np.random.default_rng(count).permutation(len(values))
    laps, places = np.divmod(np.arange(count), len(values))
    rows = values[order[places]]
    rows[:, -1] += laps
    return as_written(rows)


def as_written(rows: np.ndarray) -> list[list[float]]:
    """Whole numbers lose their decimal point, as in the file."""
    return [[int(value) if value.is_integer() else value for value in row] for row in rows.tolist()]


def compare(ours: Listener, bare: Listener, names: list[str], values: np.ndarray) -> Iterator[list[Any]]:
    to_ours, to_bare = (http.client.HTTPConnection("127.0.0.1", server.port) for server in (ours, bare))
    for (count, rounds), shape in itertools.product(ROUNDS.items(), ("objects", "rows")):
        rows = sample(values, count)
        body = orjson.dumps(
            {"events": rows if shape == "rows" else [dict(zip(names, r, strict=True)) for r in rows]}
        )
        times = []
        for _ in range(1 + rounds):
            path = new_path()
            scoring = post(to_bare, path, body)
            miss = post(to_ours, path, body, cached=False)
            hit = post(to_ours, path, body, cached=True)
            times.append((scoring.seconds, miss.seconds, miss.seconds - miss.solve, hit.seconds))
        baseline, *others = map(statistics.median, zip(*times[1:], strict=True))
        yield [count, shape, baseline * 1000, *(f"{seconds / baseline:.2f}×" for seconds in others)]


def grow(ours: Listener, names: list[str], values: np.ndarray) -> Iterator[list[Any]]:
    lines = [orjson.dumps(row)[1:-1] + b"\n" for row in sample(values, DISTINCT)]
    connection = http.client.HTTPConnection("127.0.0.1", ours.port)
    idle = harness.memory_mb(ours)
    for count in (125_000, 250_000, 500_000, 1_000_000):
        picks = np.random.default_rng(0).integers(DISTINCT, size=count).tolist()
        body = ",".join(names).encode() + b"\n" + b"".join(map(lines.__getitem__, picks))
        timing = post(connection, new_path(), body, cached=False)
        memory = harness.peak_memory_mb(ours) - idle
        yield [
            count,
            len(body) / 2**20,
            timing.seconds,
            timing.solve,
            timing.seconds / count * 1e6,
            memory,
            memory * 2**20 / count,
        ]


def main() -> None:
    names, values, _ = spambase()
    with both_servers() as (ours, bare):
        header = ["Events", "Sent as", "Bare endpoint, ms", "Whole call", "Without the solve", "Cache hit"]
        harness.print_table(header, compare(ours, bare, names, values))
        header = [
            f"Events, {DISTINCT:,} distinct",
            "CSV, MB",
            "Seconds",
            "Of which solving",
            "µs an event",
            "Peak MB",
            "Bytes an event",
        ]
        harness.print_table(header, grow(ours, names, values))


if __name__ == "__main__":
    if sys.argv[1:2] == ["baseline"]:
        serve_baseline(int(sys.argv[2]), Path.cwd())
    else:
        main()
