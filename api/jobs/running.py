"""Runs one job, by giving its stored request to the same view that would have answered it directly."""

import math
import time
from contextlib import suppress

from flask import Response, current_app
from werkzeug.test import create_environ

from api import problems, services
from api.http.dispatch import JOB_CALL
from core import calls
from core.errors import DamagedError, NotFoundError
from core.keys import Role
from storage.jobs import Outcome, SpooledJob

PER_REPLY_HEADERS = ("Content-Length", "X-Request-Id", "X-Content-Type-Options")
PROGRESS_SECONDS = 0.2


def run(job_id: str) -> None:
    board = services.current().jobs
    assert board is not None
    with suppress(NotFoundError):  # It was erased meanwhile.
        job = board.spool.get(job_id)
        if job.has("outcome") or not job.has("ticket"):
            return
        try:
            board.end(job, *_outcome(_replay(job)))
        except (DamagedError, OSError) as error:  # A result that does not fit may leave room to say so.
            board.end(job, *_outcome(problems.handle(error)))


def _outcome(reply: Response) -> tuple[Outcome, bytes]:
    headers = {name: value for name, value in reply.headers if name not in PER_REPLY_HEADERS}
    outcome = Outcome("succeeded" if reply.status_code < 400 else "failed", reply.status_code, headers)
    return outcome, reply.get_data()


def _replay(job: SpooledJob) -> Response:
    ticket = job.ticket()
    call = calls.Call(ticket.request_id, calls.Caller(Role[ticket.role], ticket.key), job.id, _reporter(job))
    job.set_progress("Starting", 0.0)
    with job.open_body() as body:
        # With a key, a second attempt makes the same version, draw and charge as the first.
        own = {"wsgi.input": body, "HTTP_IDEMPOTENCY_KEY": f"job-{job.id}", JOB_CALL: call}
        with current_app.request_context(create_environ() | own | ticket.environ):
            return current_app.full_dispatch_request()


def _reporter(job: SpooledJob) -> calls.Progress:
    last_step, last_time = "", -math.inf

    def report(step: str, fraction: float | None) -> None:
        nonlocal last_step, last_time
        if step != last_step or time.monotonic() - last_time >= PROGRESS_SECONDS:
            last_step, last_time = step, time.monotonic()
            job.set_progress(step, fraction)

    return report
