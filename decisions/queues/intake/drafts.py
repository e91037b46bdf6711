"""Cases as far as one call's events make them, before they open or join the stored ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from core.arrays import Floats, Integers
from core.lazy import once_each
from decisions.cases import Cases
from decisions.hashing import short_hash
from decisions.queues.entities import with_entities
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.keys import Key, host_hash
from decisions.queues.intake.samples import (
    KEPT,
    KEPT_FOR_NEW_VALUES,
    all_shortened,
    bounded,
    sample_rows,
    shortened,
)
from decisions.queues.intake.values import NewValue, Tally, bounded_counts, find_new_values
from decisions.queues.options import UNREADABLE
from decisions.queues.queue import Queue
from ingest.table.cells import to_text
from ingest.table.headed import objects_of
from ingest.tools.keys import steady_fields
from ingest.tools.spelling import plain_name
from storage.queues.columns import records_of
from storage.queues.records import NO_HOST, Case, Content, Rule

_SUREST = 1e-4  # A score of 0 or 1 would leave history nothing to change.
_MOST_KEY_FIELDS = 100  # that a case shows


class Draft(NamedTuple):
    """Its number is 0."""

    case: Case
    content: Content


class Drafts:
    """The cases of some of a call's alerts. Rows here count those alerts."""

    def __init__(self, arrivals: Arrivals, rows: Integers) -> None:
        self._arrivals, self._rows = arrivals, rows
        # An event under `always_inspect` leads its case, so that the analyst sees what the rule found.
        merit = arrivals.scores[rows] + 2 * arrivals.rules[rows]
        numbers = arrivals.keys.numbers[rows]
        self.cases = cases = Cases.group(numbers, merit, np.zeros(len(rows), np.int64), None)
        self._all = recognised = arrivals.keys.recognised.take(rows)
        self._leads = recognised.take(cases.leads)
        self._keys = arrivals.keys.of(rows[cases.leads], self._leads)

        may_vary = arrivals.keys.by_fields[rows].copy()  # Any other key holds all that copies share.
        for log, own in recognised.logs:
            may_vary |= own & (log.key_fields is not None)
        self._is_listed = may_vary[cases.leads].tolist()
        ignored = set(map(plain_name, [*arrivals.options.ignore, arrivals.options.deduplicate_by or ""]))
        self._fields = [
            x for x in steady_fields(recognised.table, recognised, may_vary) if x.name not in ignored
        ]
        self._tally = Tally(self._fields, cases.of_event, [key.labels for key in self._keys])
        self._kinds = once_each(
            lambda kind: short_hash(("kind", kind), arrivals.secret), [x.kind for x in self._keys]
        )
        self._rules = once_each(Rule, self._highest(arrivals.rules))
        self._written: dict[str, list[Any]] = {}

    def find_new_values(self, queue: Queue) -> list[NewValue]:
        """A suppressed case's values stay new."""
        kinds, is_live = self._kinds, [rule != Rule.NEVER_INSPECT.value for rule in self._rules]
        groups = (np.unique(kinds, return_inverse=True)[1] + 1) * is_live
        values = chain(self._key_values(), self._tally.firsts(groups))
        seen = ((kinds[case], case, name, label) for case, name, label in values if is_live[case])
        return list(find_new_values(queue, seen, self._arrivals.secret))

    def build(self, now: float, new_values: Sequence[NewValue] = ()) -> list[Draft]:
        contents = self._contents(new_values)
        return records_of(Draft, case=self._cases(contents, now), content=contents)

    def _key_values(self) -> Iterator[tuple[int, str, str]]:
        """A key of a few listed fields is left to novelty."""
        for case, (key, is_listed) in enumerate(zip(self._keys, self._is_listed, strict=True)):
            if not is_listed:
                yield from ((case, name, label) for name, label in key.labels.items() if label is not None)

    def _cases(self, contents: list[Content], now: float) -> list[Case]:
        arrivals, keys, secret = self._arrivals, self._keys, self._arrivals.secret
        hosts, never = all_shortened(key.host for key in keys), Rule.NEVER_INSPECT
        kinds = (next(iter(content.key.values()), None) for content in contents)
        severities = self._highest(np.fmax(arrivals.severities, -1.0))
        return records_of(
            Case,
            number=repeat(0),
            key_hash=[
                short_hash([x.labels, rule is never], secret)
                for x, rule in zip(keys, self._rules, strict=True)
            ],
            kind_hash=self._kinds,
            host_hash=once_each(partial(host_hash, secret=secret), list(map(to_text, hosts))),
            kind=map(Key.kind_in_words, keys, kinds),
            host=hosts,
            event_count=self.cases.sizes().tolist(),
            first_seen=repeat(now),
            last_seen=repeat(now),
            rule=self._rules,
            prior=logit(np.clip(self._highest(arrivals.scores), _SUREST, 1 - _SUREST)).tolist(),
            severity=[None if severity < 0 else severity for severity in severities],
            attack_value=self._highest(arrivals.attack_values),
            asset_times=self._highest(arrivals.asset_times),
            inspection_cost=self._highest(arrivals.inspection_costs),
            has_new_values=[content.new_values is not None for content in contents],
        )

    def _contents(self, new_values: Sequence[NewValue]) -> list[Content]:
        arrivals, table, numbers = self._arrivals, self._all.table, range(len(self.cases))
        new, needed = self._locate(new_values)
        samples = sample_rows(self._fields, self.cases, needed)
        named = set(map(plain_name, arrivals.named))
        events = (bounded(event, named) for event in table.events(list(chain.from_iterable(samples))))
        spellings = {x.name: next(iter(table.spellings(x.name)), x.name) for x in self._fields}
        counts, distinct = zip(*map(bounded_counts, self._tally.counts(spellings), repeat(None)), strict=True)
        defaulted: dict[int, list[str]] = defaultdict(list)
        for name, rows in arrivals.defaulted.items():
            for number in set(self.cases.of_event[rows[self._rows]].tolist()):
                defaulted[number].append(name)
        with_news = {number: list(map(samples[number].index, rows)) for number, rows in needed.items()}
        return records_of(
            Content,
            number=repeat(0),
            key=self._written_keys(),
            features=self._features(),
            entities=self._entities(),
            lead=map(list.index, samples, self.cases.leads.tolist()),
            value_counts=counts,
            distinct_values=distinct,
            new_values=map(new.get, numbers),
            new_value_events=map(with_news.get, numbers),
            defaulted=map(defaulted.get, numbers),
            events=[list(islice(events, len(rows))) for rows in samples],
        )

    def _locate(
        self, new_values: Sequence[NewValue]
    ) -> tuple[dict[int, dict[str, list[str]]], dict[int, list[int]]]:
        """By case, the new values as they were written, and the rows of some events that have them."""
        table, of_event = self._all.table, self.cases.of_event
        written: dict[int, dict[str, list[str]]] = defaultdict(dict)
        rows: dict[int, list[int]] = defaultdict(list)
        for case, name, label in sorted(set(new_values)):
            row = int(self.cases.leads[case])
            for field in (field for field in self._fields if field.name == name):
                has_it = np.array([each == label for each in field.labels])[field.codes]
                row = int(next(iter(field.rows[has_it & (of_event[field.rows] == case)]), row))
            for spelling in table.spellings(name):
                if text := to_text(table.ids(spelling, [row])[0]):
                    written[case].setdefault(spelling, []).append(shortened(text))
            if row not in rows[case] and len(rows[case]) < KEPT_FOR_NEW_VALUES:
                rows[case].append(row)
        return written, rows

    def _written_keys(self) -> list[dict[str, Any]]:
        table, fields = self._leads.table, self._arrivals.keys.fields
        own_names = {plain_name(name): [table.find(name) or name] for name in fields}

        def columns(shape: tuple[Any, ...]) -> list[list[tuple[str, list[Any]]]]:
            """For each field of a key, the values under each spelling of its name."""
            by_fields, kind_field, *names = shape
            shown = islice(
                dict.fromkeys([kind_field, *names] if names or kind_field else []), _MOST_KEY_FIELDS
            )
            return [
                [(x, self._as_written(x)) for x in (own_names[name] if by_fields else table.spellings(name))]
                or [(name, [None] * len(table))]
                for name in shown
            ]

        by_fields = self._arrivals.keys.by_fields[self._rows[self.cases.leads]].tolist()
        shapes = [(own, key.kind_field, *key.labels) for own, key in zip(by_fields, self._keys, strict=True)]
        keys: list[dict[str, Any]] = []
        for place, own in enumerate(once_each(columns, shapes)):
            keys.append(values := {})
            for spellings in own:
                for spelling, column in spellings:  # noqa: B007
                    if column[place] is not None:
                        break
                values[spelling] = column[place]
        return keys

    def _features(self) -> list[dict[str, Any] | None]:
        """None where the key's fields are the features, as they are for a record that has none of them."""
        options, table, names = self._arrivals.options, self._leads.table, self._arrivals.features
        if options.fixed_features:
            names = [*(names or options.group_by or ()), *options.fixed_features]
        ignored = set(map(table.find, options.ignore))
        columns = {x: self._as_written(x) for x in map(table.find, names or ()) if x and x not in ignored}
        return [own or None for own in objects_of(columns, len(table))]

    def _as_written(self, name: str) -> list[Any]:
        """Each lead's value."""
        if name not in self._written:
            self._written[name] = all_shortened(self._leads.table.ids(name, np.arange(len(self.cases))))
        return self._written[name]

    def _entities(self) -> list[list[str]]:
        """Each case's host, and those of its first event and of each that brings it another value."""
        of_event, fields = self.cases.of_event, self._arrivals.options.entity_fields
        rows = np.arange(len(of_event))
        if len(rows) > len(self.cases):
            firsts: list[Integers] = [np.unique(of_event, return_index=True)[1]]
            names = list(
                map(plain_name, fields or (x for log, _ in self._all.logs for x in log.entity_fields))
            )
            for name, own, codes, labels in self._fields:
                if any(each.startswith(name) for each in names):  # A path may lead into a list.
                    firsts.append(own[np.unique(of_event[own] * len(labels) + codes, return_index=True)[1]])
            rows = np.unique(np.concatenate(firsts))
        found: list[list[str]] = [
            [text] if (text := to_text(key.host)) and not fields else [] for key in self._keys
        ]
        for case, entities in zip(of_event[rows].tolist(), self._all.entities(rows, fields), strict=True):
            found[case] += entities
        return [with_entities((), dict.fromkeys(own)) for own in found]

    def _highest(self, values: Floats | Integers) -> list[Any]:
        return np.asarray(self.cases.highest(values[self._rows].astype(np.float64))).tolist()


def unreadable_draft(lines: Sequence[str], now: float, secret: bytes) -> Draft:
    """Nothing says that such text is harmless, so it has even odds."""
    hash = short_hash(UNREADABLE, secret)
    samples = [{"text": shortened(line)} for line in (*lines[:-1][: KEPT - 1], lines[-1])]
    case = Case(0, hash, hash + 1, NO_HOST, UNREADABLE, None, len(lines), now, now)
    key = {"spotcheck.input": "unreadable"}
    return Draft(case, Content(0, key, None, [], 0, {}, None, None, None, None, samples))
