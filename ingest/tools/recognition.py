"""Which of a tool's logs each record belongs to, and what follows from that."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from core.arrays import Floats, Mask
from ingest.table.base import Table
from ingest.table.cells import MISSING_NUMBERS
from ingest.tools.description import Condition, Log, Severity, Tool
from ingest.tools.presets import PRESETS
from ingest.tools.scoring import severity_scores
from ingest.tools.spelling import AnySpelling

UNRATED_SCORE = 0.5  # nothing says that such a record is harmless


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

    def scores(self) -> tuple[Floats, Floats]:
        """The score of each listed severity, and each log's default. Both are NaN where there is none."""
        scores, defaults = np.full((2, len(self.table)), np.nan)
        for log, rows in self.logs:
            own = np.full(len(self.table), np.nan)
            for severity in log.severities:
                own = np.where(np.isnan(own), self._scores_of(severity), own)
            for severity in log.raised_by:
                own = np.fmax(own, self._scores_of(severity))
            scores[rows], defaults[rows] = own[rows], log.default_score
        return scores, defaults

    def facts(self, fields: str) -> list[Any]:
        """Each record's value for its log's `title_fields`, `time_fields` or the like, or None."""
        facts: list[Any] = [None] * len(self.table)
        for log, rows in self.logs:
            for name in self._present(reversed(getattr(log, fields))):
                having = np.flatnonzero(rows & has(self.table, name))
                for row, value in zip(having.tolist(), self.table.ids(name, having), strict=True):
                    facts[row] = value
        return facts

    def _scores_of(self, severity: Severity) -> Floats:
        scores = np.full(len(self.table), np.nan)
        for name in self.table.spellings(severity.name):
            scores = np.fmax(scores, severity_scores(self.table, replace(severity, name=name)))
        return scores

    def _present(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.table.find, names))))


def recognise(preset: str | Tool, table: Table) -> Recognised:
    """Reads a table by a preset: its `alerts`, `features` and `categories`, among other things."""
    tool = PRESETS[preset] if isinstance(preset, str) else preset
    table = AnySpelling(table)
    alerts = ~_any(table, (_meets(table, condition) for condition in tool.not_alerts))
    logs, left = [], alerts
    for log in tool.logs:
        rows = left & _any(table, (_shows_log(table, condition) for condition in log.when))
        if rows.any():
            logs.append((log, rows))
            left = left & ~rows
    return Recognised(tool, table, alerts, logs)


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
    met = np.ones(len(table), bool)
    for name, wanted in condition.among.items():
        met &= _among(table, name, wanted)
    for name, unwanted in condition.not_among.items():
        met &= ~_among(table, name, unwanted)
    for name in condition.lacks:
        met &= ~has(table, name)
    for name in condition.has:
        if met.any():
            met &= has(table, name)
    return met


def _any(table: Table, masks: Iterable[Mask]) -> Mask:
    return reduce(np.logical_or, masks, np.zeros(len(table), bool))
