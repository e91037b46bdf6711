"""Which of a tool's logs each record belongs to, and what follows from that."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from core.arrays import Floats, Integers, Mask
from ingest.addresses import without_port
from ingest.multivalue import plain_values
from ingest.table.base import Rows, Table
from ingest.table.cells import MISSING_NUMBERS, to_text
from ingest.tools.description import Condition, Log, Severity, Tool
from ingest.tools.presets import PRESETS
from ingest.tools.scoring import severity_scores
from ingest.tools.spelling import AnySpelling

UNRATED_SCORE = 0.5  # nothing says that such a record is harmless
# Every machine has these, so they link no cases.
_SHARED_BY_ALL = re.compile(
    r"0\.0\.0\.0|255\.255\.255\.255|(::ffff:)?127\.[\d.]+|[0:]*:[0:]*1?|localhost(\.localdomain)?"
    r"|(nt[ -]authority\\+)?(system|(local|network) ?service|anonymous logon)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recognised:
    """A table as a tool's description reads it. Each record is judged alone, whatever it came with."""

    tool: Tool
    table: AnySpelling
    alerts: Mask  # all but the records that the tool is known to write besides its alerts
    logs: Sequence[tuple[Log, Mask]]  # each log that has alerts here, and which they are

    @property
    def foreign(self) -> Mask:
        """The alerts that belong to none of the tool's logs."""
        return self.alerts & ~_any(self.table, (rows for _, rows in self.logs))

    @property
    def categories(self) -> list[str]:
        """The features whose numbers are codes, as the table spells them."""
        return self._present(name for log, _ in self.logs for name in log.categories)

    @property
    def features(self) -> list[str]:
        """The preset's features in the table. Empty if no alert says its kind, as in a trimmed export."""
        if not self._present(name for log, _ in self.logs for name in log.kind_fields):
            return []
        return self.categories + self._present(name for log, _ in self.logs for name in log.quantities)

    @property
    def severities(self) -> dict[str, Severity]:
        """The fields that rate these alerts, as the table spells them, with the tool's main one first."""
        every = (severity for log, _ in self.logs for severity in (*log.raised_by, *log.severities))
        return {name: severity for severity in every if (name := self.table.find(severity.name))}

    @property
    def id_field(self) -> str | None:
        logs = [log for log, _ in self.logs] or self.tool.logs
        return next(iter(self._present(name for log in logs for name in log.id_fields)), None)

    def take(self, rows: Integers) -> "Recognised":
        """Just these records, which are in order."""
        if len(rows) == len(self.table):
            return self
        logs = [(log, taken) for log, own in self.logs if (taken := own[rows]).any()]
        return Recognised(self.tool, self.table.part(rows), self.alerts[rows], logs)

    def scores(self, score_map: Mapping[str, float] | None = None) -> tuple[Floats, Floats]:
        """The score of each listed severity, and each log's default. Both are NaN where there is none."""
        scores, defaults = np.full((2, len(self.table)), np.nan)
        for log, rows in self.logs:
            own = np.full(len(self.table), np.nan)
            for severity in log.severities:
                own = np.where(np.isnan(own), self._scores_of(severity, score_map), own)
            for severity in log.raised_by:
                own = np.fmax(own, self._scores_of(severity, score_map))
            scores[rows], defaults[rows] = own[rows], log.default_score
        return scores, defaults

    def facts(self, fields: str) -> list[Any]:
        """Each record's value for its log's `title_fields`, `time_fields` or the like, or None."""
        facts: list[Any] = [None] * len(self.table)
        for log, rows in self.logs:
            left = rows.copy()
            for name in getattr(log, fields):
                found = dict(reversed(plain_values(self.table, name, left.nonzero()[0])))
                for row, value in found.items():
                    facts[row] = value
                left[list(found)] = False
        return facts

    def entities(self, rows: Rows, fields: Sequence[str] | None = None) -> list[list[str]]:
        """These records' hosts, addresses and accounts as written: from `fields`, or else from their logs."""
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows, np.intp)
        found: dict[int, dict[str, None]] = {row: {} for row in rows.tolist()}
        parts = [(log.entity_fields, rows[own[rows]]) for log, own in self.logs]
        for names, part in [(fields, rows)] if fields else parts:
            for name in names:
                values = plain_values(self.table, name, part)
                cleaned = {value: _entity(value) for value in {value for _, value in values}}
                for row, value in values:
                    if entity := cleaned[value]:
                        found[row][entity] = None
        return [list(found[row]) for row in rows.tolist()]

    def _scores_of(self, severity: Severity, score_map: Mapping[str, float] | None) -> Floats:
        scores = np.full(len(self.table), np.nan)
        if score_map:
            severity = replace(severity, score_map={**severity.score_map, **score_map})
        for name in self.table.spellings(severity.name):
            scores = np.fmax(scores, severity_scores(self.table, replace(severity, name=name)))
        return scores

    def _present(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.table.find, names))))


def recognise(preset: str | Tool, table: Table) -> Recognised:
    """Reads a table by a preset: its `alerts`, `features` and `categories`, among other things."""
    tool = PRESETS[preset] if isinstance(preset, str) else preset
    table = AnySpelling(table)
    names = table.plain_names
    alerts = ~_any(table, (_meets(table, each) for each in tool.not_alerts if each.needs <= names))
    logs, left, besides = [], alerts, np.zeros(len(table), bool)
    for log in tool.logs:
        others = [each for each in log.not_alerts if each.needs <= names]
        shown = [each for each in log.when if each.needs <= names]
        if not others and not shown:
            continue
        besides |= (is_other := _any(table, (_meets(table, each) for each in others)))
        if (rows := left & _any(table, (_shows_log(table, each) for each in shown)) & ~is_other).any():
            logs.append((log, rows))
            if not (left := left & ~rows).any():
                break
    return Recognised(tool, table, alerts & ~(besides & left), logs)


def _entity(value: Any) -> str | None:
    text = without_port((to_text(value) or "").strip())
    return None if _SHARED_BY_ALL.fullmatch(text) else text


def has(table: AnySpelling, name: str) -> Mask:
    """Which records have a value for the field, under any spelling of its name."""
    return _any(table, (table.categories(each)[0] >= 0 for each in table.spellings(name)))


def _among(table: AnySpelling, name: str, wanted: Container[str]) -> Mask:
    columns = map(table.categories, table.spellings(name))
    return _any(
        table, (np.array([*(x in wanted for x in labels), False])[codes] for codes, labels in columns)
    )


def _shows_log(table: AnySpelling, condition: Condition) -> Mask:
    """As `_meets`, but a placeholder such as "n/a" says no more than null does."""
    met = _meets(table, condition)
    for name in condition.has if met.any() else ():
        met &= ~_among(table, name, MISSING_NUMBERS)
    return met


def _meets(table: AnySpelling, condition: Condition) -> Mask:
    tests = chain(
        (~has(table, name) for name in condition.lacks),
        (_among(table, name, wanted) for name, wanted in condition.among.items()),
        (~_among(table, name, unwanted) for name, unwanted in condition.not_among.items()),
        (has(table, name) for name in condition.has),
    )
    met = np.ones(len(table), bool)
    for passed in tests:
        if not np.count_nonzero(met := met & passed):
            break
    return met


def _any(table: Table, masks: Iterable[Mask]) -> Mask:
    """It stops as soon as it has every record."""
    found = None
    for mask in masks:
        found = mask if found is None else found | mask
        if np.count_nonzero(found) == len(table):
            break
    return np.zeros(len(table), bool) if found is None else found
