"""Which events match `always_inspect` and `never_inspect`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from models.schema import find_fields
from models.tables import Table, canonical_label
from models.tables.cells import fold
from solver.arrays import Integers, Mask

Rule = dict[str, list[Any]]


def matches(table: Table, option: str, rules: Sequence[Rule], optional: Sequence[str] = ()) -> Mask | None:
    """The events that match any rule, or None if there are no rules. `optional` fields may be absent."""
    if not rules:
        return None
    names = {name for rule in rules for name in rule}
    find_fields(table, sorted(name for name in names if fold(name) not in optional), option)
    columns = {name: _RuleField(table, name) for name in names}
    matched = np.zeros(len(table), bool)
    for rule in rules:
        matched |= np.logical_and.reduce([columns[name].among(wanted) for name, wanted in rule.items()])
    return matched


class _RuleField:
    """One field, read once however many rules name it. A list matches as a whole, and by each item."""

    def __init__(self, table: Table, name: str) -> None:
        labels: list[str] = []
        self._codes: Integers = np.full(len(table), -1)
        if table.find(name):
            self._codes, labels = table.categories(name)
        self._codes_of: dict[str | None, list[int]] = defaultdict(list, {None: [-1]})
        for code, label in enumerate(labels):
            self._codes_of[_rule_label(label)].append(code)

        # By row, since text that only looks like a list must not match by its parts.
        self._rows_of: dict[str | None, list[int]] = defaultdict(list)
        rows = np.flatnonzero(np.array([*("," in label for label in labels), False])[self._codes])
        cells = table.column(name).take(rows).cells() if len(rows) else ()
        for row, cell in zip(rows.tolist(), cells, strict=True):
            for item in cell if isinstance(cell, list) else ():
                self._rows_of[_rule_label(item)].append(row)

    def among(self, wanted: Sequence[object]) -> Mask:
        labels = set(map(_rule_label, wanted))
        matched = np.isin(self._codes, [code for label in labels for code in self._codes_of.get(label, ())])
        matched[[row for label in labels for row in self._rows_of.get(label, ())]] = True
        return matched


def _rule_label(value: object) -> str | None:
    """A database or a spreadsheet may write true as 1."""
    label = canonical_label(value)
    return {"true": "1", "false": "0"}.get(label or "", label)
