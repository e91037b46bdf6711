"""`spotcheck worker`: takes jobs one at a time, each in a child process."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from redis import RedisError
from rq import Worker
from rq.exceptions import StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer

from api.jobs.queue import JobQueue, queue_on
from api.jobs.running import run_job
from api.server.startup import prepare
from core.errors import InvalidError
from core.settings import Settings
from decisions.stores import Stores
from storage.redis_client import connect

HEARTBEAT_SECONDS = 1
SWEEP_SECONDS = 4
SILENCE_SECONDS = 20  # A job whose worker has been silent this long goes to another.
LOCK_SECONDS = 10
REDIS_SECONDS = 15
LEAST_REDIS_TIMEOUT = 1.0  # No caller waits for a job, and a hasty timeout would lose its counts.

log = logging.getLogger(__name__)
_running: tuple[JobQueue, Stores]


class JobWorker(Worker):
    """RQ's worker, made quick to notice a dead peer: by default that takes over ten minutes."""

    max_connection_wait_time = 2.0

    def __init__(self, stores: Stores, board: JobQueue) -> None:
        client = connect(stores.settings.redis_url or "", REDIS_SECONDS)
        super().__init__(
            [queue_on(client)],
            connection=client,
            serializer=JSONSerializer,
            worker_ttl=SILENCE_SECONDS,
            maintenance_interval=SWEEP_SECONDS,
            job_monitoring_interval=HEARTBEAT_SECONDS,
        )
        self.board, self.is_stopping = board, False

    def get_heartbeat_ttl(self, job: Job, working_time: float = 0.0) -> int:
        return SILENCE_SECONDS

    def maintain_heartbeats(self, job: Job, execution: Execution) -> None:
        if self.board.spool.get(job.id).is_unwanted():
            self.kill_horse()  # RQ then tries it again, and that try ends at once.
        with suppress(RedisError):  # The job does not need Redis to finish.
            super().maintain_heartbeats(job, execution)

    def run_maintenance_tasks(self) -> None:
        self._shorten_locks()
        super().run_maintenance_tasks()
        self.board.sweep(self.connection)

    def _shorten_locks(self) -> None:
        """A worker that dies or loses Redis while it tidies up leaves these locked, for up to 15 minutes.

        Until they open, no worker takes over an abandoned job.
        """
        (queue,) = self.queues
        for lock in (queue.registry_cleaning_key, queue.started_job_registry.cleanup_lock_key):
            if self.connection.ttl(lock) > LOCK_SECONDS:
                self.connection.expire(lock, LOCK_SECONDS)

    def subscribe(self) -> None:
        """Cancelling goes through the spool. RQ's command thread would delay a stop by up to a minute."""

    def request_stop(self, signum: int, frame: Any) -> None:
        self.is_stopping = True
        super().request_stop(signum, frame)


def work(settings: Settings) -> None:
    global _running
    stores = Stores(replace(settings, redis_timeout=max(settings.redis_timeout, LEAST_REDIS_TIMEOUT)))
    if not (settings.jobs and stores.redis):
        raise InvalidError("Jobs are switched off. Set SPOTCHECK_JOBS=on and SPOTCHECK_REDIS_URL.")
    jobs = JobQueue(settings, stores.redis)
    _running = jobs, stores
    prepare(stores)
    log.info("Ready for jobs")
    with suppress(StopRequested):
        while True:
            worker = None
            with suppress(RedisError):
                (worker := JobWorker(stores, jobs)).work(logging_level="WARNING")
            if worker and worker.is_stopping:
                return
            log.warning("Waiting for Redis")  # RQ gives up on some faults of Redis.
            time.sleep(2)


def run(job_id: str) -> None:
    """What RQ calls, in a child of the worker."""
    run_job(job_id, *_running)
