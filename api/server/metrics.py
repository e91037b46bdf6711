"""Prometheus metrics, summed over a server's workers. No label holds anything that a client typed."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, values
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from core.calls import Work

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 300)
GAPS = (1e-6, 1e-4, 1e-3, 0.01, 0.1, 0.5)
AUDIT_TOTALS = {
    "events": "Events decided.",
    "inspected": "Inspections ordered.",
    "budget_total": "Budget that callers offered.",
    "budget_used": "Budget that the answers spent, in expectation.",
}


class Metrics:
    """Each worker counts in its own files in `directory`. Those of a dead worker stay in the sums."""

    def __init__(self, directory: Path, shared: Collector) -> None:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(directory)
        values.ValueClass = values.MultiProcessValue()
        self._registry = CollectorRegistry()
        MultiProcessCollector(self._registry)
        self._registry.register(shared)

        self._requests = _counter("requests", "Requests answered.", "method", "route", "status")
        self._request_seconds = _histogram("request_seconds", "Time to answer.", SECONDS, "route")
        self._solve_seconds = _histogram("solve_seconds", "Time to solve a game.", SECONDS, "status")
        self._gaps = _histogram("solve_gap", "Proven gap of a solve, as a share of its utility.", GAPS)
        self._lookups = _counter("cache_lookups", "Calls that looked for a solution in the cache.", "result")
        self._totals = {
            fact: _counter(fact.replace("_total", "_offered"), meaning, "route")
            for fact, meaning in AUDIT_TOTALS.items()
        }

    def observe(self, work: Work, method: str, status: int, seconds: float) -> None:
        self._requests(method, work.route, status).inc()
        self._request_seconds(work.route).observe(seconds)
        self._count(work)

    def render(self, jobs_work: Iterable[Work]) -> bytes:
        """Whichever replica is scraped first counts a job's work, so that the sum over replicas is right."""
        for work in jobs_work:
            self._count(work)
        return generate_latest(self._registry)

    def _count(self, work: Work) -> None:
        for solve in work.solves:
            self._solve_seconds(solve.status).observe(solve.seconds)
            self._gaps().observe(solve.gap)
        if "cached" in work.facts:
            self._lookups("hit" if work.facts["cached"] else "miss").inc()
        if not work.facts.get("retry"):
            for fact, total in self._totals.items():
                if amount := work.facts.get(fact):
                    total(work.route).inc(amount)


def _counter(name: str, meaning: str, *labels: str) -> Any:
    return _by_labels(Counter(f"spotcheck_{name}", meaning, labels, registry=None))


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Any:
    return _by_labels(Histogram(f"spotcheck_{name}", meaning, labels, buckets=buckets, registry=None))


def _by_labels(metric: Counter | Histogram) -> Any:
    """Looking a series up costs more than counting in it, so each is remembered."""
    return functools.cache(lambda *labels: metric.labels(*labels) if labels else metric)
