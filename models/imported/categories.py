"""Matches an event's categories to those that an imported model learnt."""

from typing import Any

import numpy as np

from ingest.table.cells import canonical_label, to_number, to_text

# pandas reads these as missing, so a pipeline that was fitted on its frames knows them only as that.
_MISSING_IN_PANDAS = frozenset({"na", "n/a", "#n/a", "<na>", "none"})


class CategoryMatcher:
    """Finds a cell's category: exactly, since a model may tell GET from get, or else in any letter case."""

    def __init__(self, categories: np.ndarray) -> None:
        known = categories.tolist()[::-1]  # Of several that match, the first wins.
        self._exact = {to_text(value): value for value in known}
        self._loose = {canonical_label(value): value for value in known}
        self._has_words = any(isinstance(value, str) for value in known)
        self.dtype = np.float64 if categories.dtype.kind in "biuf" else object

    def match(self, cell: Any) -> Any:
        if (text := to_text(cell)) in self._exact:
            return self._exact[text]
        label = canonical_label(cell)
        if label in self._loose:
            return self._loose[label]
        if label is None or label in _MISSING_IN_PANDAS:
            return self._loose.get(None, np.nan)
        return label if self._has_words else to_number(label)
