"""A queue's calls beside a decision on the same events, when it is new and when it has a long history.

Give `postgresql` as an argument to measure that database in place of SQLite.
"""

import gzip
import http.client
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from benchmarks import harness, overhead
from core.settings import Settings
from decisions.queues.options import DAY, HOUR
from decisions.stores import Stores
from storage.queues import tables
from tests.support.postgres import PostgresServer
from tests.support.processes import Server

EVENTS, OPEN_CASES, CLOSED_CASES, DAYS = 100_000, 10_000, 1_000_000, 90
_fresh = itertools.count()


def eve_log(events: int, cases: int, seed: int) -> bytes:
    """Suricata's alerts, of which a few cases take most. No two seeds share a case."""
    rng = np.random.default_rng(seed)
    of_event = np.concatenate([np.arange(cases), (rng.pareto(0.6, events - cases) % cases).astype(int)])
    signatures, targets = (
        (rng.pareto(0.8, cases) % 300).astype(int).tolist(),
        rng.integers(40, size=cases).tolist(),
    )

    def event(n: int, case: int) -> dict[str, Any]:
        signature = signatures[case]
        return {
            "timestamp": f"2027-03-01T10:{n // 60 % 60:02}:{n % 60:02}.{n:06}+0000",
            "flow_id": 10**14 + n,
            "event_type": "alert",
            "src_ip": f"{10 + seed % 200}.{case >> 16}.{case >> 8 & 255}.{case & 255}",
            "src_port": 1024 + n % 60000,
            "dest_ip": f"192.0.2.{targets[case]}",
            "dest_port": (22, 80, 443)[signature % 3],
            "proto": "TCP",
            "alert": {
                "action": "allowed",
                "signature_id": 2_000_000 + signature,
                "signature": f"Made-up rule number {signature}",
                "category": f"Category {signature % 12}",
                "severity": 1 if signature % 50 == 49 else 2 + signature % 2,
            },
            "flow": {"pkts_toserver": n % 17, "bytes_toserver": n % 1499},
        }

    return b"".join(
        orjson.dumps(event(*each)) + b"\n" for each in enumerate(rng.permutation(of_event).tolist())
    )


