"""Cases: sets of events that one inspection settles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from core.arrays import Floats, Integers, Mask
from decisions.scoring import ScoredEvents
from ingest.tools.bookkeeping import is_message
from ingest.tools.keys import key_numbers
from ingest.tools.values import steady_messages
from models.features.distances import Space
from models.features.encoding import EncodedTable
from models.features.roles import names_a_subject
from models.features.schema import Schema, find_fields
from solver.features import Features
from solver.merge import find_repeats


@dataclass(frozen=True)
class Cases:
    """The game is played over cases. Each is led by its highest-scoring event, whose features it takes."""

    leads: Integers  # the leading event of each case, in input order
    of_event: Integers  # each event's case, or −1 for a record that is in none

    @classmethod
    def group(cls, keys: Integers, scores: Floats, tie_break: Integers, in_play: Mask | None) -> Self:
        """One case for each key. `tie_break` keeps the choice of leads independent of the input order."""
        events = np.arange(len(keys)) if in_play is None else np.flatnonzero(in_play)
        contenders = events
        for merit in (scores, tie_break, -np.arange(len(keys))):
            key, value = keys[contenders], merit[contenders]
            contenders = contenders[value == _highest(value, key, keys.max() + 1)[key]]

        case_of_key = np.full(keys.max() + 1, -1)
        case_of_key[keys[contenders]] = np.arange(len(contenders))
        of_event = np.full(len(keys), -1)
        of_event[events] = case_of_key[keys[events]]
        return cls(contenders, of_event)

    def __len__(self) -> int:
        return len(self.leads)

    def sizes(self) -> Integers:
        return np.bincount(self.of_event + 1, minlength=len(self) + 1)[1:]

    def highest(self, values: Floats | float) -> Floats | float:
        """A case is worth as much as its most valuable event: once, however often it repeats."""
        if isinstance(values, float):
            return values
        return _highest(values, self.of_event + 1, len(self) + 1)[1:]

    def any(self, matched: Mask) -> Mask:
        return np.bincount(self.of_event[matched] + 1, minlength=len(self) + 1)[1:] > 0


def copy_fields(space: Space) -> list[str]:
    """What features miss: who or what in values that look like ids, and log lines without their times."""
    subjects = (name for name, reason in space.left_out.items() if reason == "id" and names_a_subject(name))
    messages = (
        each.name for each in space.schema.features if each.kind != "number" and is_message(each.name)
    )
    return [*subjects, *messages]


class KeyColumns(NamedTuple):
    """The values that make events one case, within a call and across calls."""

    names: list[str]
    labelled: list[tuple[Integers, list[str]]]  # for each name, as from `Table.categories`
    numbers: Floats  # (events, any)

    @classmethod
    def of_fields(cls, encoded: EncodedTable, names: Sequence[str], copies: Sequence[str] = ()) -> Self:
        labelled = [
            _copy_labels(encoded, name) if name in copies else encoded.categories(name) for name in names
        ]
        return cls(list(names), labelled, np.empty((len(encoded), 0)))

    @classmethod
    def of_features(cls, encoded: EncodedTable, schema: Schema, copies: Sequence[str]) -> Self:
        """The values as they were sent, since a model's encoding blurs what it never saw in training."""
        names = dict.fromkeys([*(feature.name for feature in schema.categories + schema.texts), *copies])
        return cls.of_fields(encoded, list(names), copies)._replace(
            numbers=encoded.numbers(schema.number_names)
        )

    def numbered(self, more: Sequence[Floats | Mask]) -> Integers:
        """A number for each event, shared by just those that agree on these values and on `more`."""
        none = np.empty((len(self.numbers), 0), np.int32)
        codes = np.column_stack([none, *(codes for codes, _ in self.labelled)])
        values = Features(self.numbers, np.ones(self.numbers.shape[1]), codes, np.ones(codes.shape[1]))
        return find_repeats(values, np.column_stack([none, *more]).astype(np.float64, order="C")).kind

    def labels(self, rows: Integers) -> list[list[Any]]:
        """For each name, the labels of these events."""
        return [np.array([*labels, None], object)[codes[rows]].tolist() for codes, labels in self.labelled]


def find_cases(
    events: ScoredEvents, group_by: Sequence[str] | None, schema: Schema, copies: Sequence[str]
) -> Cases:
    """By `group_by`; else by the preset's key; else each set of equal events is a case."""
    encoded, excused = events.encoded, events.excused
    equal = KeyColumns.of_features(encoded, schema, copies).numbered([events.scores, *excused])
    if group_by:
        keys = KeyColumns.of_fields(encoded, find_fields(encoded.table, group_by, "group_by")).numbered(
            excused
        )
    elif group_by is not None:
        keys = np.arange(len(encoded))
    else:
        keys = 2 * key_numbers(events.known) + sum(excused) if events.known else equal
    return Cases.group(keys, events.scores, equal, events.alerts)


def _copy_labels(encoded: EncodedTable, name: str) -> tuple[Integers, list[str]]:
    codes, labels = encoded.categories(name)
    if not is_message(name):
        return codes, labels
    position: dict[str, int] = {}
    recoded = [position.setdefault(label, len(position)) for label in steady_messages(labels)]
    return np.array([*recoded, -1], np.int32)[codes], list(position)


def _highest(values: Floats | Integers, groups: Integers, count: int) -> Floats:
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, groups, values.astype(np.float64, copy=False))
    return highest
