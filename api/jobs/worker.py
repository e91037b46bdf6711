"""`spotcheck worker`: takes jobs one at a time, each in a child process."""

import logging
import math
import mmap
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import rq
from redis import RedisError
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer

from api.jobs.queue import JobQueue, queue_on
from api.jobs.running import run_job
from api.server.startup import prepare
from core.errors import InvalidError, UnavailableError
from core.settings import Settings
from decisions.stores import Stores
from storage.records.jobs import SILENCE_SECONDS
from storage.redis_client import connect

WATCH_SECONDS = 1  # between looks at whether the running job was cancelled
ALIVE_SECONDS = 3
SWEEP_SECONDS = 4
REDIS_SECONDS = 15
LEAST_REDIS_TIMEOUT = 1.0  # No caller waits for a job, so it can wait longer for the cache.
_NO_JOB = bytes(32)

log = logging.getLogger(__name__)
_runner: "JobRunner"


class JobRunner:
    """A worker's dealings with the database. It outlasts RQ's worker, which is replaced when Redis fails."""

    def __init__(self, stores: Stores) -> None:
        self.stores, self.queue, self.name = stores, JobQueue(stores), secrets.token_hex(16)
        self._job_id = mmap.mmap(-1, len(_NO_JOB))  # Shared with the child, which claims the job.
        self._last_alive = self._last_failure = -math.inf

    def run_next(self) -> None:
        try:
            job = self.stores.jobs.claim(self.name)
        except UnavailableError as error:
            log.warning("No job can be started", extra={"facts": {"detail": str(error)}})
            time.sleep(SWEEP_SECONDS)
            return
        if job:
            self._job_id[:] = job.id.encode()
            run_job(job, self.stores)

    def has_lost_its_job(self) -> bool:
        """Whether the running job was cancelled, or was given to another worker."""
        if self._job_id[:] != _NO_JOB:
            with suppress(UnavailableError):
                job = self.stores.jobs.find(self._job_id[:].decode())
                return not job or job.status == "cancelled" or job.worker != self.name
        return False

    def note_alive(self) -> None:
        if time.monotonic() - self._last_alive >= ALIVE_SECONDS:
            try:
                self.stores.jobs.note_alive(self.name)
                self._last_alive = time.monotonic()
            except UnavailableError:
                self._last_failure = time.monotonic()

    def sweep(self) -> None:
        """Erases expired jobs and recovers abandoned ones. It is called only between jobs."""
        self._job_id[:] = _NO_JOB
        self.note_alive()
        with suppress(UnavailableError):
            # While the database took no writes, other workers were silent without being dead.
            self.queue.recover(self.name, of_others=time.monotonic() - self._last_failure > SILENCE_SECONDS)
            self.stores.jobs.erase_expired()


class RqWorker(rq.Worker):
    """RQ's worker, which waits for the queue, forks for each job and enforces its time limit."""

    max_connection_wait_time = 2.0

    def __init__(self, runner: JobRunner) -> None:
        client = connect(runner.stores.settings.redis_url or "", REDIS_SECONDS)
        super().__init__(
            [queue_on(client)],
            connection=client,
            serializer=JSONSerializer,
            worker_ttl=SILENCE_SECONDS,  # RQ then waits five seconds at a time for the queue.
            maintenance_interval=SWEEP_SECONDS,
            job_monitoring_interval=WATCH_SECONDS,
        )
        self.runner, self.is_stopping = runner, False

    def heartbeat(self, *arguments: Any, **options: Any) -> None:
        self.runner.note_alive()
        super().heartbeat(*arguments, **options)

    def get_heartbeat_ttl(self, *_: Any, **__: Any) -> int:
        return self.runner.stores.settings.job_seconds + 120

    def maintain_heartbeats(self, *_: Any, **__: Any) -> None:
        """Leaves Redis out, so that its faults cannot disturb a running job."""
        self.runner.note_alive()
        if self.runner.has_lost_its_job():
            self.kill_horse()

    def execute_job(self, *arguments: Any) -> None:
        super().execute_job(*arguments)
        self._sweep()

    def run_maintenance_tasks(self) -> None:
        self._sweep()
        super().run_maintenance_tasks()

    def _sweep(self) -> None:
        self.runner.sweep()
        with suppress(UnavailableError):
            self.runner.queue.wake_workers(self.connection)

    def subscribe(self) -> None:
        """Jobs are cancelled in the database. RQ's command thread would delay a stop by up to a minute."""

    def request_stop(self, signum: int, frame: Any) -> None:
        self.is_stopping = True
        super().request_stop(signum, frame)


def work(settings: Settings) -> None:
    global _runner
    stores = Stores(replace(settings, redis_timeout=max(settings.redis_timeout, LEAST_REDIS_TIMEOUT)))
    if not (settings.jobs and stores.redis):
        raise InvalidError("Jobs are switched off. Set SPOTCHECK_JOBS=on and SPOTCHECK_REDIS_URL.")
    prepare(stores)
    _runner = JobRunner(stores)
    _runner.note_alive()
    log.info("Ready for jobs")
    with suppress(StopRequested):
        while True:
            worker = None
            with suppress(RedisError):
                (worker := RqWorker(_runner)).work(logging_level="WARNING")
            if worker and worker.is_stopping:
                break
            log.warning("Waiting for Redis")  # RQ gives up on some faults of Redis.
            _runner.sweep()
            time.sleep(2)
    with suppress(UnavailableError):
        stores.jobs.note_stopped(_runner.name)


def run_next() -> None:
    """What RQ calls, in a child of the worker."""
    _runner.run_next()