def add_history(stores: Stores, name: str) -> None:
    """Writes the rows of a million closed cases, a tenth of them reviewed, as copies of one real case."""
    with stores.queues.locked(name) as rows:
        model, queue, now = rows.cases([1])[1], rows.queue, time.time()
        for start in range(0, CLOSED_CASES, 50_000):
            copies, seen, weights = [], [], []
            for n in range(start, start + 50_000):
                when = now - DAYS * DAY * (1 - n / CLOSED_CASES) + HOUR
                key, is_reviewed = n * 7_046_029_254_386_353_131 % 2**63, n % 10 == 0
                times = dict.fromkeys(("first_seen", "last_seen", "ended"), when)
                review = dict.fromkeys(("handed_out", "judged"), when if is_reviewed else None)
                verdict = ("benign" if n % 500 else "malicious") if is_reviewed else None
                own = {
                    "number": queue["last_case"] + 1 + n,
                    "key_hash": key,
                    "kind_hash": n % 301,
                    "verdict": verdict,
                }
                state = {"state": "closed" if is_reviewed else "expired", "deadline": None, "open_key": None}
                copies.append(model | times | review | own | state)
                seen.append({"hash": key, "hours": 1, "last_hour": int(when // HOUR), "count": 1, "peak": 0})
                lesson = {"evidence": -0.1, "precision": 0.1, "malicious": 0, "benign": 1, "updated": when}
                weights += [lesson | {"hash": key}] * is_reviewed
            rows.add_cases(copies)
            rows.sightings.put(seen)
            rows.weights.put(weights)
        hours = range(int(now // HOUR) - 24 * DAYS, int(now // HOUR))
        figures = [
            "events",
            "cases",
            "expired",
            "reviews:policy",
            "reviews:audit",
            "waited_seconds",
            "missed",
        ]
        figures += [f"{a}:{b}" for a in ("verdicts", "reviewed") for b in ("benign", "malicious")]
        figures += ["sampled_from", "sampled_from_weight", "audits", "audit_weight", "answered_audits"]
        figures += ["answered_weight", *(f"waits:{band}" for band in range(8))]
        rows.add_to_totals({(hour, figure, ""): 5 for hour in hours for figure in figures})
        kinds = itertools.product(hours[::24], ("reviews", "benign"), map(str, range(100)))
        rows.add_to_totals(dict.fromkeys(kinds, 5))
        queue |= {"last_case": queue["last_case"] + CLOSED_CASES, "started": now - DAYS * DAY}
    with stores.database.write() as connection:
        if not stores.database.is_sqlite:  # Autovacuum would have done so in those 90 days.
            connection.execute(sa.text(f"ANALYZE {tables.cases.name}"))


class Caller:
    def __init__(self, server: Any) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def seconds(self, method: str, path: str, body: bytes = b"") -> float:
        start = time.perf_counter()
        self._connection.request(method, path, body)
        reply = self._connection.getresponse()
        content = reply.read()
        assert reply.status < 300, content
        return time.perf_counter() - start

    def decision(self, options: str, events: bytes, budget: int = 20) -> float:
        path = f"/v1/decisions?{options}&only=inspected&budget_total={budget + next(_fresh) * 1e-9}"
        return self.seconds("POST", path, events)

    def new_queue(self, options: str) -> str:
        self.seconds("PUT", (path := f"/v1/queues/q{next(_fresh)}") + f"?{options}")
        return path


def medians(rounds: int, *calls: Callable[[], float]) -> list[float]:
    """In milliseconds. The calls take turns, so that a busy moment slows all alike."""
    times = [[call() for call in calls] for _ in range(rounds)]
    return [1000 * statistics.median(column) for column in zip(*times, strict=True)]


def adding(ours: Caller) -> Iterator[list[Any]]:
    ait = gzip.decompress((harness.data_folder() / "ait-alerts-santos.csv.gz").read_bytes())
    logs = {
        "AIT's alerts": (
            b"".join(ait.splitlines(True)[: EVENTS + 1]),
            "preset=triage&group_by=short,host&scores=0.1",
        )
    }
    logs |= {
        f"eve.json, {n:,} cases": (eve_log(EVENTS, n, 0), "preset=suricata") for n in (500, 5000, 50_000)
    }
    for name, (log, options) in logs.items():
        decision, added = medians(
            3,
            lambda log=log, options=options: ours.decision(options, log),
            lambda log=log, options=options: ours.seconds("POST", f"{ours.new_queue(options)}/events", log),
        )
        yield [f"Adding {EVENTS:,} events: {name}", added, decision, added / decision]


def daily_calls(ours: Caller, bare: Caller, stores: Stores) -> Iterator[list[Any]]:
    """Each call on a new queue and on one with a history, in turns."""
    new, old = queues = [ours.new_queue("preset=suricata") for _ in range(2)]
    ours.seconds("POST", f"{old}/events", eve_log(1, 1, 1))
    add_history(stores, old.rpartition("/")[2])
    backlog = eve_log(OPEN_CASES, OPEN_CASES, 2)
    for queue in queues:
        ours.seconds("POST", f"{queue}/events", backlog)

    def compare(
        name: str, rounds: int, baseline: Callable[[], float], call: Callable[[str], float]
    ) -> list[Any]:
        other, fresh, aged = medians(rounds, baseline, lambda: call(new), lambda: call(old))
        return [name, fresh, other, fresh / other, aged, aged / fresh]

    def review(queue: str, count: int = 1) -> float:
        return ours.seconds("POST", f"{queue}/reviews?count={count}")

    for count in (1, 20):
        yield compare(
            f"{count} of {OPEN_CASES:,} open cases to review, beside a decision",
            7,
            lambda count=count: ours.decision("preset=suricata", backlog, count),
            lambda queue, count=count: review(queue, count),
        )
    yield compare(
        "The report, beside a review",
        7,
        lambda: review(old),
        lambda queue: ours.seconds("GET", f"{queue}/report"),
    )
    yield compare(
        "A page of open cases, beside a review",
        7,
        lambda: review(old),
        lambda queue: ours.seconds("GET", f"{queue}/cases?state=open"),
    )
    row = orjson.dumps({"events": overhead.sample(overhead.spambase()[1], 1)})
    singles = {queue: iter(eve_log(300, 100, 3).splitlines()) for queue in queues}
    yield compare(
        "One event, beside the bare scoring endpoint",
        300,
        lambda: bare.seconds("POST", "/v1/decisions", row),
        lambda queue: ours.seconds("POST", f"{queue}/events", next(singles[queue])),
    )
    log = eve_log(EVENTS, 5000, 4)
    yield compare(
        f"Adding {EVENTS:,} events, beside a decision",
        3,
        lambda: ours.decision("preset=suricata", log),
        lambda queue: ours.seconds("POST", f"{queue}/events", log),
    )


def main() -> None:
    with ExitStack() as stack:
        directory, url = stack.enter_context(harness.scratch()), {}
        if "postgresql" in sys.argv:
            url = {"database_url": stack.enter_context(PostgresServer()).new_database()}
        server = stack.enter_context(Server(directory, **url))
        ours, bare = Caller(server), Caller(stack.enter_context(overhead.both_servers())[1])
        harness.print_table(["Call", "ms", "A decision's ms", "Ratio"], adding(ours))
        header = ["Call", "ms", "Baseline's ms", "Ratio", "ms with history", "History ÷ new"]
        harness.print_table(
            header, daily_calls(ours, bare, Stores(Settings(data_dir=server.data_dir, **url)))
        )


if __name__ == "__main__":
    main()
