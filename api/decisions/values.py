"""From options that may name a field to a checked number, or a match, for each event."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from api.decisions.fields import PerEvent, Rule
from api.decisions.options import MAX_VALUE, GameOptions
from models.schema import find_fields
from models.tables import Table, canonical_label
from models.tables.cells import fold
from solver.arrays import Floats, Integers, Mask
from solver.errors import InvalidError


def amounts(table: Table, option: str, given: PerEvent, wanted: Mask | None) -> Floats | float:
    """A value or cost. One number stays one number, which spares the solver an array."""
    # The price of budget is a value over a cost, and must not overflow.
    least = 1 / MAX_VALUE if option == "inspection_cost" else 0
    if isinstance(given, float) and least <= given <= MAX_VALUE:
        return given
    values = _look_up(table, option, given)
    if wanted is not None and isinstance(values, np.ndarray):
        values = np.where(wanted, values, 0.0)
    remedy = f"Use a number from {least:g} to {MAX_VALUE:g}{', or 0' if least else ''}."
    _check_range(values, option, given, (least, MAX_VALUE), remedy)
    return values


def own_scores(table: Table, options: GameOptions, wanted: Mask | None) -> Floats:
    """The caller's scores. Events that are not `wanted` need none, and get 0."""
    assert options.scores is not None
    if options.score_map is None:
        scores = _plain_scores(table, options.scores)
    else:
        scores = _mapped_scores(table, options.scores, options.score_map)
    if wanted is not None:
        scores[~wanted] = 0.0

    missing = np.isnan(scores)
    if options.default_score is not None:
        scores[missing] = options.default_score
    elif missing.any():
        raise _no_score(table, options, int(missing.argmax()))
    remedy = "A score is a probability from 0 to 1. `score_map` turns severities into probabilities."
    _check_range(scores, "scores", options.scores, (0, 1), remedy)
    return scores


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


def _look_up(table: Table, option: str, given: PerEvent) -> Floats | float:
    if isinstance(given, str):
        (name,) = find_fields(table, [given], option)
        return table.numbers([name])[:, 0]
    if isinstance(given, np.ndarray) and len(given) != len(table):
        raise InvalidError(
            f"`{option}` has {len(given):,} numbers for {len(table):,} events. Give one for each event.",
            field=option,
        )
    return given


def _plain_scores(table: Table, given: PerEvent) -> Floats:
    try:
        return np.full(len(table), _look_up(table, "scores", given))
    except InvalidError as error:
        if error.row is None:
            raise
        remedy = 'For severities, give a `score_map` such as {"high": 0.8, "low": 0.1}.'
        raise InvalidError(f"{error} {remedy}", field=error.field, row=error.row) from None


def _mapped_scores(table: Table, given: PerEvent, score_map: Mapping[str, float]) -> Floats:
    if not isinstance(given, str):
        raise InvalidError("`score_map` translates a field. Give its name as `scores`.", field="scores")
    codes, labels = table.categories(*find_fields(table, [given], "scores"))
    known = {canonical_label(value): score for value, score in score_map.items()}
    return np.array([known.get(label, np.nan) for label in [*labels, None]], np.float64)[codes]


def _check_range(
    values: Floats | float, option: str, given: PerEvent, span: tuple[float, float], remedy: str
) -> None:
    numbers = np.atleast_1d(values)
    allowed = (numbers == 0) | ((span[0] <= numbers) & (numbers <= span[1]))
    if allowed.all():
        return
    position = int(allowed.argmin())
    row = None if isinstance(given, float) else position
    found = "missing" if np.isnan(numbers[position]) else f"{numbers[position]:.10g}"
    place = ("" if row is None else f" in row {row}") + (f" of {given!r}" if isinstance(given, str) else "")
    raise InvalidError(f"`{option}` is {found}{place}. {remedy}", field=option, row=row)


def _no_score(table: Table, options: GameOptions, row: int) -> InvalidError:
    value = table.values(options.scores, [row])[0] if isinstance(options.scores, str) else None
    if options.score_map is not None and canonical_label(value) is not None:
        message = f"Row {row} has {value!r:.60}, which `score_map` lacks. Add it, or give `default_score`."
        return InvalidError(message, field="score_map", row=row)
    return InvalidError(f"Row {row} has no score. Add one, or give `default_score`.", field="scores", row=row)
