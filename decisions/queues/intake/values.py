"""The values that cases' events have: how often each comes, and which are new to their kind."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import filterfalse, islice
from typing import NamedTuple
from zlib import crc32

import numpy as np

from core.arrays import Integers
from decisions.hashing import short_hash
from decisions.queues.options import HOUR
from decisions.queues.priority.new_values import MOST_VALUES, remember
from decisions.queues.queue import Queue
from ingest.table.cells import is_number
from ingest.tools.keys import KeyField

ValueCounts = dict[str, dict[str, int]]  # by field and value

_COUNTED_FIELDS, _COUNTED_VALUES, LONGEST_COUNTED = 40, 32, 200  # in one case
_CODE = re.compile(r"(port|_p|id|code|type|user|account|name)$")
_NAMES = ""  # stands for a field whose values are the names of the others


class NewValue(NamedTuple):
    case: int
    field: str
    label: str


class Tally:
    """How many of each case's events have each value, for the fields that are not in its key."""

    def __init__(
        self, fields: Sequence[KeyField], of_event: Integers, keys: Sequence[Mapping[str, object]]
    ) -> None:
        """All fields are counted in one pass, as numbers that stand for a case and a value."""
        shared = set(keys[0]).intersection(*keys)
        fields = [field for field in fields if field.name not in shared]
        places: dict[tuple[str, str], int] = {}
        recoded = [[places.setdefault((x.name, label), len(places)) for label in x.labels] for x in fields]
        width, self._values, self._count = len(places) or 1, list(places), len(keys)
        cells = [
            of_event[x.rows] * width + np.take(own, x.codes) for x, own in zip(fields, recoded, strict=True)
        ]
        pairs, sizes = np.unique(np.concatenate([of_event[:0], *cells]), return_counts=True)
        entries = np.array([*np.divmod(pairs, width), sizes])
        if max(map(len, keys)) > len(shared):
            listed = zip(*entries[:2].tolist(), strict=True)
            entries = entries[:, [self._values[value][0] not in keys[case] for case, value in listed]]
        self._entries = entries

    def firsts(self, group_of_case: Integers) -> Iterator[tuple[int, str, str]]:
        """For each value in each group of cases, the first case that has it, its field and its label."""
        cases, values, _ = self._entries
        _, places = np.unique(group_of_case[cases] * len(self._values) + values, return_index=True)
        for case, value in zip(cases[places].tolist(), values[places].tolist(), strict=True):
            yield case, *self._values[value]

    def counts(self, spellings: Mapping[str, str]) -> list[ValueCounts]:
        names = [spellings[name][:LONGEST_COUNTED] for name, _ in self._values]
        labels = [_cut(label) for _, label in self._values]
        counts: list[ValueCounts] = [{} for _ in range(self._count)]
        for case, value, size in zip(*self._entries.tolist(), strict=True):
            counts[case].setdefault(names[value], {})[labels[value]] = size
        return counts


def bounded_counts(
    counts: ValueCounts, distinct: dict[str, int] | None
) -> tuple[ValueCounts, dict[str, int] | None]:
    """The commonest values, and the least number of values of each field that has had more."""
    if len(counts) <= _COUNTED_FIELDS and max(map(len, counts.values()), default=0) <= _COUNTED_VALUES:
        return counts, distinct or None
    kept, more = {}, dict(distinct or {})
    for name, own in islice(counts.items(), _COUNTED_FIELDS):
        if len(own) > _COUNTED_VALUES:
            more[name] = max(more.get(name, 0), len(own))
            # Of equally rare ones the latest stay, so that one which becomes common can get in.
            own = dict(sorted(own.items(), key=lambda item: item[1])[-_COUNTED_VALUES:])
        kept[name] = own
    return kept, more or None


def added_counts(first: ValueCounts, second: ValueCounts) -> ValueCounts:
    added = {name: dict(own) for name, own in first.items()}
    for name, own in second.items():
        counts = added.setdefault(name, {})
        for label, count in own.items():
            counts[label] = counts.get(label, 0) + count
    return added


def find_new_values(
    queue: Queue, seen: Iterable[tuple[int, int, str, str]], secret: bytes
) -> Iterator[NewValue]:
    """Remembers values, each given as a kind, a case, a field and a label. Yields the noticed ones."""
    of_kinds: dict[int, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for kind, case, name, label in seen:
        of_kinds[kind][name].setdefault(label, case)
    earlier, records = queue.rows.kind_values.get(of_kinds), []
    for kind, own in of_kinds.items():
        meanings: dict[int, tuple[int, str, str]] = {}
        values: dict[str, list[int]] = {_NAMES: []}
        for name, labels in islice(own.items(), MOST_VALUES):
            hashes = values[f"{_hash(_NAMES, name, secret):x}"] = []
            for label, case in islice(labels.items(), MOST_VALUES + 1):
                hashes.append(hash := _hash(name, label, secret))
                meanings[hash] = case, name, label
            values[_NAMES].append(hash := _hash(_NAMES, name, secret))
            meanings[hash] = meanings[hashes[0]]
        record, noticed = remember(earlier.get(kind), kind, int(queue.now // HOUR), values)
        records.append(record)
        yield from filterfalse(_is_quantity, (NewValue(*meanings[hash]) for hash in noticed))
    queue.rows.kind_values.write(
        "replace", (record for record in records if record != earlier.get(record.hash))
    )


def _is_quantity(new: NewValue) -> bool:
    """A size or a count that has not come before says little. A new port or user id says more."""
    return is_number(new.label) and not _CODE.search(new.field)


def _hash(name: str, label: str, secret: bytes) -> int:
    """32 bits, since a collision only lets one value pass for a known one. Short ones are cached."""
    return (_kept_hash if len(label) <= LONGEST_COUNTED else short_hash)((name, label), secret) & 0xFFFFFFFF


_kept_hash = lru_cache(maxsize=16_384)(short_hash)


def _cut(label: str) -> str:
    """Long values that differ only near their ends stay apart."""
    return (
        label
        if len(label) <= LONGEST_COUNTED
        else f"{label[: LONGEST_COUNTED - 10]}… {crc32(label.encode(errors='replace')):08x}"
    )
