"""One queue inside a transaction: its clock, and the changes of state that time and calls make."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from core.errors import InvalidError
from core.retry import Retry
from decisions.hashing import keyed_hash
from decisions.queues.options import DAY, HOUR, QueueOptions
from decisions.queues.totals import Key, totals_of
from decisions.stores import Stores
from storage.queues.rows import QueueRows, Row

HISTORY_SECONDS = 180 * DAY  # by then a sighting or a verdict has all but faded
DUPLICATE_SECONDS = 7 * DAY
RETRY_SECONDS = DAY


class Queue:
    def __init__(self, rows: QueueRows, at: float | None = None) -> None:
        self.rows, self.state = rows, rows.queue
        self.options = QueueOptions(**self.state["options"])
        if self.options.clock == "server":
            self.now = time.time()
        else:  # Callers that race may give their times out of order, and the clock must not run back.
            self.now = max(at or 0.0, self.state["clock"] or 0.0)
        self.totals: dict[Key, float] = defaultdict(float)  # what this transaction adds to the report

    def case_id(self, number: int) -> str:
        return f"{self.state['tag']}-{number}"

    def number_of(self, case_id: str) -> int:
        """0, which no case has, for text that is not an id of this queue."""
        tag, _, digits = case_id.strip().lower().partition("-")
        is_ours = tag == self.state["tag"] and digits.isascii() and digits.isdigit() and len(digits) < 18
        return int(digits) if is_ours else 0

    def change(self, changes: Iterable[tuple[Row, Row]]) -> None:
        """Applies each (case, new values), and keeps the backlog's size and the report's totals in step."""
        saved: dict[int, Row] = {}
        for case, change in changes:
            self._tally(case, -1)
            case.update(change)
            self._tally(case, +1)
            saved.setdefault(case["number"], {}).update(change)
        self.rows.change_cases(saved)

    def add(self, cases: list[Row]) -> None:
        for case in cases:
            self._tally(case, +1)
        self.rows.add_cases(cases)

    def reopening(self, case: Row, since: float) -> Row:
        """The change that puts a case back in the backlog. Rules' and audits' cases wait for good."""
        waits_for_good = case["rule"] > 0 or case["audited"]
        deadline = None if waits_for_good else since + self.options.expire_after
        return {"state": "open", "deadline": deadline, "ended": None}

    def expiring(self, when: float, case: Row) -> Row:
        awaits_audit = case["audit_probability"] is None and case["rule"] == 0
        return {
            "state": "expired",
            "deadline": when if awaits_audit else None,
            "ended": when,
            "open_key": None,
        }

    @property
    def is_behind(self) -> bool:
        due, purged = self.state["due"], self.state["purged"]
        return (due is not None and due <= self.now) or self.now >= (purged or 0.0) + HOUR

    def catch_up(self) -> None:
        """Ends leases, expires cases and deletes what is past its time."""
        if self.state["due"] is not None and self.state["due"] <= self.now:
            leased = self.rows.due_cases(["in_review"], self.now)
            self.change((case, self.reopening(case, case["deadline"])) for case in leased)
            waited = self.rows.due_cases(["open"], self.now)
            self.change((case, self.expiring(case["deadline"], case)) for case in waited)
            self.state["due"] = self.rows.next_deadline()

        purged, now = self.state["purged"] or 0.0, self.now
        if now >= purged + HOUR:
            kept_from = now - self.options.keep_days * DAY
            self.rows.purge(
                cases_before=kept_from,
                alerts_before=max(now - DUPLICATE_SECONDS, kept_from - self.options.expire_after),
                receipts_before=max(now - RETRY_SECONDS, kept_from),
            )
            if now // DAY > purged // DAY:
                self.rows.purge_history(kinds_before=kept_from - DAY, history_before=now - HISTORY_SECONDS)
            self.state["purged"] = now

    def earlier_reply(self, receipt: int | None) -> Any:
        found = None if receipt is None else self.rows.receipts.get([receipt]).get(receipt)
        return found and orjson.loads(found["reply"])

    def once(self, receipt: int | None, work: Callable[[], Any]) -> Any:
        """What `work` returns, or what it returned to the call that this one repeats."""
        if (reply := self.earlier_reply(receipt)) is None:
            reply = work()
            if receipt is not None:
                self.rows.receipts.put([{"hash": receipt, "time": self.now, "reply": orjson.dumps(reply)}])
        return reply

    def _tally(self, case: Row, sign: int) -> None:
        self.state["open_cases"] += sign * (case["state"] == "open")
        for key, amount in totals_of(case):
            self.totals[key] += sign * amount
        if sign > 0 and case["state"] != "expired" and (deadline := case["deadline"]) is not None:
            self.state["due"] = min(deadline, self.state["due"] or deadline)


@contextmanager
def changing(stores: Stores, name: str, at: float | None = None) -> Iterator[Queue]:
    """The queue, locked and brought up to the present. Nothing is kept if the block raises."""
    with stores.queues.locked(name) as rows:
        queue = Queue(rows, at)
        if at is not None:
            queue.state["clock"] = queue.now
        queue.catch_up()
        yield queue
        rows.add_to_totals(queue.totals)


@contextmanager
def reading(stores: Stores, name: str) -> Iterator[Queue]:
    """The queue as it is now. It takes the lock only for as long as it has to catch up."""
    with stores.queues.reading(name) as rows:
        if not (queue := Queue(rows)).is_behind:
            yield queue
            return
    with changing(stores, name):
        pass
    with stores.queues.reading(name) as rows:
        yield Queue(rows)


def options_of(stores: Stores, name: str, at: float | None) -> QueueOptions:
    """The queue's options, for a call that changes it, and so gives `at` if the clock is the caller's."""
    with stores.queues.reading(name) as rows:
        options = QueueOptions(**rows.queue["options"])
    if options.clock == "caller" and at is None:
        raise InvalidError(
            "This queue's `clock` is caller. Give `at`, as in 2027-03-01T10:00:00Z.", field="at"
        )
    if options.clock == "server" and at is not None:
        raise InvalidError(
            "This queue uses the server's time. Remove `at`, or set `clock` to caller.", field="at"
        )
    return options


def hash_of(parts: Any, secret: bytes) -> int:
    """64 bits are enough, since without the secret nobody can make two keys collide."""
    return int.from_bytes(keyed_hash(parts, secret)[:8], signed=True)


def receipt_of(call: str, retry: Retry | None, secret: bytes) -> int | None:
    return hash_of([call, *retry], secret) if retry else None
