"""Submits and cancels jobs, and keeps one entry in RQ's queue for each job that could start.

An entry names no job. It tells a worker to take the first in the database, so Redis cannot change the order.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress

import orjson
from redis import Redis
from rq import Queue
from rq.serializers import JSONSerializer
from werkzeug.exceptions import TooManyRequests

from api import problems
from core.calls import Solve, Work
from core.errors import UnavailableError
from decisions.stores import Stores
from storage.records.jobs import Ending, Job, JobRequest, Outcome

QUEUE = "spotcheck-jobs"
ATTEMPTS = 3


def queue_on(client: Redis) -> Queue:
    return Queue(QUEUE, client, serializer=JSONSerializer)


class JobQueue:
    def __init__(self, stores: Stores) -> None:
        assert stores.redis
        self._stores, self._redis = stores, stores.redis

    def submit(self, request: JobRequest, body: Iterable[bytes], job_id: str | None = None) -> Job | None:
        """The job that has this id, or a new one. None, with the body unread, while a store is down."""
        store = self._stores.jobs
        try:
            waiting = store.counts().queued
            if job_id and (job := store.find(job_id)):
                return job
        except UnavailableError:
            return None
        if not self._redis.takes_writes():
            return None
        if waiting >= self._stores.settings.max_queued_jobs:
            raise TooManyRequests(f"{waiting:,} jobs are waiting. Try again later.", retry_after=30)
        job = store.add(job_id or secrets.token_hex(16), request, body)
        with suppress(UnavailableError):  # A worker's next sweep does it.
            self._redis.run(self.wake_workers)
        return job

    def cancel(self, job: Job) -> bool:
        """False if it had ended already. A worker that has the job sees this, and stops it."""
        detail = "The job was cancelled. Delete it and call again."
        return self._stores.jobs.end(job, _problem("cancelled", 409, detail))

    def wake_workers(self, client: Redis) -> None:
        queue, seconds = queue_on(client), self._stores.settings.job_seconds
        for _ in range(self._stores.jobs.count_ready() - queue.count):
            queue.enqueue_call("api.jobs.worker.run_next", timeout=seconds, result_ttl=0, failure_ttl=1)

    def recover(self, idle_worker: str, *, of_others: bool) -> None:
        """Puts jobs whose process has died back in their places, or gives up on them."""
        store = self._stores.jobs
        for job in store.abandoned(idle_worker, of_others=of_others):
            if job.attempts < ATTEMPTS:
                store.put_back(job)
            else:
                detail = f"The job's worker died {ATTEMPTS} times, perhaps for want of memory. Send less."
                store.end(job, _problem("failed", 500, detail))

    def take_work(self) -> list[Work]:
        try:
            entries = self._stores.jobs.take_work()
        except UnavailableError:
            return []
        return [Work(route, [Solve(**solve) for solve in solves], facts) for route, solves, facts in entries]


def _problem(status: Ending, http_status: int, detail: str) -> Outcome:
    problem = orjson.dumps(problems.problem(http_status, detail)).decode()
    return Outcome(status, http_status, {"Content-Type": problems.MEDIA_TYPE}, problem)
