"""Jobs as they lie in the data directory. Redis only orders them, so losing it loses no job.

jobs/ID/body       the request's body, until the job ends
jobs/ID/ticket     who asked for what; the job exists once this does
jobs/ID/progress   there once a worker has begun
jobs/ID/outcome    a line of JSON and then the sealed reply; whoever writes it first ends the job
"""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

import orjson

from core.errors import DamagedError, NotFoundError
from storage.atomic_files import create_file
from storage.cache import seal, unseal
from storage.disk import locked

FORMAT = 1
JOB_ID = re.compile(r"[0-9a-f]{32}")
Ending = Literal["succeeded", "failed", "cancelled"]
Record = TypeVar("Record")


@dataclass(frozen=True)
class JobRequest:
    """What a job is to do, and who asked. `key` is a fingerprint."""

    handler: str
    head: dict[str, Any]
    route: str
    path: str
    client: str | None
    request_id: str
    role: str
    key: str | None
    created: float = field(default_factory=time.time)
    format: int = FORMAT


@dataclass(frozen=True)
class Outcome:
    status: Ending
    http_status: int
    headers: dict[str, str]
    ended: float = field(default_factory=time.time)


class JobStore:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def lock(self, job_id: str) -> AbstractContextManager[Any]:
        """Excludes other submitters of this id. Ids share 256 lock files, so none need be cleared away."""
        self._directory.mkdir(mode=0o700, exist_ok=True)
        return locked(self._directory / f".lock-{job_id[:2]}")

    def add(self, ticket: JobRequest, body: Iterable[bytes], job_id: str) -> "StoredJob":
        self._directory.mkdir(mode=0o700, exist_ok=True)
        job = self.get(job_id)
        job.path.mkdir()
        try:
            create_file(job.body_path, body)
            create_file(job.path / "ticket", [orjson.dumps(ticket)])
        except BaseException:
            job.erase()
            raise
        return job

    def get(self, job_id: str) -> "StoredJob":
        if not JOB_ID.fullmatch(job_id):
            raise no_such_job()
        return StoredJob(self._directory / job_id)

    def __iter__(self) -> Iterator["StoredJob"]:
        return (StoredJob(path) for path in self._directory.glob("*") if JOB_ID.fullmatch(path.name))


class StoredJob:
    def __init__(self, path: Path) -> None:
        self.path, self.id, self.body_path = path, path.name, path / "body"

    def ticket(self) -> JobRequest:
        if ticket := self._read("ticket", JobRequest):
            return ticket
        raise no_such_job()

    def outcome(self) -> Outcome | None:
        return self._read("outcome", Outcome)

    def progress(self) -> dict[str, Any] | None:
        with suppress(DamagedError):
            return self._read("progress", dict)
        return None

    def has(self, name: Literal["ticket", "outcome"]) -> bool:
        return (self.path / name).exists()

    def is_unwanted(self) -> bool:
        with suppress(DamagedError):
            if outcome := self.outcome():
                return outcome.status == "cancelled"
        return not self.has("ticket")

    def idle_seconds(self) -> float:
        """The time since anything in the job changed, which for one that has ended is its end."""
        try:
            return time.time() - self.path.stat().st_mtime
        except FileNotFoundError:
            raise no_such_job() from None

    def reply_body(self) -> bytes:
        try:
            entry = (self.path / "outcome").read_bytes().partition(b"\n")[2]
        except FileNotFoundError:
            raise no_such_job() from None
        if (body := unseal(self.id, entry)) is None:
            raise self._damaged("outcome")
        return body

    def open_body(self) -> BinaryIO:
        try:
            return self.body_path.open("rb")
        except FileNotFoundError:
            raise self._damaged("body") from None

    def set_progress(self, step: str, fraction: float | None) -> None:
        draft = self.path / f".progress-{os.getpid()}"
        with suppress(OSError):  # Progress is not worth failing a job for.
            draft.write_bytes(orjson.dumps({"step": step, "fraction": fraction and float(fraction)}))
            draft.replace(self.path / "progress")

    def end(self, outcome: Outcome, body: bytes) -> bool:
        """False if the job had ended already."""
        try:
            first = create_file(self.path / "outcome", [orjson.dumps(outcome), b"\n", seal(self.id, body)])
        except FileNotFoundError:
            raise no_such_job() from None
        self.body_path.unlink(missing_ok=True)
        return first

    def erase(self) -> None:
        (self.path / "ticket").unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)

    def _read(self, name: str, kind: type[Record]) -> Record | None:
        try:
            with (self.path / name).open("rb") as file:
                return kind(**orjson.loads(file.readline()))
        except FileNotFoundError:
            return None
        except (orjson.JSONDecodeError, TypeError):
            raise self._damaged(name) from None

    def _damaged(self, name: str) -> DamagedError:
        return DamagedError(f"The {name} of job {self.id} is damaged. Send the call again.")


def no_such_job() -> NotFoundError:
    return NotFoundError("There is no such job for this key. It may have expired: send the call again.")
