"""The rules `always_inspect` and `never_inspect`: their syntax, and which events match them.

A rule maps fields to lists of conditions. A condition is a plain value, or a map of operators such as
{"gte": 10, "lte": 12}. The key `until` may hold the time at which the rule ends, as text and not in a list.
"""

import fnmatch
import math
import re
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import numpy as np

from core.arrays import Floats, Mask
from core.errors import InvalidError
from core.lazy import lazy
from ingest import Table, canonical_label
from ingest.addresses import network_range, parse_address
from ingest.multivalue import Items, items_of
from ingest.table.cells import fold, is_number
from models.features.schema import find_fields

Rule = dict[str, Any]

UNTIL = "until"
OPERATORS = ("cidr", "gte", "lte", "glob")
MAX_RULES = 1000  # each is a pass over the batch

_NO_ITEMS = Items(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, bool), [], [])


def parse_rules(given: Any) -> list[Rule]:
    """Checks a rule or a list of rules. Raises ValueError with a message for the caller."""
    rules = [] if given == {} else _listed(given)
    if len(rules) > MAX_RULES:
        raise ValueError(f"Over {MAX_RULES:,} rules. List one field's values in a single rule.")
    if not all(isinstance(rule, dict) and rule for rule in rules):
        raise ValueError('Not a map of fields to values, like {"host": "dc1"}, or an array of maps.')
    return list(map(_parse_rule, rules))


def conditions_of(rule: Rule) -> dict[str, list[Any]]:
    return {name: wanted for name, wanted in rule.items() if isinstance(wanted, list)}


def end_of(rule: Rule) -> float:
    """When the rule ends, in seconds since 1970."""
    end = _parse_time(rule.get(UNTIL))
    return math.inf if end is None else end


def may_end(rules: Iterable[Rule]) -> bool:
    """Whether the same events could match otherwise at a later time."""
    return any(end_of(rule) < math.inf for rule in rules)


def matching_values(rule: Rule) -> dict[str, list[Any]]:
    """For each field, values that meet the rule's conditions, as an attacker would try them."""
    return {name: [*chain(*map(_examples, wanted))] for name, wanted in conditions_of(rule).items()}


def matches(
    table: Table, option: str, rules: Sequence[Rule], optional: Sequence[str] = (), now: float | None = None
) -> Mask | None:
    """The events that match any rule, or None if no rule is in force. `optional` fields may be absent."""
    now = time.time() if now is None else now
    in_force = [conditions_of(rule) for rule in rules if now < end_of(rule)]
    if not in_force:
        return None
    items = {name: items_of(table, name) for name in sorted(set().union(*in_force))}
    absent = [name for name in items if items[name] is None and fold(name) not in map(fold, optional)]
    if UNTIL in absent:
        raise InvalidError(
            f"`until` in `{option}` is no time. Write it as 2027-03-01 or 2027-03-01T18:00:00Z.", field=option
        )
    find_fields(table, absent, option)

    # An attacker may write any text, so text with one excused part must not excuse the event.
    every_part = option == "never_inspect"
    fields = {name: _FieldIndex(found or _NO_ITEMS, len(table), every_part) for name, found in items.items()}
    matched = np.zeros(len(table), bool)
    for rule in in_force:
        matched |= np.logical_and.reduce([fields[name].matches(wanted) for name, wanted in rule.items()])
    return matched


