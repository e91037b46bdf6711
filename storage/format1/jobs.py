"""Copies format 1's jobs. One that was running waits again.

jobs/ID/ticket     JSON: who asked, and the WSGI variables of the request. The job exists once this does.
jobs/ID/body       the request's body, until the job ends
jobs/ID/outcome    a line of JSON, and then the sealed reply
"""

import logging
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import orjson
import sqlalchemy as sa

from storage.cache import unseal
from storage.files import CHUNK_BYTES, Files
from storage.records.jobs import JOB_ID, JobRequest, jobs, put_file

_HANDLERS = {
    "/v1/decisions": "create_decisions",
    "/v1/evaluations": "create_evaluation",
    "/v1/frontiers": "create_frontier",
    "/v1/simulations": "create_simulation",
    "/v1/models/<name>/versions": "create_model_version",
    "/v1/policies/<name>/versions": "create_policy_version",
    "/v1/policies/<ref>/decisions": "create_policy_decisions",
    "/v1/policies/<ref>/attacks": "create_policy_attacks",
}

log = logging.getLogger(__name__)


def copy_jobs(connection: sa.Connection, data_dir: Path, files: Files) -> None:
    """A job whose body or result is damaged is kept without it, and says so when that is needed."""
    rows = []
    for ticket in data_dir.glob("jobs/*/ticket"):
        try:
            if JOB_ID.fullmatch(ticket.parent.name):
                rows.append(_row(ticket.parent))
        except (ValueError, TypeError, KeyError):
            log.warning("A damaged job is left out", extra={"facts": {"job": ticket.parent.name}})
    for position, row in enumerate(sorted(rows, key=lambda row: row["created"]), 1):
        content = _content(data_dir / "jobs" / row["id"], row["status"], files)
        connection.execute(jobs.insert(), row | content | {"position": position})


def _row(folder: Path) -> dict[str, Any]:
    ticket = orjson.loads((folder / "ticket").read_bytes())
    request = _request(ticket)
    row = {"id": folder.name, "series": request.series, "request": asdict(request), "attempts": 0}
    row |= {"created": ticket["created"], "status": "queued"}
    if (folder / "outcome").exists():
        with (folder / "outcome").open("rb") as file:
            outcome = orjson.loads(file.readline())
        row |= {name: outcome[name] for name in ("status", "http_status", "headers", "ended")}
    return row


def _request(ticket: dict[str, Any]) -> JobRequest:
    environ = ticket["environ"]

    def text(name: str) -> str:
        return environ.get(name, "").encode("latin-1").decode(errors="replace")  # WSGI's spelling of bytes

    path = text("PATH_INFO")
    route, names = _match(path)
    head = {
        "path": names,
        "texts": parse_qsl(text("QUERY_STRING"), keep_blank_values=True),
        "media_type": text("CONTENT_TYPE").partition(";")[0].strip().lower() or None,
        "accept": environ.get("HTTP_ACCEPT", ""),
        "idempotency_key": environ.get("HTTP_IDEMPOTENCY_KEY"),
        "prefix": text("SCRIPT_NAME").rstrip("/"),
    }
    who = environ.get("REMOTE_ADDR"), ticket["request_id"], ticket["role"], ticket["key"]
    return JobRequest(_HANDLERS[route], head, route, path, *who)


def _match(path: str) -> tuple[str, dict[str, str]]:
    for route in _HANDLERS:
        if found := re.fullmatch(re.sub(r"<\w+>", r"(?P\g<0>[^/]+)", route), path):
            return route, found.groupdict()
    raise KeyError(path)


def _content(folder: Path, status: str, files: Files) -> dict[str, Any]:
    if status == "queued":
        if not (folder / "body").exists():
            return {}
        with (folder / "body").open("rb") as file:
            return put_file(files, iter(lambda: file.read(CHUNK_BYTES), b""))
    reply = unseal(folder.name, (folder / "outcome").read_bytes().partition(b"\n")[2])
    if reply is None:
        return {}
    return put_file(files, [reply]) if status == "succeeded" else {"problem": reply.decode()}
