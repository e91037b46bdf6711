"""Cases: sets of events that one inspection settles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Floats, Integers, Mask
from ingest import Table
from ingest.tools.bookkeeping import is_message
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


def copy_labels(table: Table, name: str) -> tuple[Integers, list[str]]:
    """As `Table.categories`, for one of the `copy_fields`. The labels may repeat."""
    codes, labels = table.categories(name)
    return codes, steady_messages(labels) if is_message(name) else labels


def number_by_features(
    encoded: EncodedTable, schema: Schema, fields: Sequence[str], more: Sequence[Floats | Mask]
) -> Integers:
    """A number for each event, shared by just those that agree on every feature, `fields` and `more`.

    It compares the values as they were sent, since a model's encoding blurs what it never saw in training.
    """
    labelled = [feature.name for feature in schema.categories + schema.texts if feature.name not in fields]
    for name in fields:
        codes, labels = copy_labels(encoded.table, name)
        position = {label: code for code, label in enumerate(labels)}
        more = [*more, np.array([*map(position.__getitem__, labels), -1], np.float64)[codes]]
    return _number_alike(encoded, encoded.numbers(schema.number_names), labelled, more)


def number_by_fields(encoded: EncodedTable, names: Sequence[str], more: Sequence[Mask]) -> Integers:
    fields = find_fields(encoded.table, names, "group_by")
    return _number_alike(encoded, np.empty((len(encoded), 0)), fields, more)


def _number_alike(
    encoded: EncodedTable, numbers: Floats, labelled: Sequence[str], more: Sequence[Floats | Mask]
) -> Integers:
    none = np.empty((len(encoded), 0), np.int32)
    codes = np.column_stack([none, *(encoded.categories(name)[0] for name in labelled)])
    values = Features(numbers, np.ones(numbers.shape[1]), codes, np.ones(len(labelled)))
    return find_repeats(values, np.column_stack([none, *more]).astype(np.float64, order="C")).kind


def _highest(values: Floats | Integers, groups: Integers, count: int) -> Floats:
    highest = np.full(count, -np.inf)
    np.maximum.at(highest, groups, values.astype(np.float64, copy=False))
    return highest