class _FieldIndex:
    """One field's distinct values, each parsed once however many rules name the field."""

    def __init__(self, items: Items, length: int, every_part: bool) -> None:
        self._items, self._length, self._every_part = items, length, every_part

    def matches(self, conditions: Sequence[Any]) -> Mask:
        items = self._items
        accepted = np.zeros(len(items.labels), bool)
        for condition in conditions:
            find = self._satisfying if isinstance(condition, dict) else self._equal
            accepted[find(condition)] = True
        hits = accepted[items.codes]
        matched = self._events(hits & items.guessed)
        if self._every_part:
            matched &= ~self._events(~hits & items.guessed)
        matched |= self._events(hits & ~items.guessed)
        if any(not isinstance(each, dict) and canonical_label(each) is None for each in conditions):
            matched |= ~self._events(np.ones(len(hits), bool))
        return matched

    def _events(self, chosen_items: Mask) -> Mask:
        events = np.zeros(self._length, bool)
        events[self._items.rows[chosen_items]] = True
        return events

    def _equal(self, value: Any) -> list[int]:
        label = canonical_label(value) or ""
        if (address := parse_address(label)) and not address.has_port:
            return self._in_range(address.key, address.key)
        return self._codes_of_label.get(_comparable(label), [])

    def _satisfying(self, operators: dict[str, Any]) -> list[int]:
        first, *others = self._each_operator(operators)
        return list(set(first).intersection(*others)) if others else first

    def _each_operator(self, operators: dict[str, Any]) -> Iterator[list[int]]:
        if "cidr" in operators:
            yield [code for cidr in operators["cidr"] for code in self._in_range(*network_range(cidr))]
        if "glob" in operators:
            pattern = re.compile(
                "|".join(fnmatch.translate(_single_backslashes(fold(glob))) for glob in operators["glob"])
            )
            yield [code for code, text in enumerate(self._folded_texts) if pattern.match(text)]
        if "gte" in operators or "lte" in operators:
            least, most = operators.get("gte", -math.inf), operators.get("lte", math.inf)
            yield np.flatnonzero((least <= self._numbers) & (self._numbers <= most)).tolist()

    def _in_range(self, first: bytes, last: bytes) -> list[int]:
        keys, codes = self._addresses
        return codes[bisect_left(keys, first) : bisect_right(keys, last)]

    @lazy
    def _codes_of_label(self) -> dict[str, list[int]]:
        codes = defaultdict(list)
        for code, label in enumerate(self._items.labels):
            codes[_comparable(label)].append(code)
        return codes

    @lazy
    def _addresses(self) -> tuple[list[bytes], list[int]]:
        parsed = enumerate(map(parse_address, self._items.labels))
        ordered = sorted((address.key, code) for code, address in parsed if address)
        return [key for key, _ in ordered], [code for _, code in ordered]

    @lazy
    def _numbers(self) -> Floats:
        return np.array([float(label) if is_number(label) else np.nan for label in self._items.labels])

    @lazy
    def _folded_texts(self) -> list[str]:
        return [_single_backslashes(fold(text)) for text in self._items.texts]


def _examples(condition: Any) -> list[Any]:
    if not isinstance(condition, dict):
        return [condition]
    return [
        *(condition[bound] for bound in ("gte", "lte") if bound in condition),
        *(cidr.partition("/")[0] for cidr in condition.get("cidr", ())),
        *(re.sub(r"[*?]", "x", glob) for glob in condition.get("glob", ())),
    ]


def _comparable(label: str) -> str:
    """A database or a spreadsheet may write true as 1, and Wazuh doubles the backslashes of a path."""
    return {"true": "1", "false": "0"}.get(label) or _single_backslashes(label)


def _single_backslashes(text: str) -> str:
    return re.sub(r"\\+", r"\\", text) if "\\\\" in text else text


def _parse_rule(rule: dict[str, Any]) -> Rule:
    ends = len(rule) > 1 and _parse_time(rule.get(UNTIL)) is not None
    return {
        name: wanted if ends and name == UNTIL else [_parse_condition(each) for each in _listed(wanted)]
        for name, wanted in rule.items()
    }


def _parse_condition(condition: Any) -> Any:
    if not isinstance(condition, list | dict):
        return condition
    if not isinstance(condition, dict) or not condition or not condition.keys() <= set(OPERATORS):
        raise ValueError(
            f"A value is nested, and is none of {', '.join(OPERATORS)}. Name a nested field by its path: "
            '{"agent.name": "dc1"}.'
        )
    return {operator: _parse_operand(operator, operand) for operator, operand in condition.items()}


def _parse_operand(operator: str, operand: Any) -> Any:
    if operator in ("gte", "lte"):
        if not is_number(str(operand)) or not math.isfinite(number := float(fold(str(operand)))):
            raise ValueError(f"`{operator}` takes a number, not {operand!r:.60}.")
        return number
    texts = _listed(operand)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"`{operator}` takes text or an array of texts, not {operand!r:.60}.")
    for text in texts if operator == "cidr" else ():
        try:
            network_range(text)
        except ValueError:
            raise ValueError(f"{text!r:.60} is no network. Write one as 10.9.0.0/16 or fd00::/8.") from None
    return texts


def _parse_time(text: Any) -> float | None:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except (ValueError, AttributeError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
