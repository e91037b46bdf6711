"""A queue's calls over HTTP, each beside a baseline, on alerts from a new seed.

python -m benchmarks.queue_speed [postgresql] [single adding reviews neighbour history]
"""

import http.client
import itertools
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import orjson

from benchmarks import harness
from core.settings import Settings
from decisions.queues.entities import entity_rows
from decisions.queues.options import DAY, HOUR
from decisions.queues.severity import LEVELS
from decisions.stores import Stores
from storage.queues.records import Action, Change, Frequency, State, Total, Weight
from tests.support.postgres import PostgresServer
from tests.support.processes import Server

EVENTS, OPEN_CASES, CLOSED_CASES, DAYS = 100_000, 10_000, 1_000_000, 90
_fresh = itertools.count()


def eve_log(events: int, cases: int, seed: int) -> bytes:
    """Suricata's alerts, of which a few cases take most. Neighbouring seeds share no case."""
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


def add_history(stores: Stores, name: str, count: int) -> None:
    """Writes closed cases, a tenth of them reviewed, with their histories, as copies of the queue's first."""
    with stores.queues.locked(name) as rows:
        state, now = rows.state, time.time()
        model, content = (
            rows.cases.get([1])[1]._replace(open_key=None, waiting_since=None),
            rows.contents.get([1])[1],
        )
        for start in range(0, count, 50_000):
            cases, contents, changes = [], [], []
            for n in range(start, min(start + 50_000, count)):
                when, number = now - DAYS * DAY * (1 - n / count) + HOUR, state.last_case + 1 + n
                hashes = {"key_hash": n * 7_046_029_254_386_353_131 % 2**63, "kind_hash": n % 301}
                case = model._replace(number=number, first_seen=when, last_seen=when, ended=when, **hashes)
                if n % 10:
                    case = case._replace(state=State.EXPIRED, expired=when)
                else:
                    verdict = "benign" if n % 500 else "malicious"
                    case = case._replace(state=State.CLOSED, handed_out=when, judged=when, verdict=verdict)
                cases.append(case)
                contents.append(content._replace(number=number, entities=[f"192.0.2.{n % 40}", f"source{n}"]))
                for action in Action.OPENED, Action.EXPIRED if n % 10 else Action.JUDGED:
                    state.last_change += 1
                    changes.append(Change(state.last_change, number, when, "ann", action))
                rows.cases.stage(None, case)
            rows.cases.flush()
            rows.contents.write("insert", contents)
            rows.changes.write("insert", changes)
            rows.entities.write("insert", entity_rows((x.number, x.entities) for x in contents))
            rows.frequencies.write(
                "replace", (Frequency(x.key_hash, 1, int(x.ended // HOUR), None, 1, 0) for x in cases)
            )
            rows.weights.write(
                "replace", (Weight(x.key_hash, -0.1, 0.1, 0, 1, x.ended) for x in cases if x.verdict)
            )
        hours = range(int(now // HOUR) - 24 * DAYS, int(now // HOUR))
        figures = ["events", "cases", "expired", "missed", "reviews:policy", "verdicts:benign", "audits"]
        figures += [f"waits:{band}" for band in range(8)]
        figures += [f"{level}:{name}" for level in LEVELS for name in ("cases", "expired", "reviews")]
        rows.totals.write("add", (Total(hour, figure, "", 5) for hour in hours for figure in figures))
        of_kinds = itertools.product(hours, ("reviews", "benign"), map(str, range(10)))
        rows.totals.write("add", (Total(*key, 5) for key in of_kinds))
        state.last_case, state.started = state.last_case + count, now - DAYS * DAY
    if not stores.database.is_sqlite:
        with stores.database.write() as connection:  # Autovacuum would have done so in those 90 days.
            connection.exec_driver_sql("ANALYZE")


class Caller:
    def __init__(self, server: Any) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", server.port)
        self._last_used, self.reply = 0.0, b""

    def seconds(self, method: str, path: str, body: bytes = b"") -> float:
        if time.perf_counter() - self._last_used > 1:  # The server may have closed it.
            self._connection.close()
        start = time.perf_counter()
        self._connection.request(method, path, body)
        reply = self._connection.getresponse()
        self.reply = reply.read()
        assert reply.status < 300, self.reply
        self._last_used = time.perf_counter()
        return self._last_used - start

    def decision(self, options: str, events: bytes, budget: int = 20) -> float:
        path = f"/v1/decisions?{options}&only=inspected&budget_total={budget + next(_fresh) * 1e-9}"
        return self.seconds("POST", path, events)

    def new_queue(self, options: str) -> str:
        self.seconds("PUT", (path := f"/v1/queues/q{next(_fresh)}") + f"?{options}")
        return path


def in_turns(rounds: int, *calls: Callable[[], float]) -> np.ndarray:
    """Milliseconds, by round and call. The calls take turns, so that a busy moment slows all alike."""
    return 1000 * np.array([[call() for call in calls] for _ in range(rounds)])


def row(name: str, times: np.ndarray) -> list[Any]:
    """For the times of a call and of its baseline."""
    ratios = times[:, 0] / times[:, 1]
    return [name, *np.median(times, axis=0).tolist(), float(np.median(ratios)), float(ratios.max())]


def adding(ours: Caller, seeds: Iterator[int]) -> Iterator[list[Any]]:
    def times(cases: int) -> list[float]:
        log = eve_log(EVENTS, cases, next(seeds))
        return [ours.seconds("POST", f"{ours.new_queue('')}/events", log), ours.decision("preset=auto", log)]

    for cases in 500, 5000, 50_000:
        name = f"Adding {EVENTS:,} alerts of {cases:,} cases, beside a decision"
        yield row(name, 1000 * np.array([times(cases) for _ in range(3)]))


def single_events(server: Server, seeds: Iterator[int]) -> Iterator[list[Any]]:
    def each_takes(callers: int) -> float:
        queue, events = Caller(server).new_queue(""), eve_log(800, 200, next(seeds)).splitlines()

        def send(start: int) -> None:
            caller = Caller(server)
            for event in events[start::callers]:
                caller.seconds("POST", f"{queue}/events", event)

        with ThreadPoolExecutor(callers) as pool:
            return harness.seconds(lambda: list(pool.map(send, range(callers)))) / len(events)

    for callers in 8, 32:
        times = in_turns(3, partial(each_takes, callers), partial(each_takes, 1))
        yield row(f"Each single event from {callers} callers, beside one caller", times)


def reviews(ours: Caller, seeds: Iterator[int]) -> Iterator[list[Any]]:
    """Each press follows a verdict and some new alerts. The first of a process reads every case."""

    def press(queue: str) -> float:
        ours.seconds("POST", f"{queue}/events", eve_log(20, 20, next(seeds)))
        seconds = ours.seconds("POST", f"{queue}/reviews?count=1")
        verdict = {"case_id": orjson.loads(ours.reply)["reviews"][0]["case_id"], "verdict": "benign"}
        ours.seconds("POST", f"{queue}/verdicts", orjson.dumps(verdict))
        return seconds

    for options in "", "group_by=alert.signature_id,dest_ip,src_ip":
        queues = [ours.new_queue(options), ours.new_queue(options)]
        for queue, cases in zip(queues, (90_000, 1000), strict=True):
            ours.seconds("POST", f"{queue}/events", eve_log(cases, cases, next(seeds)))
        times = in_turns(31, *(partial(press, queue) for queue in queues))
        yield row(
            f"The next of 90,000 cases, beside 1,000, {'unscored' if options else 'by severity'}", times[1:]
        )
    yield row("The first such review of a process", times[:1])


def neighbour(server: Server, seeds: Iterator[int]) -> Iterator[list[Any]]:
    large, small = Caller(server), Caller(server)
    queue, log = small.new_queue(""), eve_log(200_000, 200_000, next(seeds))
    events, waits = itertools.cycle(eve_log(5000, 100, next(seeds)).splitlines()), []
    with ThreadPoolExecutor(1) as pool:
        added = pool.submit(large.seconds, "POST", f"{large.new_queue('')}/events", log)
        while not added.done():
            waits.append(small.seconds("POST", f"{queue}/events", next(events)))
            time.sleep(0.05)
    name = "Another queue's longest wait, beside adding 200,000 cases"
    yield row(name, 1000 * np.array([[max(waits), added.result()]]))


def with_history(ours: Caller, stores: Stores, seeds: Iterator[int]) -> Iterator[list[Any]]:
    queues, backlog, parts = [], eve_log(OPEN_CASES, OPEN_CASES, next(seeds)), []
    for closed in CLOSED_CASES, 1000:
        queues.append(queue := ours.new_queue(""))
        ours.seconds("POST", f"{queue}/events", eve_log(1, 1, 1))
        add_history(stores, name := queue.rpartition("/")[2], closed)
        ours.seconds("POST", f"{queue}/events", backlog)
        state = stores.queues.state(name)
        parts.append(
            {"case": f"{state.tag}-{state.last_case}", "cursor": f"{state.tag}.{state.last_change // 2}"}
        )
    calls = {
        "A case with its related ones": "GET /cases/{case}",
        "A page of the feed": "GET /changes?after={cursor}",
        "A lookup by entity": "GET /cases?entity=192.0.2.7",
        "A page of open cases": "GET /cases?state=open",
        "A page by priority": "GET /cases?order=priority",
        "A page by the time of the verdict": "GET /cases?order=judged",
        "A note": "POST /cases/{case}/notes?note=Asked",
        "A claim": "POST /cases/{case}/claim",
        "The next case": "POST /reviews?count=1",
        "The report": "GET /report",
    }
    for title, call in calls.items():
        method, path = call.split()
        timed = (
            partial(ours.seconds, method, x + path.format(**own))
            for x, own in zip(queues, parts, strict=True)
        )
        yield row(f"{title}, with a million closed cases, beside a thousand", in_turns(22, *timed)[1:])


def main() -> None:
    print(f"Seed {(seed := secrets.randbelow(2**32))}\n")
    seeds, words = itertools.count(seed), set(harness.arguments()[1]) - {"postgresql"}
    with ExitStack() as stack:
        directory, url = stack.enter_context(harness.scratch()), {}
        if "postgresql" in sys.argv:
            url = {"database_url": stack.enter_context(PostgresServer()).new_database()}
        server = stack.enter_context(Server(directory, **url))
        stores = Stores(Settings(data_dir=server.data_dir, **url))
        parts = {
            "single": lambda: single_events(server, seeds),
            "adding": lambda: adding(Caller(server), seeds),
            "reviews": lambda: reviews(Caller(server), seeds),
            "neighbour": lambda: neighbour(server, seeds),
            "history": lambda: with_history(Caller(server), stores, seeds),
        }
        rows = (row for name, part in parts.items() if name in (words or parts) for row in part())
        harness.print_table(["Call", "ms", "Baseline's ms", "Median ratio", "Worst"], rows)


if __name__ == "__main__":
    main()
