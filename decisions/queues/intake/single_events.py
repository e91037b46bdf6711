"""Files the single events that wait for one queue together, which costs little more than filing one."""

import threading
from dataclasses import dataclass

from core import calls
from decisions.queues.intake.add import audit, file_alerts, finish, read_events
from decisions.queues.intake.overflow import expire_overflow, surplus
from decisions.queues.transactions import write_transaction
from decisions.queues.views import Intake, IntakeSummary
from decisions.stores import Stores
from ingest.formats.json.shortening import table_within_limits
from storage.queues.records import Event


@dataclass
class _Call:
    event: Event
    outcome: Intake | Exception | None = None


# By stores, queue and caller. The first call of a line files all that are in it.
_lines: dict[tuple[Stores, str, str], list[_Call]] = {}
_moved = threading.Condition()


def add_single_event(name: str, event: Event, stores: Stores) -> Intake:
    """As `add_events`. It returns once the event is committed."""
    key, call = (stores, name, calls.caller().name), _Call(event)
    with _moved:
        (line := _lines.setdefault(key, [])).append(call)
        _moved.wait_for(lambda: call.outcome is not None or line[0] is call)
        together = [] if call.outcome else line.copy()
    if together:
        try:
            outcomes: list[Intake | Exception] = [*_file(name, [each.event for each in together], stores)]
        except Exception as error:
            outcomes = [error] * len(together)
        with _moved:
            for each, outcome in zip(together, outcomes, strict=True):
                each.outcome = outcome
            del line[: len(together)]
            if not line:
                del _lines[key]
            _moved.notify_all()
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
