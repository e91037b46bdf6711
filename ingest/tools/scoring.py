"""Turns a field of severities into scores."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats
from ingest.multivalue import items_of
from ingest.table.base import Table
from ingest.table.cells import canonical_label, to_number
from ingest.tools.description import Severity

_LEAST_RISK = 0.005  # a risk score of 0 is still an alert


def highest_of(table: Table, name: str, score: Callable[[str], float]) -> Floats:
    """Each event's highest score over the field's items, and NaN where none has one."""
    scores = np.full(len(table), np.nan)
    if items := items_of(table, name):
        np.fmax.at(scores, items.rows, np.array([*map(score, items.labels)], np.float64)[items.codes])
    return scores


def severity_scores(table: Table, severity: Severity) -> Floats:
    """Each event's score by this field, and NaN where its value is not on the scale."""
    known = {canonical_label(value): score for value, score in severity.score_map.items()}

    def score(label: str) -> float:
        if label in known:
            return known[label]
        if severity.percent_from is not None and (number := to_number(label)) is not None:
            return max(number / 100, _LEAST_RISK) if severity.percent_from <= number <= 100 else np.nan
        parts = [part.strip() for part in label.split(",")]  # as CSV exports join a field's values
        return max(known[part] for part in parts) if parts and known.keys() >= set(parts) else np.nan

    return highest_of(table, severity.name, score)
