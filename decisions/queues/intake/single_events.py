"""Files the single events that wait for one queue together, which costs little more than filing one."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache, cached

from core import calls
from decisions.queues.intake.add import audit, file_alerts, finish, read_events
from decisions.queues.intake.overflow import expire_overflow, surplus
from decisions.queues.transactions import write_transaction
from decisions.queues.views import Intake, IntakeSummary
from decisions.stores import Stores
from ingest.formats.json.shortening import table_within_limits
from storage.queues.records import Event

_PAUSE_SECONDS = 0.002  # with no new call, after which those that were expected are not waited for


@dataclass
class _Call:
    event: Event
    outcome: Intake | Exception | None = None


class _Line:
    """The first call in it files all that are in it."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []
        self._expected = 1  # Callers that send event after event come straight back.
        lock = threading.Lock()
        self._joined, self._filed = threading.Condition(lock), threading.Condition(lock)

    def join(self, call: _Call, file: Callable[[list[Event]], list[Intake]]) -> None:
        """Returns once the call has its outcome."""
        with self._filed:
            self._calls.append(call)
            self._joined.notify()
            self._filed.wait_for(lambda: call.outcome is not None or self._calls[0] is call)
            if call.outcome is not None:
                return
            while len(self._calls) < self._expected and self._joined.wait(_PAUSE_SECONDS):
                pass
            together = self._calls.copy()
        try:
            outcomes: list[Intake | Exception] = [*file([each.event for each in together])]
        except Exception as error:
            outcomes = [error] * len(together)
        with self._filed:
            for each, outcome in zip(together, outcomes, strict=True):
                each.outcome = outcome
            self._expected = len(self._calls)
            del self._calls[: len(together)]
            self._filed.notify_all()


@cached(LRUCache(1000), lock=threading.Lock())
def _line_of(stores_id: int, name: str, caller: str) -> _Line:
    return _Line()


def add_single_event(name: str, event: Event, stores: Stores) -> Intake:
    """As `add_events`. It returns once the event is committed."""
    line, call = _line_of(id(stores), name, calls.caller().name), _Call(event)
    line.join(call, lambda events: _file(name, events, stores))
    if not isinstance(call.outcome, dict):
        raise call.outcome or AssertionError
    return audit(name, call.outcome)


def _file(name: str, events: list[Event], stores: Stores) -> list[Intake]:
    """The reply that each event would have got alone."""
    arrivals = read_events(name, table := table_within_limits(events), stores)
    with write_transaction(stores, name, needs_time=True) as queue:
        filed = file_alerts(queue, arrivals, arrivals.alerts)
        reply = finish(queue, table, arrivals, [arrivals.alerts], [filed])
    if surplus(queue):
        expire_overflow(name, stores, None)
    opened, replies = set(map(queue.case_id, range(*filed["opened"]))), []
    for row, case_id in enumerate(reply["case_ids"]):
        is_repeat = row in filed["repeats"]
        summary = IntakeSummary(
            events=1,
            alerts=int(case_id is not None and not is_repeat),
            duplicates=int(is_repeat),
            not_alerts=int(case_id is None),
            unreadable=0,
            new_cases=int(case_id in opened),
            open_cases=reply["summary"]["open_cases"],
        )
        opened.discard(case_id or "")
        replies.append(Intake(case_ids=[case_id], summary=summary, warnings=reply["warnings"]))
    return replies
