"""Cases as far as one call's events make them, before they open or join the stored ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from core.arrays import Floats, Integers
from decisions.cases import Cases
from decisions.hashing import short_hash
from decisions.queues.entities import with_entities
from decisions.queues.intake.arrivals import Arrivals
from decisions.queues.intake.keys import host_hash
from decisions.queues.intake.samples import KEPT, KEPT_FOR_NEW_VALUES, bounded, sample_rows, shortened
from decisions.queues.intake.values import NewValue, bounded_counts, count_values, find_new_values
from decisions.queues.options import UNREADABLE
from decisions.queues.queue import Queue
from ingest import Table
from ingest.table.cells import to_text
from ingest.tools.keys import steady_fields
from ingest.tools.spelling import plain_name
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
        self._all = recognised = arrivals.keys.recognised(rows)
        self._leads = recognised if len(cases) == len(rows) else arrivals.keys.recognised(rows[cases.leads])
        self._keys = arrivals.keys.of(rows[cases.leads], self._leads)

        may_vary = arrivals.keys.by_fields[rows].copy()  # Any other key holds all that copies share.
        for log, own in recognised.logs:
            may_vary |= own & (log.key_fields is not None)
        self._is_listed = may_vary[cases.leads].tolist()
        ignored = set(map(plain_name, [*arrivals.options.ignore, arrivals.options.deduplicate_by or ""]))
        self._fields = [
            x for x in steady_fields(recognised.table, recognised, may_vary) if x.name not in ignored
        ]
        self._counts = count_values(self._fields, cases.of_event, [key.labels for key in self._keys])
        hashed = cache(partial(short_hash, secret=arrivals.secret))
        self._kinds = [hashed(("kind", key.kind)) for key in self._keys]
        self._rules = list(map(Rule, self._highest(arrivals.rules)))

    def find_new_values(self, queue: Queue) -> list[NewValue]:
        """A key of a few listed fields is left to novelty. A suppressed case's values stay new."""
        parts = zip(self._kinds, self._keys, self._counts, self._rules, strict=True)
        cases = {
            number: (kind, {} if self._is_listed[number] else key.labels, counts)
            for number, (kind, key, counts, rule) in enumerate(parts)
            if rule is not Rule.NEVER_INSPECT
        }
        return list(find_new_values(queue, cases, self._arrivals.secret))

    def build(self, now: float, new_values: Sequence[NewValue] = ()) -> list[Draft]:
        keys = self._written_keys()
        contents = self._contents(keys, new_values)
        return list(map(Draft, self._cases(keys, contents, now), contents))

    def _cases(self, written: list[dict[str, Any]], contents: list[Content], now: float) -> Iterable[Case]:
        arrivals = self._arrivals
        hash_of_host = cache(partial(host_hash, secret=arrivals.secret))
        priors = logit(np.clip(self._highest(arrivals.scores), _SUREST, 1 - _SUREST)).tolist()
        severities = self._highest(np.nan_to_num(arrivals.severities, nan=-1.0))
        amounts = map(
            self._highest, (arrivals.attack_values, arrivals.asset_times, arrivals.inspection_costs)
        )
        columns = self._keys, written, contents, self._kinds, self.cases.sizes().tolist(), self._rules, priors
        for key, values, content, kind, size, rule, prior, severity, value, times, cost in zip(
            *columns, severities, *amounts, strict=True
        ):
            yield Case(
                number=0,
                key_hash=short_hash([key.labels, rule is Rule.NEVER_INSPECT], arrivals.secret),
                kind_hash=kind,
                host_hash=hash_of_host(to_text(host := shortened(key.host))),
                kind=key.kind_in_words(next(iter(values.values()), None)),
                host=host,
                event_count=size,
                first_seen=now,
                last_seen=now,
                rule=rule,
                prior=prior,
                severity=None if severity < 0 else severity,
                attack_value=value,
                asset_times=times,
                inspection_cost=cost,
                has_new_values=content.new_values is not None,
            )

    def _contents(self, keys: list[dict[str, Any]], new_values: Sequence[NewValue]) -> list[Content]:
        arrivals, table = self._arrivals, self._all.table
        spelling = cache(lambda name: next(iter(table.spellings(name)), name))
        new, needed = self._locate(new_values)
        samples = sample_rows(self._fields, self.cases, needed)
        sampled = list(chain.from_iterable(samples))
        named = set(map(plain_name, arrivals.named))
        events = (bounded(event, named) for event in table.events(sampled))
        entities = self._entities()
        defaulted = {
            name: self.cases.any(rows[self._rows]) for name, rows in arrivals.defaulted.items() if rows.any()
        }
        contents = []
        parts = zip(keys, self._features(), samples, self.cases.leads.tolist(), self._counts, strict=True)
        for number, (key, features, rows, lead, counts) in enumerate(parts):
            counts, distinct = bounded_counts({spelling(name): own for name, own in counts.items()}, None)
            contents.append(
                Content(
                    number=0,
                    key=key,
                    features=features,
                    entities=entities[number],
                    lead=rows.index(lead),
                    value_counts=counts,
                    distinct_values=distinct,
                    new_values=new.get(number),
                    new_value_events=list(map(rows.index, needed[number])) if number in needed else None,
                    defaulted=[name for name, cases in defaulted.items() if cases[number]] or None,
                    events=list(islice(events, len(rows))),
                )
            )
        return contents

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
        written = cache(partial(_written, table))

        @cache
        def columns(name: str, by_fields: bool) -> list[tuple[str, list[Any]]]:
            spellings = own_names[name] if by_fields else table.spellings(name)
            return [(spelling, written(spelling)) for spelling in spellings] or [(name, [None] * len(table))]

        keys = []
        by_fields = self._arrivals.keys.by_fields[self._rows[self.cases.leads]].tolist()
        for place, (key, has_fields) in enumerate(zip(self._keys, by_fields, strict=True)):
            values = {}
            names = {key.kind_field: ""} | key.labels if key.labels or key.kind_field else {}
            for name in islice(names, _MOST_KEY_FIELDS):
                for spelling, column in columns(name, has_fields):  # noqa: B007
                    if column[place] is not None:
                        break
                values[spelling] = column[place]
            keys.append(values)
        return keys

    def _features(self) -> list[dict[str, Any] | None]:
        """None where the key's fields are the features, as they are for a record that has none of them."""
        options, table, names = self._arrivals.options, self._leads.table, self._arrivals.features
        if options.fixed_features:
            names = [*(names or options.group_by or ()), *options.fixed_features]
        ignored = set(map(table.find, options.ignore))
        features: list[dict[str, Any]] = [{} for _ in range(len(table))]
        for name in (field for field in map(table.find, names or ()) if field and field not in ignored):
            for own, value in zip(features, _written(table, name), strict=True):
                if value is not None:
                    own[name] = value
        return [own or None for own in features]

    def _entities(self) -> list[list[str]]:
        """Each case's host, and those of its first event and of each that brings it another value."""
        of_event, fields = self.cases.of_event, self._arrivals.options.entity_fields
        firsts: list[Integers] = [np.unique(of_event, return_index=True)[1]]
        names = list(map(plain_name, fields or (x for log, _ in self._all.logs for x in log.entity_fields)))
        for name, rows, codes, labels in self._fields:
            if any(each.startswith(name) for each in names):  # A path may lead into a list.
                firsts.append(rows[np.unique(of_event[rows] * len(labels) + codes, return_index=True)[1]])
        rows = np.unique(np.concatenate(firsts))
        found: list[list[str]] = [
            [text] if (text := to_text(key.host)) and not fields else [] for key in self._keys
        ]
        for case, own in zip(of_event[rows].tolist(), self._all.entities(rows, fields), strict=True):
            found[case] += own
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


def _written(table: Table, name: str) -> list[Any]:
    return [x if type(x) is int else shortened(x) for x in table.ids(name, np.arange(len(table)))]
