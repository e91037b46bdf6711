"""Each review queue's backlog and missed attacks, as metrics."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily, Metric

from core.errors import NotFoundError, UnavailableError
from decisions.queues.report import report_on
from decisions.stores import Stores

# The metric's name, its meaning, and where the report has it.
_GAUGES = (
    ("open_cases", "Cases that wait for a review.", "backlog", "open"),
    ("cases_in_review", "Cases that are handed out and have no verdict.", "backlog", "in_review"),
    ("oldest_case_seconds", "The age of the oldest open case.", "backlog", "oldest_seconds"),
    ("missed_estimate", "Malicious cases that expired unseen, estimated from audits.", "missed", "estimate"),
    ("missed_low", "The start of that estimate's 95% interval.", "missed", "low"),
    ("missed_high", "The end of that estimate's 95% interval.", "missed", "high"),
)


def queue_metrics(stores: Stores) -> Iterator[Metric]:
    reports = []
    with suppress(UnavailableError):
        for queue in stores.queues.names():
            with suppress(NotFoundError):  # It was deleted meanwhile.
                reports.append(report_on(queue, stores))
    for name, meaning, part, figure in _GAUGES:
        gauge = GaugeMetricFamily(f"spotcheck_queue_{name}", meaning, labels=["queue"])
        for report in reports:
            if (value := report[part][figure]) is not None or part == "backlog":
                gauge.add_metric([report["queue"]], value or 0)
        yield gauge
