"""Each event's key, kind and host. They depend on that event alone, so they hold across calls."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Integers, Mask
from decisions.cases import KeyColumns
from decisions.hashing import short_hash
from decisions.presets import setting_aside
from decisions.queues.options import QueueOptions
from decisions.scoring import ScoredEvents
from ingest import Table, canonical_label
from ingest.multivalue import items_of, plain_values
from ingest.table.cells import fold
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay
from ingest.tools import ANY_TOOL, Recognised, recognise
from ingest.tools.keys import key_numbers, keys_of
from ingest.tools.spelling import plain_name
from storage.queues.records import NO_HOST

_KIND = re.compile(r"(^|_)(signature|rule|alert|title|kind|type|category|action|name)")
_HOST = re.compile(
    r"(^|_)(host|hostname|computer|computername|machine|machinename|device|agent|asset)($|_name$)"
)
_LONGEST_KIND = 200


class Key(NamedTuple):
    labels: dict[str, str | None]  # canonical, by plain names
    kind_field: str
    title: Any
    host: Any

    @property
    def kind(self) -> tuple[str, str | None]:
        return self.kind_field, self.labels.get(self.kind_field)

    def kind_in_words(self, written: Any) -> str:
        """`written` is the kind's value as an event has it."""
        return (
            ": ".join({str(part): None for part in (written, self.title) if part is not None})[:_LONGEST_KIND]
            or "(none)"
        )


class Keys:
    """`numbers` has an entry for each event, which just those with equal keys share.

    The key is the fields that the options name. For an event that has none of them, it is its tool's.
    """

    def __init__(self, events: ScoredEvents, options: QueueOptions, excused: Mask) -> None:
        self._host_field = options.host_field
        table = events.encoded.table
        self.fields = options.group_by or (None if events.known else options.features) or ()
        aside = [*options.ignore, options.deduplicate_by]
        self.recognised = events.known or recognise(setting_aside(ANY_TOOL, aside), table)
        self._columns = KeyColumns.of_fields(events.encoded, self.fields)
        self.by_fields = np.zeros(len(table), bool)
        for codes, _ in self._columns.labelled:
            self.by_fields |= codes >= 0
        self.numbers: Integers = np.zeros(len(table), np.int64)
        if len(table) > 1 and self.by_fields.any():
            self.numbers = self._columns.numbered([excused])
        if len(table) > 1 and not self.by_fields.all():
            of_tool = 2 * key_numbers(self.recognised) + excused
            self.numbers = np.where(self.by_fields, self.numbers, self.numbers.max() + 1 + of_tool)

    def of(self, rows: Integers, recognised: Recognised | None = None) -> list[Key]:
        recognised, by_fields = recognised or self.recognised.take(rows), self.by_fields[rows]
        is_foreign, nothing = recognised.foreign, [None] * len(rows)
        labels: list[Any] = nothing if by_fields.all() else keys_of(recognised)
        titles = nothing if by_fields.all() else recognised.facts("title_fields")
        names = list(map(plain_name, self.fields))
        named = zip(*self._columns.labels(rows), strict=True) if names else nothing
        found = zip(by_fields.tolist(), is_foreign.tolist(), named, labels, titles, strict=True)
        keys = []
        for (has_fields, foreign, values, key, title), host in zip(
            found, self._hosts(recognised), strict=True
        ):
            if has_fields:
                keys.append(Key(dict(zip(names, values or (), strict=True)), names[0], None, host))
            else:
                keys.append(
                    Key(key, _likely_kind(tuple(key)) if foreign else next(iter(key), ""), title, host)
                )
        return keys

    def _hosts(self, recognised: Recognised) -> list[Any]:
        """Where no tool says, a field that is named like a host, or else the key's second."""
        table = recognised.table
        if self._host_field:
            hosts, rows, names = [None] * len(table), np.arange(len(table)), [self._host_field]
        else:
            hosts, rows = recognised.facts("host_fields"), np.flatnonzero(recognised.foreign)
            names = [
                name for name in self.fields or table.fields if len(rows) and _HOST.search(plain_name(name))
            ]
        for name in reversed(names or self.fields[1:2]):
            for row, value in reversed(plain_values(table, name, rows)):
                hosts[row] = value
        return hosts


def host_hash(host: Any, secret: bytes) -> int:
    return short_hash(("host", label), secret) if (label := canonical_label(host)) else NO_HOST


def with_gathered(table: Table, names: Iterable[str]) -> Table:
    """The table, in which each name of an object or of a path through a list is a field of its values."""
    columns = {}
    for name in (name for name in names if not table.find(name)):
        values: list[set[str]] = [set() for _ in range(len(table))]
        inside = [field for field in table.names if fold(field).startswith(f"{fold(name)}.")]
        for field in [name, *inside]:
            if items := items_of(table, field):
                prefix = "" if field == name else f"{field[len(name) + 1 :]}="
                for row, code in zip(items.rows.tolist(), items.codes.tolist(), strict=True):
                    values[row].add(prefix + items.texts[code])
        if any(values):
            columns[name] = ListColumn([sorted(each) or None for each in values])
    return Overlay(table, columns) if columns else table


@lru_cache(maxsize=256)
def _likely_kind(names: tuple[str, ...]) -> str:
    return next(filter(_KIND.search, names), next(iter(names), ""))
