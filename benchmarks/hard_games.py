"""Whole HTTP calls, with no cache, on families of events that are drawn afresh at every run.

Arguments choose among the tables: growth and held_out take two minutes together, largest about twelve,
million about five and limits one. The variable DRAWS sets the number of draws, which is five by default.
"""

import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
import pandas as pd

from benchmarks import families, harness
from benchmarks.families import Family
from benchmarks.solving import DEFAULTS, SETTINGS
from tests.support.processes import Server

MILLION = 1_000_000
DRAWS = int(os.environ.get("DRAWS", 5))
OPTIONS = {"defaults": DEFAULTS, "agile": SETTINGS["agile"]}
PATIENT = {"time_limit": 400}


def post(server: Server, body: bytes, options: dict[str, Any]) -> tuple[float, Any]:
    """The seconds of one call, and its reply."""
    start = time.perf_counter()
    reply = server.client.post(
        "/v1/decisions", params=options | {"scores": "score"}, content=body, timeout=600
    )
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


def median_and_worst(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.3g} ({max(values):.3g})"


def growth(server: Server, chosen: list[Family], sizes: tuple[int, int], **options: Any) -> None:
    """The target is eight times the time for four times the events, or twelve for ten at a gap."""
    seeds, settings = families.fresh_seeds(DRAWS), {"defaults": DEFAULTS} if options else OPTIONS

    def seconds(family: Family, seed: int, size: int) -> Iterator[float]:
        body = families.draw(family, seed, size)
        for setting in settings.values():
            taken, reply = post(server, body, setting | PATIENT | options)
            assert reply["summary"]["status"] != "time_limit", (family.__name__, seed, size, setting)
            yield taken

    def rows() -> Iterator[list[Any]]:
        for family in chosen:
            times = np.array([[list(seconds(family, seed, size)) for seed in seeds] for size in sizes])
            for name, (fewer, more) in zip(settings, times.transpose(2, 0, 1), strict=True):
                yield [family.__name__, name, *map(median_and_worst, (fewer, more, more / fewer))]

    header = ["Family", "Options", *(f"{size:,} events, s" for size in sizes), "Ratio"]
    print(f"Each cell is the median of {DRAWS} draws, and then the worst.\n")
    harness.print_table(header, rows())
    print(f"The worker's peak memory is {harness.peak_memory_mb(server):,.0f} MB.\n")


def limits(server: Server) -> None:
    rng = np.random.default_rng(families.fresh_seeds(1)[0])

    def integers(count: int, width: int) -> pd.DataFrame:
        events = families.numbers(rng, count, width)
        return (10 * events).astype(int).assign(score=events["score"])

    def texts(count: int, words: int) -> pd.DataFrame:
        messages = [" ".join(f"w{word}" for word in rng.integers(0, MILLION, words)) for _ in range(count)]
        return pd.DataFrame({"message": messages, "score": rng.random(count)})

    cases: dict[str, tuple[Callable[[], pd.DataFrame], int]] = {
        "200,000 × 36 numbers": (lambda: families.numbers(rng, 200_000, 36), 10),
        "240,000 × 40 integers": (lambda: integers(240_000, 40), 2),
        "40 texts of 3 MB": (lambda: texts(40, 380_000), 2),
        "1,000 × 19,000 integers": (lambda: integers(1000, 19_000), 2),
    }

    def row(name: str, body: bytes, limit: int) -> list[Any]:
        seconds, reply = post(server, body, DEFAULTS | {"time_limit": limit})
        mixed = sum(0 < decision["inspection_probability"] < 1 for decision in reply["decisions"])
        reading = seconds_to_read(server, body)
        share, status = f"{(seconds - reading) / limit:.2f}×", reply["summary"]["status"]
        return [name, limit, seconds, reading, share, status, gap_of(reply), mixed]

    header = ["Events", "Limit", "Seconds", "Of it reading", "The rest, of the limit (target 1.25)"]
    rows = (row(name, families.as_csv(make()), limit) for name, (make, limit) in cases.items())
    harness.print_table([*header, "Status", "Gap", "Randomised events"], rows)


TABLES: dict[str, Callable[[Server], None]] = {
    "growth": lambda server: growth(server, families.TUNED_ON, (10_000, 40_000)),
    "held_out": lambda server: growth(server, families.HELD_OUT, (10_000, 40_000)),
    "largest": lambda server: growth(server, families.TUNED_ON + families.HELD_OUT, (40_000, 160_000)),
    "million": lambda server: growth(server, [families.clumps], (MILLION // 10, MILLION), gap=0.001),
    "limits": limits,
}

if __name__ == "__main__":
    harness.data_folder()
    for table in harness.arguments()[1] or TABLES:
        with harness.serving(cache_mb=0) as started:
            TABLES[table](started)
