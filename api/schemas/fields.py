"""Marshmallow fields for the options whose shape marshmallow has no field for."""

from typing import Any

import numpy as np
from marshmallow import ValidationError, fields

from core.arrays import Floats
from decisions.rules import parse_rules

PerEvent = float | Floats | str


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
        return super()._deserialize(value if isinstance(value, list) else [value], *args, **kwargs)


class RulesField(fields.Dict):
    """Every field of a map must match, and any item of an array may."""

    def __init__(self, description: str) -> None:
        shape = {"type": ["object", "array"], "items": {"type": "object"}}
        super().__init__(metadata={"description": description, **shape})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        try:
            return parse_rules(value)
        except ValueError as error:
            raise ValidationError(str(error)) from error
