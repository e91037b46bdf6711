"""Matches an event's categories to those that an imported model learnt."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest import Table
from ingest.table.cells import canonical_label, to_number, to_text
from models.imported.predictor import Use

# pandas reads these as missing, so a pipeline that was fitted on its frames knows them only as that.
_MISSING_IN_PANDAS = frozenset({"na", "n/a", "#n/a", "<na>", "none"})


class CategoryMatcher:
    """Finds a cell's category: exactly, since a model may tell GET from get, or else in any letter case."""

    def __init__(self, use: Use) -> None:
        categories = use.values.tolist()
        inputs = range(len(categories)) if use.coded else categories
        known = list(zip(categories, inputs, strict=True))[::-1]  # Of several that match, the first wins.
        self._exact = {to_text(category): value for category, value in known}
        self._loose = {canonical_label(category): value for category, value in known}
        self._is_coded = use.coded
        self._has_words = any(isinstance(category, str) for category in categories)
        self._dtype = np.float64 if use.coded or use.values.dtype.kind in "biuf" else object

    def match(self, table: Table, name: str) -> NDArray[Any]:
        """What the model takes for each event's value of the field."""
        if self._dtype is np.float64 and not self._exact:  # The events must hold the model's own codes.
            return table.numbers([name])[:, 0]
        codes, distinct = table.column(name).distinct()
        return np.array(list(map(self._find, distinct)), self._dtype)[codes]

    def _find(self, cell: Any) -> Any:
        if (text := to_text(cell)) in self._exact:
            return self._exact[text]
        label = canonical_label(cell)
        if label in self._loose:
            return self._loose[label]
        if label is None or label in _MISSING_IN_PANDAS:
            return self._loose.get(None, np.nan)
        if self._is_coded:
            return np.nan
        if not self._exact:  # The model does not say which it knows.
            return text
        return label if self._has_words else to_number(label)
