"""What new options do to the cases that are waiting, which keep only samples of their events."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from core.arrays import Mask
from decisions.queues import lifecycle
from decisions.queues.entities import with_entities
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.drafts import Drafts
from decisions.queues.intake.filing import highest, save_contents
from decisions.queues.intake.matching import asset_times, has_field, in_force, matching, named_fields
from decisions.queues.intake.samples import SHORTENED
from decisions.queues.queue import CASES_AT_ONCE, Queue
from decisions.queues.transactions import write_transaction
from decisions.stores import Stores
from ingest import Table
from ingest.formats.json.shortening import table_within_limits
from ingest.tools.spelling import AnySpelling, plain_name
from storage.queues.case_rows import CaseFilter
from storage.queues.records import KEY_VERSION, Case, Content, Event, QueueRule, QueueState, Rule, State
from storage.queues.table_rows import TableRows

_RECENT_CASES = 200  # whose samples show whether a field exists

Stored = Sequence[tuple[Case, Content]]


def recheck_open_cases(state: QueueState, stores: Stores) -> None:
    """Goes from `recheck_from` down, a page in each transaction. Any process may carry it on."""
    while state.recheck_from:
        with write_transaction(stores, state.name) as queue:
            _recheck_page(queue, stores)
        state = queue.state


def _recheck_page(queue: Queue, stores: Stores) -> None:
    state = queue.state
    may_wait = CaseFilter([State.OPEN, State.IN_REVIEW], before=state.recheck_from + 1)
    cases = queue.cases.find(may_wait, CASES_AT_ONCE // 2)
    contents = queue.rows.contents.get(numbers := [case.number for case in cases])
    if state.key_version < KEY_VERSION and (waiting := [x for x in cases if x.state is State.OPEN]):
        _key_again(queue, [(case, contents[case.number]) for case in waiting], stores)
        cases = list(queue.cases.get(numbers).values())
    if cases:
        _apply_rules(queue, [(case, contents[case.number]) for case in cases])
    state.recheck_from = numbers[-1] - 1 if len(numbers) == CASES_AT_ONCE // 2 else 0
    if state.key_version < KEY_VERSION and not state.recheck_from:
        state.key_version = KEY_VERSION
        watch_fields(queue, set())


def watch_fields(queue: Queue, named_before: set[str]) -> None:
    """Notes which of the newly named fields the latest cases lack. Later events may still show them."""
    state, named = queue.state, named_fields(queue.options, queue.state.rules)
    new = named - named_before
    recent = queue.rows.contents.get(
        range(state.last_case, state.last_case - _RECENT_CASES, -1) if new else ()
    )
    table = _table([event for content in recent.values() for event in content.events])
    unseen = state.unseen_fields | {name: len(recent) for name in sorted(new) if not has_field(table, name)}
    state.unseen_fields = {name: alerts for name, alerts in unseen.items() if name in named}


def is_sure_of(case: Case, content: Content, fields: Sequence[str]) -> bool:
    """Whether what the samples have in these fields is all that the case's events had."""
    constant = (
        name for name, counts in content.value_counts.items() if [*counts.values()] == [case.event_count]
    )
    return _is_whole(case, content) or {*map(plain_name, fields)} <= {
        *map(plain_name, (*content.key, *constant))
    }


def _is_whole(case: Case, content: Content) -> bool:
    return case.event_count <= len(content.events) and not any(SHORTENED in event for event in content.events)


def _apply_rules(queue: Queue, stored: Stored) -> None:
    """A rule excuses a case only if it surely matches all of its events."""
    table = _table([event for _, content in stored for event in content.events])
    unseen = queue.state.unseen_fields
    queue.state.unseen_fields = {
        name: alerts for name, alerts in unseen.items() if not has_field(table, name)
    }
    sizes = [len(content.events) for _, content in stored]
    starts, rules = np.cumsum([0, *sizes[:-1]]), in_force(queue.state.rules, queue.now)
    severities = np.repeat(np.array([case.severity for case, _ in stored], np.float64), sizes)

    def all_match(among: Sequence[QueueRule]) -> Mask:
        return np.logical_and.reduceat(matching(table, among, "never_inspect", severities), starts)

    def is_constant(name: str) -> Mask:
        """A key leaves tokens and times out of its values, so its samples may still differ."""
        codes = table.categories(name)[0] if table.find(name) else np.zeros(len(table))
        return np.minimum.reduceat(codes, starts) == np.maximum.reduceat(codes, starts)

    always = np.logical_or.reduceat(matching(table, rules, "always_inspect", severities), starts)
    never = all_match(rules) & [_is_whole(case, content) for case, content in stored]
    for (fields, last_case), alike in groupby(sorted(rules, key=_scope_of), _scope_of):
        if (matched := all_match(list(alike)) & ~never).any():
            never |= matched & [
                case.rule is Rule.NEVER_INSPECT and case.number > last_case for case, _ in stored
            ]
            matched &= np.logical_and.reduce(list(map(is_constant, fields)))
            never |= matched & [is_sure_of(case, content, fields) for case, content in stored]
    times = np.maximum.reduceat(asset_times(table, queue.options), starts).tolist()
    queue.weights.load(case for case, _ in stored)
    for (case, _), is_always, is_never, own_times in zip(stored, always, never, times, strict=True):
        rule = Rule.ALWAYS_INSPECT if is_always else Rule.NEVER_INSPECT if is_never else Rule.NONE
        lifecycle.update_open(queue, case, case._replace(rule=rule, asset_times=own_times))


def _key_again(queue: Queue, stored: Stored, stores: Stores) -> None:
    """Reads each case's leading event as this release does, so that later events still join the case."""
    leads = _table([content.events[content.lead] for _, content in stored])
    arrivals = Arrivals(leads, queue.options.without_model(), queue.state.rules, queue.now, stores)
    if not len(arrivals.alerts):
        return
    drafts = Drafts(arrivals, arrivals.alerts)
    built, contents, moves = drafts.build(queue.now), {}, {}
    for row, place in zip(arrivals.alerts.tolist(), drafts.cases.of_event.tolist(), strict=True):
        (case, content), (fresh, fresh_content) = stored[row], built[place]
        changed = highest(case, fresh)
        contents[case.number] = content._replace(
            entities=with_entities(content.entities, fresh_content.entities)
        )
        if SHORTENED not in content.events[content.lead]:
            moves[case.key_hash] = fresh.key_hash
            changed = changed._replace(key_hash=fresh.key_hash, open_key=case.open_key and fresh.key_hash)
            changed = changed._replace(
                kind_hash=fresh.kind_hash, kind=fresh.kind, host_hash=fresh.host_hash, host=fresh.host
            )
            features = content.features if queue.options.model else fresh_content.features
            contents[case.number] = contents[case.number]._replace(key=fresh_content.key, features=features)
        lifecycle.update_open(queue, case, changed)
    save_contents(queue, {case.number: x for case, x in stored if case.number in contents}, contents)
    learnt: tuple[TableRows[Any], ...] = queue.rows.frequencies, queue.rows.weights
    for rows in learnt:
        moved = {moves[hash]: row._replace(hash=moves[hash]) for hash, row in rows.get(moves).items()}
        rows.write("replace", moved.values())


def _table(events: list[Event]) -> Table:
    return AnySpelling(table_within_limits(events))


def _scope_of(rule: QueueRule) -> tuple[list[str], int]:
    return sorted(rule["match"]), rule["last_case"]
