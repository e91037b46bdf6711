"""A case's hosts, addresses and accounts, and the other cases that share them."""

import ipaddress
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import itemgetter

from decisions.queues.options import WEEK
from decisions.queues.queue import Queue
from decisions.queues.severity import is_severe
from decisions.queues.times import timestamp
from decisions.queues.views import RelatedCase
from storage.queues.records import Case

MOST_ENTITIES, LONGEST_ENTITY, MOST_RELATED = 20, 256, 20
_LOOKED_AT = 50  # of the latest cases with each entity. One with more is common, however many it has.


def entity_label(text: str) -> str:
    """One spelling for each entity."""
    label = text.strip().casefold()
    if label.count(":") > 1:
        with suppress(ValueError):
            address = ipaddress.IPv6Address(label)
            return str(address.ipv4_mapped or address)
    return label


def entity_rows(by_case: Iterable[tuple[int, Iterable[str]]]) -> list[tuple[str, int]]:
    """The rows of `Entity`, in the order of their labels."""
    return sorted(((entity_label(x), number) for number, texts in by_case for x in texts), key=itemgetter(0))


def with_entities(known: Sequence[str], more: Iterable[str]) -> list[str]:
    """The known ones, and then those that are not among them, as far as there is room."""
    by_label: dict[str, str] = {}
    for text in (*known, *more):
        if len(text) <= LONGEST_ENTITY:
            by_label.setdefault(entity_label(text), text)
    return list(by_label.values())[:MOST_ENTITIES]


def related_cases(queue: Queue, case: Case, entities: Sequence[str]) -> list[RelatedCase]:
    """By the rarest entity that they share. Then each kind comes once before any comes again."""
    sharing = {
        text: queue.cases.sharing(entity_label(text), queue.now - WEEK, _LOOKED_AT) for text in entities
    }
    shared: dict[int, list[str]] = defaultdict(list)
    for text in sorted(sharing, key=lambda text: len(sharing[text])):
        for number in sharing[text]:
            shared[number].append(text)
    shared.pop(case.number, None)
    others = queue.cases.get(list(shared)[: 2 * _LOOKED_AT])
    ranks, of_kind = {}, {case.kind_hash: 1}
    for number in sorted(others, reverse=True):
        kind = others[number].kind_hash
        of_kind[kind] = of_kind.get(kind, 0) + 1
        ranks[number] = len(sharing[shared[number][0]]), of_kind[kind]
    return [
        _describe(queue, others[x], shared[x]) for x in sorted(ranks, key=ranks.__getitem__)[:MOST_RELATED]
    ]


def _describe(queue: Queue, case: Case, shares: list[str]) -> RelatedCase:
    return RelatedCase(
        case_id=queue.case_id(case.number),
        shares=shares,
        state=case.state.value,
        kind=case.kind,
        host=case.host,
        count=case.event_count,
        severe=is_severe(case),
        last_seen=timestamp(case.last_seen),
        holder=case.holder,
        verdict=case.verdict,
        judged_by=case.judged_by,
    )
