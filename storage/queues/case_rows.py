"""The queries on one queue's cases."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import ne
from typing import Any, Literal, NamedTuple

import orjson
import sqlalchemy as sa

from storage.queues import tables
from storage.queues.columns import fields_of, to_json
from storage.queues.records import Case, QueueState, Rule, State
from storage.queues.search import contains_text
from storage.queues.table_rows import TableRows, decoded_columns

_cases, _contents = tables.cases.c, tables.contents.c
_changes, _entities = tables.changes.c, tables.entities.c
_FIELDS = {field.name: field for field in fields_of(Case)}
_HAS_CONTENT = (_contents.queue_id == _cases.queue_id) & (_contents.number == _cases.number)
_NUMBER, _REVISION = map(Case._fields.index, ("number", "revision"))


class CaseFilter(NamedTuple):
    states: Sequence[str] = ()
    verdicts: Sequence[str] = ()
    since: float | None = None  # by `last_seen`
    until: float | None = None  # by `first_seen`
    judged_since: float | None = None
    holder: str | None = None
    kind: str | None = None
    host_hash: int | None = None
    entity: str | None = None  # a label
    search: str | None = None
    numbers: Sequence[int] | None = None
    hashes: Sequence[int] | None = None  # of keys or kinds
    least_events: int | None = None
    severe_from: float | None = None  # or under `always_inspect`
    order: Literal["opened", "judged"] = "opened"
    before: int | None = None  # a case's number
    judged_before: float | None = None  # that case's, in the order `judged`


class CaseRows:
    """Changed cases are staged, and written together before the next query.

    A transaction that only reads may stage what time has changed. Its queries then show that, and nothing is
    written.
    """

    def __init__(self, rows: TableRows[Case], state: QueueState, *, is_writable: bool) -> None:
        self._rows, self._state, self._is_writable = rows, state, is_writable
        self._stored: dict[int, Case | None] = {}
        self.staged: dict[int, Case] = {}

    def stage(self, old: Case | None, new: Case) -> None:
        self._stored.setdefault(new.number, old)
        self.staged[new.number] = new

    def flush(self) -> None:
        """Writes only the columns that changed, since SQLite rewrites the index of each that is named."""
        if not (self._is_writable and self.staged):
            return
        self._state.revision += 1
        groups: dict[tuple[int, ...] | None, list[Any]] = {}
        for old, new in zip(self._stored.values(), self.staged.values(), strict=True):
            changed = old and tuple(compress(count(), map(ne, old, new)))
            groups.setdefault(changed, []).append(new)
        for changed, cases in groups.items():
            only = None if changed is None else sorted({_NUMBER, _REVISION, *changed})
            self._rows.write(
                "insert" if only is None else "update", cases, only, revision=self._state.revision
            )
        self._stored, self.staged = {}, {}

    def get(self, numbers: Iterable[int]) -> dict[int, Case]:
        self.flush()
        return {number: self.staged.get(number, case) for number, case in self._rows.get(numbers).items()}

    def joinable(self, key_hashes: Iterable[int]) -> dict[int, Case]:
        self.flush()
        return self._rows.get(key_hashes, "open_key")

    def find(self, wanted: CaseFilter, limit: int) -> list[Case]:
        """The latest first."""
        conditions = _conditions(wanted, self._state.id)
        number = _cases.number
        if wanted.entity is not None:
            conditions += _has_entity(wanted.entity)
            number = _entities.number  # so that the entity's rows lead the search
        order = [_cases.judged.desc(), number.desc()] if wanted.order == "judged" else [number.desc()]
        if wanted.before is not None and wanted.order == "opened":
            conditions.append(number < wanted.before)

        def is_wanted(case: Case) -> bool:
            return case.state in (wanted.states or State) and wanted.holder in (None, case.holder)

        self.flush()
        present: list[Any] = []
        if states := wanted.states or ([State.IN_REVIEW] if wanted.holder is not None else []):
            present.append(_cases.state.in_([str(state) for state in states]))
        if wanted.holder is not None:
            present.append(_cases.holder == to_json(wanted.holder))
        found = self._find(*conditions, *present, order=order, limit=limit + len(self.staged))
        if moved := [number for number, case in self.staged.items() if present and is_wanted(case)]:
            is_moved = _cases.number.in_(sa.bindparam("moved", moved, literal_execute=True))
            found += self._find(*conditions, is_moved, ~sa.and_(*present), order=order, limit=limit)
            found.sort(key=lambda case: case.number, reverse=True)
        return list(filter(is_wanted, found))[:limit]

    def count(self, wanted: CaseFilter) -> int:
        """As stored, without what a read has staged."""
        self.flush()
        conditions = _conditions(wanted, self._state.id)
        query = sa.select(sa.func.count()).where(_cases.state.in_(list(map(str, wanted.states))), *conditions)
        return self._rows.run(query).scalar_one()

    def open_columns(self, names: Sequence[str], after_revision: int | None) -> list[Sequence[Any]]:
        """Some fields, and then the features, of the cases written since a revision, or else of the open."""
        self.flush()
        which = _cases.state == "open" if after_revision is None else _cases.revision > after_revision
        features = sa.func.coalesce(_contents.features, _contents.key)
        query = sa.select(*(_cases[name] for name in names), features).where(which, _HAS_CONTENT)
        fields = [*map(_FIELDS.__getitem__, names), _FIELDS["host"]._replace(decode=orjson.loads)]
        return decoded_columns(self._rows.run(query).cursor.fetchall(), fields)

    # What time changes

    def with_lease_ended(self, time: float, limit: int | None) -> list[Case]:
        return self._find(_cases.lease_ends <= time, order=[_cases.lease_ends], limit=limit)

    def waiting_since(self, time: float, limit: int | None = None) -> list[Case]:
        return self._find(_cases.waiting_since <= time, order=[_cases.waiting_since], limit=limit)

    def awaiting_audit(self, waiting_since: float, limit: int) -> list[Case]:
        """Those that have not had their chance: first the expired, and then the open that waited so long."""
        is_expired = _cases.audit_due.is_not(None), _cases.verdict.is_(None)
        found = self._find(*is_expired, order=[_cases.audit_due], limit=limit)
        is_open = _cases.waiting_since <= waiting_since, _cases.audit_probability.is_(None), _cases.rule == 0
        return found + self._find(*is_open, order=[_cases.waiting_since], limit=limit - len(found))

    def count_expired_awaiting_audit(self) -> int:
        return self._scalar(sa.func.count(), _cases.audit_due.is_not(None), _cases.verdict.is_(None))

    def first_lease_end(self) -> float | None:
        return self._scalar(sa.func.min(_cases.lease_ends), _cases.lease_ends.is_not(None))

    def first_waiting(self) -> float | None:
        return self._scalar(sa.func.min(_cases.waiting_since), _cases.waiting_since.is_not(None))

    # The backlog and the recent past

    def oldest_open(self, severe_from: float | None = None) -> Case | None:
        """Of those that are not suppressed, or else of those under a rule or at least this severe."""
        wanted = _cases.rule > Rule.NEVER_INSPECT.value, *_conditions(CaseFilter(severe_from=severe_from), 0)
        is_live = _cases.state.in_(["open", "in_review"]) if self.staged else _cases.state == "open"
        more = self.count(CaseFilter([State.IN_REVIEW])) + len(self.staged) if self.staged else 0
        found = self._find(is_live, *wanted, order=[_cases.number], limit=1 + more)
        return next((case for case in found if case.state is State.OPEN), None)

    def count_in_review(self) -> int:
        return self.count(CaseFilter([State.IN_REVIEW])) - sum(
            case is not None and case.state is State.IN_REVIEW for case in self._stored.values()
        )

    def count_handed_out(self, since: float) -> int:
        return self._scalar(sa.func.count(), _cases.handed_out > since)

    def reviewed(self, since: float) -> Sequence[tuple[int, int]]:
        """The kind and the host of each case that was handed out since then."""
        self.flush()
        return self._rows.run(
            sa.select(_cases.kind_hash, _cases.host_hash).where(_cases.handed_out > since)
        ).all()

    def confirmed(self, since: float) -> Sequence[tuple[int, int, int, float, float]]:
        """The key, kind, host, last event and verdict's time of each case found malicious since then."""
        self.flush()
        columns = _cases.key_hash, _cases.kind_hash, _cases.host_hash, _cases.last_seen, _cases.confirmed
        return self._rows.run(sa.select(*columns).where(_cases.confirmed > since)).all()

    def sharing(self, label: str, since: float, limit: int) -> list[int]:
        """Of the latest `limit` cases with this entity, those that had an event since then."""
        query = sa.select(_cases.number, _cases.last_seen).where(*_has_entity(label))
        found = self._rows.run(query.order_by(_entities.number.desc()).limit(limit))
        return [number for number, last_seen in found if last_seen >= since]

    # Retention

    def ended_before(self, time: float, limit: int) -> list[Case]:
        return self._find(_cases.overflowed.in_([False, True]), _cases.ended < time, limit=limit)

    def overflowed(self, before: float, keep: int, limit: int) -> list[Case]:
        """Those that a flood expired before then and nobody touched, but for the latest `keep`."""
        flooded = _cases.overflowed == sa.true(), _cases.ended.is_not(None)
        query = sa.select(_cases.ended).where(*flooded).order_by(_cases.ended.desc()).offset(keep).limit(1)
        if (last := self._rows.run(query).scalar()) is None:
            return []
        untouched = (column.is_(None) for column in (_cases.verdict, _cases.note, _cases.handed_out))
        return self._find(*flooded, _cases.ended <= min(last, before), *untouched, limit=limit)

    def delete(self, cases: Iterable[Case]) -> None:
        self._rows.write("delete", cases)

    def _find(self, *conditions: Any, order: Sequence[Any] = (), limit: int | None = None) -> list[Case]:
        self.flush()
        found = self._rows.find(*conditions, order=order, limit=limit)
        return [self.staged.get(case.number, case) for case in found]

    def _scalar(self, value: Any, *conditions: Any) -> Any:
        self.flush()
        return self._rows.run(sa.select(value).where(*conditions)).scalar()


