"""Each draft joins the open case of its key, or opens one."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from core.lazy import once_each
from decisions.queues import lifecycle
from decisions.queues.entities import entity_rows, with_entities
from decisions.queues.intake.drafts import Draft
from decisions.queues.intake.samples import KEPT_FOR_NEW_VALUES, thinned
from decisions.queues.intake.values import added_counts, bounded_counts
from decisions.queues.options import HOUR
from decisions.queues.priority.novelty import burst_of, novelty_of, update_frequency
from decisions.queues.queue import Queue
from decisions.queues.severity import is_severe
from decisions.queues.totals import in_hour
from storage.queues.records import Case, Content, Frequency

_CLEARLY_WORSE = math.log(3)  # in log-odds
_MOST_NEW_FIELDS, _MOST_NEW_VALUES = 10, 5  # that a case lists


def add_to_cases(queue: Queue, drafts: Sequence[Draft]) -> list[int]:
    """Returns the number of each draft's case."""
    arrived = [draft.case for draft in drafts]
    queue.weights.load(filter(is_severe, arrived))
    cases = queue.cases.joinable({case.key_hash for case in arrived})
    stored = queue.rows.contents.get(case.number for case in cases.values())
    contents = dict(stored)
    for (later, content), unusual in zip(drafts, _how_unusual(queue, arrived), strict=True):
        if (case := cases.get(later.key_hash)) is None:
            cases[later.key_hash] = case = lifecycle.open_case(queue, later, **unusual)
            contents[case.number] = Content(case.number, *content[1:])
        else:
            leads = (later.rule, later.prior) > (case.rule, case.prior)
            cases[later.key_hash] = _join(queue, case, later._replace(**unusual))
            contents[case.number] = _joined_content(contents[case.number], content, leads)
    save_contents(queue, stored, contents)
    queue.totals[in_hour(queue.now, "cases")] += len(contents) - len(stored)
    return [cases[case.key_hash].number for case in arrived]


def save_contents(queue: Queue, stored: dict[int, Content], contents: dict[int, Content]) -> None:
    """Entities are only ever added, at the end of a case's list."""
    known = {number: len(content.entities) for number, content in stored.items()}
    entities = entity_rows((number, x.entities[known.get(number, 0) :]) for number, x in contents.items())
    queue.rows.contents.write("insert", (x for x in contents.values() if x.number not in stored))
    queue.rows.contents.write("update", map(contents.__getitem__, stored))
    queue.rows.entities.write("insert", entities)


def highest(case: Case, other: Case) -> Case:
    """The case, with the higher of the two scores and of each value."""
    return case._replace(
        prior=max(case.prior, other.prior),
        severity=max((x for x in (case.severity, other.severity) if x is not None), default=None),
        attack_value=max(case.attack_value, other.attack_value),
        inspection_cost=max(case.inspection_cost, other.inspection_cost),
    )


def _how_unusual(queue: Queue, cases: Sequence[Case]) -> list[dict[str, Any]]:
    """Counts the events, and returns each case's fields for novelty and bursts."""
    hour = int(queue.now // HOUR)
    counts: dict[int, int] = defaultdict(int)
    for case in cases:
        counts[case.key_hash] += case.event_count
        counts[case.kind_hash] += case.event_count
    earlier = queue.rows.frequencies.get(hashes := sorted(counts))
    seen = {hash: update_frequency(earlier.get(hash), hash, hour, counts[hash]) for hash in hashes}
    queue.rows.frequencies.write("replace", seen.values())
    age = hour - int((queue.state.started or queue.now) // HOUR) + 1

    def fields(past: tuple[Any, ...]) -> dict[str, Any]:
        key, kind = Frequency(0, *past[0]), seen[past[1]]
        (novelty, why_novel), (burst, why_burst) = novelty_of(key, kind, age), burst_of(key, age)
        return {"novelty": novelty, "novelty_reason": why_novel, "burst": burst, "burst_reason": why_burst}

    # The keys of a flood have the same past.
    return once_each(fields, [(seen[case.key_hash][1:], case.kind_hash) for case in cases])


def _join(queue: Queue, case: Case, later: Case) -> Case:
    joined = highest(case, later)._replace(
        event_count=case.event_count + later.event_count,
        last_seen=queue.now,
        rule=max(case.rule, later.rule),
        asset_times=max(case.asset_times, later.asset_times),
        has_new_values=case.has_new_values or later.has_new_values,
    )
    if later.novelty > case.novelty:
        joined = joined._replace(novelty=later.novelty, novelty_reason=later.novelty_reason)
    if later.burst > case.burst:
        joined = joined._replace(burst=later.burst, burst_reason=later.burst_reason)
    # What makes a case clearly worse must get a whole wait, and not the last minute of the earlier one.
    rise = max(later.prior - case.prior, later.novelty + later.burst - case.novelty - case.burst)
    is_worse = rise > _CLEARLY_WORSE or joined.has_new_values > case.has_new_values or joined.rule > case.rule
    return lifecycle.update_open(queue, case, joined, waits_anew=is_worse)


def _joined_content(content: Content, later: Content, leads: bool) -> Content:
    events, offset = [*content.events, *later.events], len(content.events)
    lead = offset + later.lead if leads else content.lead
    with_news = [*(content.new_value_events or ()), *(offset + x for x in later.new_value_events or ())]
    with_news = with_news[-KEPT_FOR_NEW_VALUES:]
    kept = thinned(events, [lead, *with_news])
    new = dict(later.new_values or {})
    for name, values in (content.new_values or {}).items():
        new[name] = [*new.get(name, ()), *values][:_MOST_NEW_VALUES]
    distinct = dict(content.distinct_values or {})
    distinct |= {
        name: max(count, distinct.get(name, 0)) for name, count in (later.distinct_values or {}).items()
    }
    counts, more = bounded_counts(added_counts(content.value_counts, later.value_counts), distinct)
    return content._replace(
        features=later.features if leads else content.features,
        entities=with_entities(content.entities, later.entities),
        lead=kept.index(lead),
        value_counts=counts,
        distinct_values=more,
        new_values=dict(list(new.items())[:_MOST_NEW_FIELDS]) or None,
        new_value_events=list(map(kept.index, with_news)) or None,
        defaulted=sorted({*(content.defaulted or ()), *(later.defaulted or ())}) or None,
        events=[events[place] for place in kept],
    )
