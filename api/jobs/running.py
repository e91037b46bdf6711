"""Runs one job, by the same handler that would have answered its call directly."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from rq.timeouts import JobTimeoutException

from api import handlers
from api.jobs.queue import JobQueue
from api.problems import problem_reply
from api.rendering import Reply
from api.server.logs import log_call
from core import calls
from core.errors import DamagedError, NotFoundError, TooLargeError
from core.keys import Role
from core.progress import Progress
from decisions.stores import Stores
from storage.jobs import Outcome, StoredJob

PROGRESS_SECONDS = 0.2


def run_job(job_id: str, jobs: JobQueue, stores: Stores) -> None:
    with suppress(NotFoundError):  # It was erased meanwhile.
        job = jobs.spool.get(job_id)
        if job.has("outcome") or not job.has("ticket"):
            return
        try:
            jobs.end(job, *_outcome(_answer(job, jobs, stores)))
        except (DamagedError, OSError) as error:  # A result that does not fit may leave room to say so.
            jobs.end(job, *_outcome(problem_reply(error)))


def _outcome(reply: Reply) -> tuple[Outcome, bytes]:
    return Outcome("succeeded" if reply.status < 400 else "failed", reply.status, reply.headers), reply.body


def _answer(job: StoredJob, jobs: JobQueue, stores: Stores) -> Reply:
    asked = job.ticket()
    call = calls.Call(asked.request_id, calls.Caller(Role[asked.role], asked.key), job.id)
    calls.current.set(call)  # Each job has a process of its own.
    head = handlers.Head(**asked.head)
    # With a key, a second attempt makes the same version, draw and charge as the first.
    head = replace(head, idempotency_key=head.idempotency_key or f"job-{job.id}")
    job.set_progress("Starting", 0.0)
    with job.open_body() as file:
        data = file.read()
    calls.start_clock()
    try:
        reply: Reply = getattr(handlers, asked.handler)(head, head.body(data), stores, _reporter(job))
    except JobTimeoutException:
        seconds = stores.settings.job_seconds
        reply = problem_reply(TooLargeError(f"The job passed its limit of {seconds} s. Send less."))
    except Exception as error:
        reply = problem_reply(error)
    log_call(call, "POST", asked.route, reply.status, asked.client)
    jobs.leave_work(call.work(asked.route, reply.status))
    return reply


def _reporter(job: StoredJob) -> Progress:
    last_step, last_time = "", -math.inf

    def report(step: str, fraction: float | None = None) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time >= PROGRESS_SECONDS:
            last_step, last_time = step, time.monotonic()
            job.set_progress(step, fraction)

    return report