def _has_entity(label: str) -> list[Any]:
    is_same = _entities.queue_id == _cases.queue_id, _entities.number == _cases.number
    return [*is_same, _entities.label == to_json(label)]


def _conditions(wanted: CaseFilter, queue_id: int) -> list[Any]:
    """Those of the filter that time alone cannot change."""
    conditions: list[Any] = [_cases.verdict.in_(wanted.verdicts)] if wanted.verdicts else []
    if wanted.since is not None:
        conditions.append(_cases.last_seen >= wanted.since)
    if wanted.until is not None:
        conditions.append(_cases.first_seen < wanted.until)
    if wanted.judged_since is not None or wanted.order == "judged":
        conditions.append(_cases.judged >= (wanted.judged_since or 0.0))
    if wanted.judged_before is not None:
        is_earlier = (_cases.judged < wanted.judged_before) | (_cases.number < wanted.before)
        conditions += [_cases.judged <= wanted.judged_before, is_earlier]
    if wanted.kind is not None:
        conditions.append(_cases.kind == to_json(wanted.kind))
    if wanted.host_hash is not None:
        conditions.append(_cases.host_hash == wanted.host_hash)
    if wanted.numbers is not None:
        conditions.append(_cases.number.in_(wanted.numbers))
    if wanted.hashes is not None:
        hashes: Any = sa.bindparam("hashes", wanted.hashes, literal_execute=True)
        conditions.append(_cases.key_hash.in_(hashes) | _cases.kind_hash.in_(hashes))
    if wanted.severe_from is not None:
        conditions.append(
            (_cases.rule == Rule.ALWAYS_INSPECT.value) | (_cases.severity >= wanted.severe_from)
        )
    if wanted.least_events is not None:
        conditions.append(_cases.event_count >= wanted.least_events)
    if text := wanted.search:
        in_content = contains_text(text, _contents.events, _contents.value_counts)
        noted = sa.select(_changes.number).where(
            _changes.queue_id == queue_id, contains_text(text, _changes.note)
        )
        conditions.append(
            contains_text(text, _cases.kind, _cases.host)
            | sa.exists().where(_HAS_CONTENT, in_content)
            | _cases.number.in_(noted)
        )
    return conditions
