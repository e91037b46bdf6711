"""`spotcheck worker`: takes jobs one at a time, each in a child process."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from flask import Response
from redis import RedisError
from rq import Worker
from rq.exceptions import StopRequested
from rq.executions import Execution
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import JobTimeoutException

from api import problems
from api.http.app import create_app
from api.http.dispatch import App
from api.jobs.queue import Board, queue_on
from api.server.startup import prepare
from core.errors import InvalidError, TooLargeError
from core.settings import Settings
from storage.redis_client import connect

HEARTBEAT_SECONDS = 1
SWEEP_SECONDS = 4
SILENCE_SECONDS = 20  # A job whose worker has been silent this long goes to another.
LOCK_SECONDS = 10
REDIS_SECONDS = 15
LEAST_REDIS_TIMEOUT = 1.0  # No caller waits for a job, and a hasty timeout would lose its counts.

log = logging.getLogger(__name__)


class JobWorker(Worker):
    """RQ's worker, made quick to notice a dead peer: by default that takes over ten minutes."""

    max_connection_wait_time = 2.0

    def __init__(self, app: App, board: Board) -> None:
        client = connect(app.services.settings.redis_url or "", REDIS_SECONDS)
        super().__init__(
            [queue_on(client)],
            connection=client,
            serializer=JSONSerializer,
            worker_ttl=SILENCE_SECONDS,
            maintenance_interval=SWEEP_SECONDS,
            job_monitoring_interval=HEARTBEAT_SECONDS,
        )
        self.app, self.board = app, board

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
        self.app.stopping = True
        super().request_stop(signum, frame)


def work(settings: Settings) -> None:
    app = create_app(replace(settings, redis_timeout=max(settings.redis_timeout, LEAST_REDIS_TIMEOUT)))
    if not (board := app.services.jobs):
        raise InvalidError("Jobs are switched off. Set SPOTCHECK_JOBS=on and SPOTCHECK_REDIS_URL.")
    app.register_error_handler(JobTimeoutException, lambda _: _overran(settings))
    prepare(app.services)
    log.info("Ready for jobs")
    with app.app_context(), suppress(StopRequested):
        while not app.stopping:
            with suppress(RedisError):
                JobWorker(app, board).work(logging_level="WARNING")
            if not app.stopping:  # RQ gives up on some faults of Redis.
                log.warning("Waiting for Redis")
                time.sleep(2)


def _overran(settings: Settings) -> Response:
    return problems.handle(TooLargeError(f"The job passed its limit of {settings.job_seconds} s. Send less."))
