"""Charges two limits while a benchmark breaks things, and then checks that both held."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import httpx

from benchmarks.harness import Check
from tests.support.policies import Stored, alerts, queue

# One is never reached, so that every charge can be accounted for. The other is reached again and again.
LIMITS = {"roomy": (10**6, 86400), "tight": (5, 10)}


class LimitWatch:
    def __init__(self, client: httpx.Client) -> None:
        self._granted: dict[str, list[tuple[float, float]]] = {name: [] for name in LIMITS}
        self._wrong = self._held_back = 0
        for name, (count, seconds) in LIMITS.items():
            Stored.fit(client, name, **queue(limit={"count": count, "per_seconds": seconds, "burst": 1}))

    def keep_charging(self, url: str, done: threading.Event) -> None:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            while not done.wait(0.02):
                for name in LIMITS:
                    with suppress(httpx.TransportError):
                        self.charge(client, name)

    def charge(self, client: httpx.Client, name: str) -> str:
        """Sends one event that is certain to be drawn."""
        start = time.monotonic()
        reply = client.post(f"/v1/policies/{name}/decisions", json={"events": alerts(1, 0.99)})
        if reply.is_success and reply.json()["summary"]["inspected"]:
            self._granted[name].append((start, time.monotonic()))
            return "inspected"
        if reply.is_success and name == "tight":
            self._held_back += 1
            return "capped"
        if reply.status_code == 502 or (reply.status_code == 503 and "Retry-After" in reply.headers):
            return "refused"  # A gateway answers 502 for a killed worker.
        self._wrong += 1
        return "wrong"

    def checks(self, client: httpx.Client) -> Iterator[Check]:
        remaining = client.post("/v1/policies/roomy/decisions", json={"events": []}).json()[
            "budget_remaining"
        ]
        acknowledged, counted = len(self._granted["roomy"]), LIMITS["roomy"][0] - remaining
        yield "Charges acknowledged, and counted", f"{acknowledged}, {counted}", 0 < acknowledged <= counted
        (count, seconds), calls = LIMITS["tight"], self._granted["tight"]
        most = max(
            sum(first <= start and end < first + seconds for start, end in calls) for first, _ in calls
        )
        reading = f"{most} ({len(calls)} granted, {self._held_back} held back)"
        yield (
            f"Most inspections in any window of a limit of {count}",
            reading,
            most <= count and self._held_back > 0,
        )
        yield "Replies that withheld an inspection without cause or Retry-After", self._wrong, not self._wrong
