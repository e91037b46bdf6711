"""Cases' features as columns of numbers, and the distances between cases that the game is played on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any
from zlib import crc32

import numpy as np

from core.arrays import Floats, Integers
from decisions.queues.options import QueueOptions
from ingest.table.cells import canonical_label, is_number
from ingest.table.columns import ListColumn
from ingest.tools import PRESETS
from ingest.tools.spelling import plain_name
from models.features.ranks import RankTable
from solver.features import Features

# A column holds a number as itself, and any other value as its hash, above every such number.
_LARGEST_NUMBER, _MISSING = 2.0**53, -np.inf
_MOST_COLUMNS = 128  # Further fields share one, so that events cannot make the table as wide as they like.
_OTHERS = ""


def feature_columns(
    cases: Sequence[Mapping[str, Any]], known: Iterable[str], options: QueueOptions
) -> dict[str, Floats]:
    """By plain names. `known` are the columns that other cases have."""
    names = {*known, *map(plain_name, (*options.fixed_features, *(options.feature_costs or ())))}
    by_shape: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for place, shape in enumerate(map(tuple, cases)):
        by_shape[shape].append(place)
    by_field: dict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for shape, places in by_shape.items():
        alike = list(map(cases.__getitem__, places))
        for field in shape:
            by_field[field][0].extend(places)
            by_field[field][1].extend(map(itemgetter(field), alike))
    columns: dict[str, Floats] = defaultdict(lambda: np.full(len(cases), _MISSING))
    for field, (places, values) in sorted(by_field.items(), key=lambda item: (-len(item[1][0]), item[0])):
        if (name := plain_name(field)) in names or len(names) < _MOST_COLUMNS:
            names.add(name)
            codes, distinct = ListColumn(values).distinct()
            columns[name][places] = np.array(list(map(_code, distinct)))[codes]
        else:
            others = [_code(f"{name}={canonical_label(x)}") for x in values]
            columns[_OTHERS][places] = columns[_OTHERS][places].clip(0) + others
    return dict(columns)


def joined_features(
    first: Mapping[str, Floats],
    first_count: int,
    second: Mapping[str, Floats],
    second_count: int,
    places: Integers,
) -> dict[str, Floats]:
    """The columns of the cases at these places among both."""
    joined = {}
    for name in sorted({*first, *second}):
        parts = (
            x[name] if name in x else np.full(n, _MISSING)
            for x, n in ((first, first_count), (second, second_count))
        )
        if (column := np.concatenate(list(parts))[places]).max(initial=_MISSING) > _MISSING:
            joined[name] = column
    return joined


class Distances:
    """A key's values are categories. So is any field with a word in it, lest one odd event stop reviews."""

    def __init__(self, columns: Mapping[str, Floats], count: int, options: QueueOptions) -> None:
        preset = options.effective_preset
        listed = {
            plain_name(name) for log in (PRESETS[preset].logs if preset else ()) for name in log.quantities
        }
        categories = set(map(plain_name, options.categorical_features or ()))
        costs = {plain_name(name): cost for name, cost in (options.feature_costs or {}).items()}
        costs |= dict.fromkeys(map(plain_name, options.fixed_features), np.inf)
        self._count = count
        self._quantities: list[tuple[Floats, float]] = []
        self._categories: list[tuple[Floats, float]] = []
        for name, column in columns.items():
            may_be_numbers = options.features or options.model or name in listed
            is_quantity = may_be_numbers and name not in categories and options.distance == "mixed"
            if is_quantity and (ranks := _ranks_of(column)) is not None:
                self._quantities.append((ranks, costs.get(name, 1.0)))
            else:
                self._categories.append((column, costs.get(name, 1.0)))

    def features(self, places: Integers) -> Features:
        """Those of the cases at these places, for the solver."""
        quantities = [ranks[places] for ranks, _ in self._quantities]
        codes = [np.unique(column[places], return_inverse=True)[1] for column, _ in self._categories]
        return Features(
            np.array(quantities, np.float64).reshape(-1, len(places)).T,
            np.array([cost for _, cost in self._quantities], np.float64),
            np.array(codes, np.int32).reshape(-1, len(places)).T,
            np.array([cost for _, cost in self._categories], np.float64),
        )

    def from_case(self, place: int) -> Floats:
        """How far each case is from the one at this place."""
        distances = np.zeros(self._count)
        for column, cost in self._categories:
            differs = column != column[place]
            distances += differs if cost == 1 else np.where(differs, cost, 0.0)
        for ranks, cost in self._quantities:
            apart = np.nan_to_num(np.abs(ranks - ranks[place]), nan=1.0) * ~(
                np.isnan(ranks) & np.isnan(ranks[place])
            )
            distances += np.where(apart > 0, cost, 0.0) * apart
        return distances


def _code(value: Any) -> float:
    if (label := canonical_label(value)) is None:
        return _MISSING
    if is_number(label) and abs(number := float(label)) < _LARGEST_NUMBER:
        return number
    return _LARGEST_NUMBER + 4.0 * crc32(label.encode(errors="replace"))


def _ranks_of(column: Floats) -> Floats | None:
    """None unless the column has only numbers, three or more."""
    numbers = np.where(column > _MISSING, column, np.nan)[:, None]
    table = RankTable.fit(numbers, np.arange(1))
    is_quantity = len(table.values) >= 3 and table.values[-1] < _LARGEST_NUMBER
    return table.mid_ranks(numbers)[:, 0] if is_quantity else None
