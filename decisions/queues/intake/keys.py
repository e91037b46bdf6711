"""Each event's key, kind and host. They depend on that event alone, so they hold across calls."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from core.arrays import Integers
from core.errors import InvalidError
from decisions.cases import KeyColumns
from decisions.presets import setting_aside
from decisions.queues.options import QueueOptions
from decisions.scoring import ScoredEvents
from ingest import Table
from ingest.multivalue import items_of
from ingest.table.cells import fold
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay
from ingest.tools import Tool, recognise
from ingest.tools.bookkeeping import BOOKKEEPING, MESSAGES, PER_OCCURRENCE, SERIALS
from ingest.tools.keys import key_numbers, keys_of
from ingest.tools.spelling import plain_name

_KIND = re.compile(r"(^|_)(signature|rule|alert|title|kind|type|category|action|name)")
_HOST = re.compile(
    r"(^|_)(host|hostname|computer|computername|machine|machinename|device|agent|asset)($|_name$)"
)
_LONGEST_KIND = 200
_ANY_TOOL = Tool(volatile=(*BOOKKEEPING, *PER_OCCURRENCE), serials=SERIALS, messages=MESSAGES)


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
        parts = (str(part) for part in (written, self.title) if part is not None)
        return ": ".join(dict.fromkeys(parts))[:_LONGEST_KIND] or "(none)"


class Keys:
    """`numbers` has an entry for each event, which just those with equal keys share."""

    def __init__(self, events: ScoredEvents, options: QueueOptions) -> None:
        self._events, self._host_field = events, options.host_field
        self._fields = options.group_by or (None if events.known else options.features)
        self._tool = events.known.tool if events.known else None
        table, excused = events.encoded.table, events.excused
        if self._fields:
            self._columns = KeyColumns.of_fields(events.encoded, self._fields)
        elif not events.known:
            self._tool = setting_aside(_ANY_TOOL, [*options.ignore, options.deduplicate_by])
        self.numbers: Integers = np.zeros(1, np.int64)
        if len(table) > 1 and self._fields:
            self.numbers = self._columns.numbered(excused)
        elif len(table) > 1 and self._tool:
            self.numbers = 2 * key_numbers(events.known or recognise(self._tool, table)) + sum(excused)

    def of(self, rows: Integers) -> list[Key]:
        whole = self._events.encoded.table
        is_whole = len(rows) == len(whole) == 1
        table = whole if is_whole else whole.take(rows)
        recognised = self._tool and ((is_whole and self._events.known) or recognise(self._tool, table))
        if self._fields:
            names = list(map(plain_name, self._fields))
            keys = [
                dict(zip(names, row, strict=True)) for row in zip(*self._columns.labels(rows), strict=True)
            ]
        elif recognised:
            keys = list(keys_of(recognised))

        nothing = [None] * len(rows)
        hosts = recognised.facts("host_fields") if recognised else nothing
        if field := self._host_field or (None if self._events.known else self._likely_host()):
            hosts = table.values(field) if table.find(field) else nothing
        titles = recognised.facts("title_fields") if recognised and not self._fields else nothing
        is_ordered = self._fields or self._events.known
        return [
            Key(key, next(iter(key), "") if is_ordered else _first(_KIND, key, key), title, host)
            for key, title, host in zip(keys, titles, hosts, strict=True)
        ]

    def _likely_host(self) -> str:
        """A field that is named like a host, or else the key's second."""
        if self._fields:
            return _first(_HOST, self._fields, self._fields[1:])
        return _first(_HOST, self._events.encoded.table.names, ())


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


def require_key(table: Table, options: QueueOptions) -> None:
    """An event may lack some of its key's fields. Lacking all, it is the wrong log or a misspelt option."""
    if options.group_by and not any(map(table.find, options.group_by)):
        raise InvalidError(
            f"No event has any of the queue's `group_by` fields: {', '.join(options.group_by)}. "
            "Send that log, or change the option.",
            field="group_by",
        )


def _first(pattern: re.Pattern[str], names: Iterable[str], otherwise: Iterable[str]) -> str:
    return next((name for name in names if pattern.search(plain_name(name))), next(iter(otherwise), ""))
