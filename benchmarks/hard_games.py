"""Time limits, hard games, a million events and frontiers, against the release a244e1b in the same run.

Arguments choose among the tables: limits, agile, million_kdd, million_clusters, frontier. Each takes up to
three minutes. The release is unpacked from git's history, and served beside this checkout. Times are those
of whole HTTP calls, with no cache.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import orjson
import pandas as pd
from scipy.special import expit

from benchmarks import harness
from benchmarks.solving import DEFAULTS, SETTINGS, DataSet, nsl_kdd
from core.arrays import Floats
from tests.support.processes import ROOT, Server

RELEASE = "a244e1b"
MILLION = 1_000_000
PATIENT = {"time_limit": 400}


class Servers(NamedTuple):
    released: Server
    current: Server


@contextmanager
def both_servers() -> Iterator[Servers]:
    with harness.scratch() as checkout:
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
        if archive.returncode:
            print(f"Skipped: this needs a git clone that holds {RELEASE}.")
            sys.exit()
        subprocess.run(["tar", "-x", "-C", checkout], input=archive.stdout, check=True)
        with (
            harness.serving(cache_mb=0, PYTHONPATH=checkout) as released,
            harness.serving(cache_mb=0, PYTHONPATH=ROOT) as current,
        ):
            yield Servers(released, current)


def post(server: Server, body: bytes, options: dict[str, Any], path: str = "decisions") -> tuple[float, Any]:
    """The seconds of one call, and its reply."""
    options = options if "model" in options else options | {"scores": "score"}
    start = time.perf_counter()
    reply = server.client.post(f"/v1/{path}", params=options, content=body, timeout=600)
    return time.perf_counter() - start, orjson.loads(reply.raise_for_status().content)


def seconds_to_read(server: Server, body: bytes) -> float:
    """The time of a call that is refused as soon as its body is a table, for want of the field it names."""
    start = time.perf_counter()
    reply = server.client.post(
        "/v1/decisions", params=DEFAULTS | {"scores": "absent"}, content=body, timeout=600
    )
    assert reply.status_code == 422
    return time.perf_counter() - start


def gap_of(reply: Any) -> float:
    utility, bound = reply["summary"]["utility"], reply["summary"]["upper_bound"]
    return float((bound - utility) / max(abs(bound), abs(utility)))


def scored_csv(values: np.ndarray, scores: Floats) -> bytes:
    return pd.DataFrame(values).add_prefix("x").assign(score=scores.round(6)).to_csv(index=False).encode()


def dense(count: int, width: int, integers: bool = False) -> bytes:
    """Independent normal features, shifted a little in attacks, with their true probabilities as scores."""
    rng, shift = np.random.default_rng(0), 2.5 / np.sqrt(width)
    values = rng.normal(size=(count, width)) + shift * (rng.random((count, 1)) < 0.35)
    scores = expit(shift * values.sum(axis=1) - 2.5**2 / 2 + np.log(0.35 / 0.65))
    return scored_csv((10 * values).astype(int) if integers else values.round(4), scores)


def texts(count: int, words: int) -> bytes:
    rng = np.random.default_rng(0)
    messages = [" ".join(f"w{word}" for word in rng.integers(0, MILLION, words)) for _ in range(count)]
    return scored_csv(np.array(messages, object)[:, None], rng.random(count))


def clusters(count: int) -> bytes:
    """Forty counts, scattered around 500 kinds of traffic."""
    rng = np.random.default_rng(0)
    centres, risk, kind = rng.integers(0, 80, (500, 40)), rng.normal(-2, 2, 500), rng.integers(0, 500, count)
    scatter = rng.poisson(3, (count, 40))
    return scored_csv(centres[kind] + scatter, expit(risk[kind] + (scatter[:, :9].sum(axis=1) - 27) / 8))


def jittered(data: DataSet, count: int) -> bytes:
    """The events over and over, with their sizes, counts and rates moved a little so that all differ."""
    rng = np.random.default_rng(0)
    events = data.events.iloc[np.arange(count) % len(data.events)].reset_index(drop=True)
    for name in events.select_dtypes("number"):
        if data.events[name].nunique() > 50:
            moved = events[name] * rng.normal(1, 0.03, count)
            events[name] = moved.round(2 if events[name].dtype.kind == "i" else 3)
    return events.to_csv(index=False).encode()


def trained_kdd(servers: Servers) -> DataSet:
    data = nsl_kdd()
    for server in servers:
        data.train(server)
    return data


def limits(servers: Servers) -> None:
    cases: dict[str, tuple[Callable[[], bytes], int]] = {
        "200,000 × 36 numbers": (lambda: dense(200_000, 36), 10),
        "240,000 × 40 integers": (lambda: dense(240_000, 40, integers=True), 2),
        "40 texts of 3 MB": (lambda: texts(40, 380_000), 2),
        "1,000 × 19,000 integers": (lambda: dense(1000, 19_000, integers=True), 2),
    }

    def row(name: str, body: bytes, limit: int) -> list[Any]:
        (then, _), (now, reply) = (post(server, body, DEFAULTS | {"time_limit": limit}) for server in servers)
        mixed = sum(0 < decision["inspection_probability"] < 1 for decision in reply["decisions"])
        reading = seconds_to_read(servers.current, body)
        share, status = f"{(now - reading) / limit:.2f}×", reply["summary"]["status"]
        return [name, limit, then, now, reading, share, status, gap_of(reply), mixed]

    header = [
        "Events",
        "Limit",
        "Released, s",
        "Now, s",
        "Of it reading",
        "The rest, of the limit (target 1.25)",
    ]
    rows = (row(name, make(), limit) for name, (make, limit) in cases.items())
    harness.print_table([*header, "Status", "Gap", "Randomised events"], rows)


def agile(servers: Servers) -> None:
    def row(name: str, body: bytes, target: int, **model: str) -> list[Any]:
        options = SETTINGS["agile"] | PATIENT | model
        (then, old), (now, new) = (post(server, body, options) for server in servers)
        assert old["summary"]["status"] == new["summary"]["status"] == "optimal"
        assert np.isclose(old["summary"]["utility"], new["summary"]["utility"], rtol=1e-6)
        return [name, then, now, f"{then / now:.1f}×", f"{target}×"]

    data = trained_kdd(servers)
    rows = [row(f"20,000 × {width} numbers", dense(20_000, width), 5) for width in (3, 6)]
    rows.append(row("100,000 NSL-KDD", data.csv(100_000), 3, model=data.name))
    harness.print_table(["Events, *agile*", "Released, s", "Now, s", "Faster by", "Target"], rows)


def million(servers: Servers, name: str, make: Callable[[int], bytes], **model: str) -> None:
    then, _ = post(servers.released, make(MILLION // 10), DEFAULTS | PATIENT | model)
    now, reply = post(servers.current, make(MILLION), DEFAULTS | PATIENT | model | {"gap": 0.001})
    summary, memory = reply["summary"], harness.peak_memory_mb(servers.current)
    header = [name, "Status", "Gap", "Released on 100,000, s", "Now, s", "Ratio (target 10)", "Peak MB"]
    row = [summary["distinct_events"], summary["status"], gap_of(reply), then, now, now / then, memory]
    harness.print_table(header, [row])


def million_kdd(servers: Servers) -> None:
    data = trained_kdd(servers)
    million(servers, "Jittered NSL-KDD events", lambda count: jittered(data, count), model=data.name)


def frontier(servers: Servers) -> None:
    data = trained_kdd(servers)
    body, fractions = data.csv(4000), [step / 40 for step in range(1, 21)]

    def row(name: str, server: Server) -> list[Any]:
        def median(path: str, **budget: Any) -> float:
            return float(
                np.median([post(server, body, {"model": data.name} | budget, path)[0] for _ in range(5)])
            )

        single = float(np.mean([median("decisions", budget_fraction=share) for share in fractions[1::4]]))
        whole = median("frontiers", budget_fractions=fractions)
        return [name, single, whole, whole / single]

    header = ["4,000 NSL-KDD events", "One decision, s", "20 budgets, s", "In decisions (target 4)"]
    harness.print_table(header, map(row, ("Released", "Now"), servers))


TABLES: dict[str, Callable[[Servers], None]] = {
    "limits": limits,
    "agile": agile,
    "million_kdd": million_kdd,
    "million_clusters": lambda servers: million(servers, "Clustered events", clusters),
    "frontier": frontier,
}

if __name__ == "__main__":
    with both_servers() as started:
        for table in harness.arguments()[1] or TABLES:
            TABLES[table](started)
