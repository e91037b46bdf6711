"""Metrics that are read from the stores at each scrape."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from api.http.queue_metrics import queue_metrics
from api.jobs.queue import JobQueue
from decisions.stores import Stores


class SharedMetrics(Collector):
    """Readings of what all replicas share. Every replica reports the same ones."""

    def __init__(self, stores: Stores, jobs: JobQueue | None) -> None:
        self._stores, self._jobs = stores, jobs

    def collect(self) -> Iterator[Metric]:
        yield from queue_metrics(self._stores)
        redis, jobs = self._stores.redis, self._jobs
        if redis:
            yield GaugeMetricFamily("spotcheck_redis_up", "Whether Redis takes writes.", redis.takes_writes())
        if jobs and (census := jobs.census()):
            yield GaugeMetricFamily("spotcheck_jobs_queued", "Jobs that wait for a worker.", census.queued)
            yield GaugeMetricFamily("spotcheck_jobs_running", "Jobs that a worker has.", census.running)
            yield GaugeMetricFamily("spotcheck_job_workers", "Job workers that are alive.", census.workers)
            ended = CounterMetricFamily("spotcheck_jobs_ended", "Jobs that have ended.", labels=["status"])
            for status, count in census.ended.items():
                ended.add_metric([status], count)
            yield ended
