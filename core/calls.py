"""Notes about the call in hand, which become its log line, its metrics and its job's progress.

Outside a call, as on the command line, they do nothing.
"""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from core.keys import Role

if TYPE_CHECKING:
    from solver.game import Solution

Progress = Callable[[str, float | None], None]


@dataclass(frozen=True)
class Caller:
    """`key` is a fingerprint, and is None where no key was needed."""

    role: Role
    key: str | None = None


@dataclass(frozen=True)
class Solve:
    seconds: float
    optimal: bool
    gap: float


class Work(NamedTuple):
    """What a call did, for the metrics."""

    route: str
    solves: list[Solve]
    facts: dict[str, Any]  # those of its audit line, if it succeeded


@dataclass(slots=True)
class Call:
    request_id: str
    caller: Caller = Caller(Role.PUBLIC)
    job_id: str | None = None
    on_progress: Progress | None = None
    arrived: float = field(default_factory=time.perf_counter)
    started: float | None = None
    audit: dict[str, Any] | None = None
    solves: list[Solve] = field(default_factory=list)


current: ContextVar[Call | None] = ContextVar("call", default=None)


def caller() -> Caller:
    call = current.get()
    return call.caller if call else Caller(Role.ADMIN)


def start_clock() -> None:
    """Starts the time that `time_limit` bounds."""
    if call := current.get():
        call.started = time.perf_counter()


def started() -> float:
    """When the call had both its turn and its whole body. Outside a call, now."""
    call = current.get()
    return call.started if call and call.started else time.perf_counter()


def audit(**facts: Any) -> None:
    """Adds facts to the call's audit line: counts, totals and stored names, and never an event's values.

    The metrics count `events`, `inspected`, `budget_total`, `budget_used` and `cached`, unless
    `retry` says that they were counted before.
    """
    if call := current.get():
        call.audit = (call.audit or {}) | facts


def note_solve(solution: "Solution", seconds: float) -> None:
    if call := current.get():
        utility, upper_bound = solution.utility, solution.upper_bound
        gap = max(upper_bound - utility, 0.0) / (max(abs(upper_bound), abs(utility)) or 1.0)
        call.solves.append(Solve(seconds, solution.status == "optimal", gap))


def progress(step: str, fraction: float | None = None) -> None:
    """Tells whoever polls this call's job what it is doing, and what share of it is done."""
    if (call := current.get()) and call.on_progress:
        call.on_progress(step, fraction)
