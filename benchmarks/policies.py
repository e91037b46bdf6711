"""What a decision by a standing policy costs, against a bare endpoint that only scores the same events.

The reference batch has 10,000 events of Spambase's 57 features, and the events sent are not in it.
"""

import http.client
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from benchmarks import harness, overhead
from tests.support.processes import Listener

REFERENCE_EVENTS = 10_000
ROUNDS = {1: 500, 10: 200, 1000: 20}
POLICIES: dict[str, dict[str, Any]] = {
    "default": {"budget_fraction": 0.1},
    "agile": {"budget_fraction": 0.3, "attack_value": 10, "adaptive_share": 1},
    "limited": {"budget_fraction": 0.1, "limit": {"count": 100, "per_seconds": 1}},
}


def varied(values: np.ndarray, count: int, rng: np.random.Generator) -> list[list[float]]:
    """Spambase is too small, so each event is a real one with a third of its features from a neighbour."""
    rows = rng.integers(len(values) - 1, size=count)
    mixed = np.where(rng.random((count, values.shape[1])) < 1 / 3, values[rows + 1], values[rows])
    return overhead.as_written(mixed)


def compare(ours: Listener, bare: Listener) -> Iterator[list[Any]]:
    names, values, _ = overhead.spambase()
    rng = np.random.default_rng(0)
    reference = {"model": "spam", "columns": names, "events": varied(values, REFERENCE_EVENTS, rng)}
    for name, options in POLICIES.items():
        fitted = ours.client.post(f"/v1/policies/{name}/versions", json=reference | options)
        fitted.raise_for_status()
        to_ours, to_bare = (http.client.HTTPConnection("127.0.0.1", server.port) for server in (ours, bare))
        cells = []
        for count, rounds in ROUNDS.items():
            times = []
            for _ in range(rounds):
                events = [dict(zip(names, row, strict=True)) for row in varied(values, count, rng)]
                body = orjson.dumps({"events": events})
                calls = (to_bare, "/v1/decisions"), (to_ours, f"/v1/policies/{name}/decisions")
                times.append([overhead.post(connection, path, body).seconds for connection, path in calls])
            baseline, whole = map(statistics.median, zip(*times, strict=True))
            cells.append(f"{whole / baseline:.2f}× of {baseline * 1000:.2f} ms")
        yield [name, fitted.elapsed.total_seconds(), fitted.json()["summary"]["events_kept"], *cells]


def main() -> None:
    with overhead.both_servers() as (ours, bare):
        header = ["Policy", "Fit, s", "Events kept", *(f"{count:,} at a time" for count in ROUNDS)]
        harness.print_table(header, compare(ours, bare))


if __name__ == "__main__":
    main()
