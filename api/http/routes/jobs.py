"""`Prefer: respond-async`, and the calls that follow a job."""

import hmac
import re
from datetime import UTC, datetime
from typing import Any

import orjson
from flask import Response, url_for
from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate

from api import services
from api.bodies import Body
from api.http.operations import operation
from api.http.replies import json_reply, no_content
from api.http.request import Request
from api.jobs.queue import Board
from api.problems import ProblemSchema
from core import calls
from core.errors import ConflictError, NotFoundError
from core.keys import Role
from storage.jobs import SpooledJob, Ticket, no_such_job

REPEATED = (
    "REQUEST_METHOD",
    "SCRIPT_NAME",
    "PATH_INFO",
    "QUERY_STRING",
    "REMOTE_ADDR",
    "CONTENT_TYPE",
    "HTTP_CONTENT_ENCODING",
    "HTTP_ACCEPT",
    "HTTP_IDEMPOTENCY_KEY",
)
POLL_HEADERS = {"Retry-After": "1"}
_ASYNC = re.compile(r"(^|,)\s*respond-async\s*($|[,;])", re.IGNORECASE)

blueprint = Blueprint(
    "Jobs",
    __name__,
    url_prefix="/v1/jobs",
    description="Long calls that were sent with `Prefer: respond-async`.",
)


class ProgressSchema(Schema):
    step = fields.String(required=True)
    fraction = fields.Float(
        required=True, allow_none=True, metadata={"description": "From 0 to 1, if known."}
    )


class JobSchema(Schema):
    id = fields.String(required=True)
    status = fields.String(
        required=True, validate=validate.OneOf(["queued", "running", "succeeded", "failed", "cancelled"])
    )
    call = fields.String(required=True, metadata={"description": "The method and the path."})
    created = fields.DateTime(required=True)
    progress = fields.Nested(ProgressSchema)
    ended = fields.DateTime()
    expires = fields.DateTime()
    result_url = fields.String(metadata={"description": "Serves the reply as the call would have."})
    result = fields.Raw(metadata={"description": "The reply, if the call succeeded and answered in JSON."})
    error = fields.Nested(ProblemSchema)


def prefers_async(request: Request) -> bool:
    return bool(_ASYNC.search(request.headers.get("Prefer", "")))


def accept(shared: services.Services, request: Request, call: calls.Call) -> Response | None:
    """Queues the call, or finds the job that it repeats. None if it must be answered directly."""
    assert shared.jobs is not None
    environ = {name: request.environ[name] for name in REPEATED if name in request.environ}
    ticket = Ticket(environ, call.request_id, call.caller.role.name, call.caller.key)
    if request.headers.get("Idempotency-Key"):
        job_id = _idempotent_id(request, call.caller, shared.secret)
        job = shared.jobs.submit_once(ticket, [request.get_data()], job_id)
    else:
        job = shared.jobs.submit(ticket, request.chunks())
    if not job:
        return None
    headers = {"Location": url_for("Jobs.get_job", job_id=job.id), "Preference-Applied": "respond-async"}
    return json_reply(_describe(job), 202, headers | POLL_HEADERS)


def _idempotent_id(request: Request, caller: calls.Caller, secret: bytes) -> str:
    """The same for a caller's retries of one request, and unguessable without the server's secret."""
    headers = [request.headers.get(name) for name in ("Idempotency-Key", "Accept")]
    identity = ("job", caller.key, request.path, headers, Body.of(request).digest())
    return hmac.digest(secret, ascii(identity).encode(), "sha256")[:16].hex()


@blueprint.get("/<job_id>")
@operation("decide")
@blueprint.response(200, JobSchema)
def get_job(job_id: str) -> Response:
    """Get a job's status, progress and result

    A job is visible only to the key that made it and to admins.
    """
    _, job = _find(job_id)
    document = _describe(job)
    return json_reply(document, headers=None if "ended" in document else POLL_HEADERS)


@blueprint.get("/<job_id>/result")
@operation("decide")
@blueprint.doc(responses={"2XX": {"description": "The call's own reply.", "content": {"*/*": {}}}})
def get_job_result(job_id: str) -> Response:
    """Get a job's reply, with the status and in the format that the call would have had"""
    _, job = _find(job_id)
    if not (outcome := job.outcome()):
        raise ConflictError("The job has not ended. Poll it until its status is succeeded or failed.")
    return Response(job.reply_body(), outcome.http_status, outcome.headers)


@blueprint.delete("/<job_id>")
@operation("decide")
@blueprint.response(204)
def delete_job(job_id: str) -> Response:
    """Cancel a job, or erase one that has ended"""
    board, job = _find(job_id)
    if not board.cancel(job):
        job.erase()
    return no_content()


def _find(job_id: str) -> tuple[Board, SpooledJob]:
    board, caller = services.current().jobs, calls.caller()
    if not board:
        raise NotFoundError("Jobs are switched off, so every call answers directly. Set SPOTCHECK_JOBS=on.")
    job = board.spool.get(job_id)
    if not job.has("ticket") or board.has_expired(job):
        raise no_such_job()
    if caller.role < Role.ADMIN and job.ticket().key != caller.key:
        raise no_such_job()
    return board, job


def _describe(job: SpooledJob) -> dict[str, Any]:
    ticket = job.ticket()
    call = f"{ticket.environ['REQUEST_METHOD']} {ticket.environ['PATH_INFO']}"
    document: dict[str, Any] = {
        "id": job.id,
        "status": "queued",
        "call": call,
        "created": _moment(ticket.created),
    }
    if not (outcome := job.outcome()):
        if progress := job.progress():
            document |= {"status": "running", "progress": progress}
        return document

    document |= {
        "status": outcome.status,
        "ended": _moment(outcome.ended),
        "expires": _moment(outcome.ended + services.current().settings.job_keep_seconds),
        "result_url": url_for("Jobs.get_job_result", job_id=job.id),
    }
    if outcome.status == "failed":
        document["error"] = orjson.Fragment(job.reply_body())
    elif outcome.headers.get("Content-Type") == "application/json":
        document["result"] = orjson.Fragment(job.reply_body())
    return document


def _moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")
