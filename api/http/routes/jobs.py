"""The calls that follow a job."""

from flask import Response
from flask_smorest import Blueprint

from api.http.app import app
from api.http.job_requests import POLL_HEADERS, describe_job
from api.http.operations import operation
from api.http.replies import json_response, no_content
from api.jobs.queue import JobQueue
from api.schemas.replies.jobs import JobSchema
from core import calls
from core.errors import ConflictError, NotFoundError
from core.keys import Role
from storage.jobs import StoredJob, no_such_job

blueprint = Blueprint(
    "Jobs",
    __name__,
    url_prefix="/v1/jobs",
    description="Long calls that were sent with `Prefer: respond-async`.",
)


@blueprint.get("/<job_id>")
@operation("decide")
@blueprint.response(200, JobSchema)
def get_job(job_id: str) -> Response:
    """Get a job's status, progress and result

    A job is visible only to the key that made it and to admins.
    """
    _, job = _find(job_id)
    document = describe_job(job, app.stores)
    return json_response(document, headers=None if "ended" in document else POLL_HEADERS)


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


def _find(job_id: str) -> tuple[JobQueue, StoredJob]:
    board, caller = app.jobs, calls.caller()
    if not board:
        raise NotFoundError("Jobs are switched off, so every call answers directly. Set SPOTCHECK_JOBS=on.")
    job = board.spool.get(job_id)
    if not job.has("ticket") or board.has_expired(job):
        raise no_such_job()
    if caller.role < Role.ADMIN and job.ticket().key != caller.key:
        raise no_such_job()
    return board, job
