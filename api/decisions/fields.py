"""Marshmallow fields for the options whose shape marshmallow has no field for."""

from typing import Any

import numpy as np
from marshmallow import ValidationError, fields

from solver.arrays import Floats

PerEvent = float | Floats | str

MAX_RULES = 1000  # each is a pass over the batch


class PerEventField(fields.Field[PerEvent]):
    """One number for all events, an array with one for each, or the name of the field that holds them."""

    def __init__(self, description: str, **kwargs: Any) -> None:
        shapes = [{"type": "number"}, {"type": "array", "items": {"type": "number"}}, {"type": "string"}]
        super().__init__(metadata={"description": description, "anyOf": shapes}, **kwargs)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> PerEvent:
        if isinstance(value, str):
            try:
                numbers = [float(part) for part in value.split(",")]
            except ValueError:
                return value
            value = numbers[0] if len(numbers) == 1 else numbers
        if isinstance(value, int | float) and not isinstance(value, bool):
            return float(value)
        if not isinstance(value, list):
            raise ValidationError("Not a number, an array of numbers or the name of a field.")
        try:
            return np.fromiter(value, np.float64, len(value))
        except (TypeError, ValueError) as error:
            raise ValidationError("The array holds something that is not a number.") from error


class NamesField(fields.List[str]):
    """Field names. In JSON, one name needs no brackets."""

    def __init__(self, description: str, **kwargs: Any) -> None:
        super().__init__(
            fields.String(), metadata={"description": description, "type": ["array", "string"]}, **kwargs
        )

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return super()._deserialize(_listed(value), *args, **kwargs)


class RulesField(fields.Dict):
    """Every field of a map must match, and any item of an array may."""

    def __init__(self, description: str) -> None:
        shape = {"type": ["object", "array"], "items": {"type": "object"}}
        super().__init__(metadata={"description": description, **shape})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        rules = [] if value == {} else _listed(value)
        if len(rules) > MAX_RULES:
            raise ValidationError(f"Over {MAX_RULES:,} rules. List one field's values in a single rule.")
        if not all(isinstance(rule, dict) and rule for rule in rules):
            raise ValidationError('Not a map of fields to values, like {"host": "dc1"}, or an array of maps.')
        rules = [{name: _listed(wanted) for name, wanted in rule.items()} for rule in rules]
        if any(isinstance(item, list | dict) for rule in rules for items in rule.values() for item in items):
            raise ValidationError(
                'A value is nested. Name a nested field by its path: {"agent.name": "dc1"}.'
            )
        return rules


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
