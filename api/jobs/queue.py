"""Keeps the spool and the RQ queue in step."""

import logging
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

import orjson
from redis import Redis
from rq import Queue, Retry, Worker
from rq.exceptions import DuplicateJobError, NoSuchJobError
from rq.serializers import JSONSerializer
from werkzeug.exceptions import TooManyRequests

from api import problems
from core.calls import Solve, Work
from core.errors import NotFoundError, UnavailableError
from core.settings import Settings
from storage.jobs import Ending, JobRequest, JobStore, Outcome, StoredJob
from storage.redis_client import RedisClient

QUEUE = "spotcheck"
ENDED_COUNTS = "spotcheck:jobs:ended"
UNCOUNTED_WORK = "spotcheck:jobs:work"
MOST_UNCOUNTED = 10_000  # so that Redis stays small where nobody reads the metrics
ATTEMPTS = 3
UPLOAD_SECONDS = 3600  # A job that has no ticket after this long was left by a killed server.

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobCounts:
    queued: int
    running: int
    workers: int
    ended: dict[str, int]


def queue_on(client: Redis) -> Queue:
    return Queue(QUEUE, client, serializer=JSONSerializer)


class JobQueue:
    def __init__(self, settings: Settings, redis: RedisClient) -> None:
        self.spool = JobStore(settings.data_dir / "jobs")
        self._settings, self._redis = settings, redis

    def submit_once(self, ticket: JobRequest, body: Iterable[bytes], job_id: str) -> StoredJob | None:
        """The job that has this id, which is submitted unless it exists."""
        with self.spool.lock(job_id):
            job = self.spool.get(job_id)
            if job.has("ticket") and not self.has_expired(job):
                return job
            job.erase()
            return self.submit(ticket, body, job_id)

    def submit(
        self, ticket: JobRequest, body: Iterable[bytes], job_id: str | None = None
    ) -> StoredJob | None:
        """None, with the body unread, while Redis is down."""
        try:
            waiting = self._redis.run(lambda client: queue_on(client).count)
        except UnavailableError:
            return None
        if waiting >= self._settings.max_queued_jobs:
            raise TooManyRequests(f"{waiting:,} jobs are waiting. Try again later.", retry_after=30)
        job = self.spool.add(ticket, body, job_id or secrets.token_hex(16))
        with suppress(UnavailableError):  # The next sweep queues it.
            self._redis.run(lambda client: self._enqueue(client, job))
        return job

    def _enqueue(self, client: Redis, job: StoredJob) -> None:
        with suppress(DuplicateJobError):
            queue_on(client).enqueue_call(
                "api.jobs.worker.run",
                [job.id],
                job_id=job.id,
                unique=True,
                timeout=self._settings.job_seconds,
                result_ttl=0,
                retry=Retry(ATTEMPTS - 1, enqueue_at_front=True),
            )

    def end(self, job: StoredJob, outcome: Outcome, body: bytes) -> bool:
        first = job.end(outcome, body)
        if first:
            log.info("A job ended", extra={"facts": {"job": job.id, "status": outcome.status}})
            with suppress(UnavailableError):
                self._redis.run(lambda client: client.hincrby(ENDED_COUNTS, outcome.status))
        return first

    def _end_with_problem(self, job: StoredJob, status: Ending, http_status: int, detail: str) -> bool:
        outcome = Outcome(status, http_status, {"Content-Type": problems.MEDIA_TYPE})
        return self.end(job, outcome, orjson.dumps(problems.problem(http_status, detail)))

    def cancel(self, job: StoredJob) -> bool:
        """False if it had ended already. A worker that has the job sees the outcome, and stops it."""
        if not self._end_with_problem(
            job, "cancelled", 409, "The job was cancelled. Delete it and call again."
        ):
            return False
        with suppress(UnavailableError):
            self._redis.run(lambda client: _withdraw(client, job))
        return True

    def has_expired(self, job: StoredJob) -> bool:
        return job.has("outcome") and job.idle_seconds() > self._settings.job_keep_seconds

    def sweep(self, client: Redis) -> None:
        """Erases what has expired, queues what Redis has lost, and ends what RQ has given up on."""
        failed = queue_on(client).failed_job_registry
        for job_id in failed.get_job_ids():
            with suppress(NotFoundError, OSError):  # With no room for its outcome, it is queued again.
                detail = f"The job's worker died {ATTEMPTS} times, perhaps for want of memory. Send less."
                self._end_with_problem(self.spool.get(job_id), "failed", 500, detail)
            with suppress(NoSuchJobError):
                failed.remove(job_id, delete_job=True)
        for job in self.spool:
            with suppress(NotFoundError, OSError):
                if self.has_expired(job) or (not job.has("ticket") and job.idle_seconds() > UPLOAD_SECONDS):
                    job.erase()
                elif job.has("ticket") and not job.has("outcome"):
                    self._enqueue(client, job)

    def leave_work(self, work: Work) -> None:
        """A job worker serves no metrics, so it leaves what it did for a server to count."""
        entry = orjson.dumps(tuple(work), option=orjson.OPT_SERIALIZE_NUMPY)
        pipeline = self._redis.client.pipeline()
        pipeline.rpush(UNCOUNTED_WORK, entry)
        pipeline.ltrim(UNCOUNTED_WORK, -MOST_UNCOUNTED, -1)
        with suppress(UnavailableError):
            self._redis.run(lambda _: pipeline.execute())

    def take_work(self) -> list[Work]:
        pipeline = self._redis.client.pipeline()
        pipeline.lrange(UNCOUNTED_WORK, 0, -1)
        pipeline.delete(UNCOUNTED_WORK)
        try:
            entries, _ = self._redis.run(lambda _: pipeline.execute())
        except UnavailableError:
            return []
        return [
            Work(route, [Solve(**solve) for solve in solves], facts)
            for route, solves, facts in map(orjson.loads, entries)
        ]

    def census(self) -> JobCounts | None:
        with suppress(UnavailableError):
            return self._redis.run(_census)
        return None


def _withdraw(client: Redis, job: StoredJob) -> None:
    queue = queue_on(client)
    if queue.remove(job.id) and (queued := queue.fetch_job(job.id)):
        queued.delete()


def _census(client: Redis) -> JobCounts:
    queue = queue_on(client)
    counts: Any = client.hgetall(ENDED_COUNTS)
    ended = {status: int(counts.get(status.encode(), 0)) for status in get_args(Ending)}
    workers = sum(1 for key in Worker.all_keys(queue=queue) if client.exists(key))
    return JobCounts(queue.count, queue.started_job_registry.get_job_count(cleanup=False), workers, ended)
