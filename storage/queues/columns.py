"""Columns from a record's annotations, and the conversion of its fields to and from a driver's values."""

from collections.abc import Callable, Iterable
from enum import Enum, IntEnum
from functools import cache
from itertools import repeat
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import orjson
import sqlalchemy as sa

_PLAIN = {int: sa.BigInteger, float: sa.Double, str: sa.Text, bytes: sa.LargeBinary}


class Field(NamedTuple):
    """`encode` and `decode` are None where the driver takes and gives the value as it is."""

    name: str
    type: Any
    nullable: bool
    encode: Callable[[Any], Any] | None = None
    decode: Callable[[Any], Any] | None = None


def to_json(value: Any) -> str:
    return orjson.dumps(value).decode()


@cache
def fields_of(record: type) -> tuple[Field, ...]:
    return tuple(_field(name, hint) for name, hint in get_type_hints(record, include_extras=True).items())


def columns_of(record: type, *key: str) -> list[sa.Column[Any]]:
    return [
        sa.Column(x.name, x.type, nullable=x.nullable, primary_key=x.name in key, autoincrement=False)
        for x in fields_of(record)
    ]


def records_of(record: Any, **columns: Iterable[Any]) -> list[Any]:
    """Named tuples from columns, in a third of the time of making each. Other fields have their defaults."""
    every = (columns[x] if x in columns else repeat(record._field_defaults[x]) for x in record._fields)
    return list(map(record._make, zip(*every, strict=False)))


def _field(name: str, hint: Any) -> Field:
    nullable = hint is Any
    if get_origin(hint) in (Union, UnionType):
        (hint,), nullable = set(get_args(hint)) - {NoneType}, True
    if get_origin(hint) is Literal:
        hint = str
    if hint in _PLAIN:
        return Field(name, _PLAIN[hint], nullable)
    if hint is bool:
        return Field(name, sa.Boolean, nullable, decode=bool)
    if isinstance(hint, type) and issubclass(hint, Enum):
        members = {member.value: member for member in hint}
        stored = sa.Integer if issubclass(hint, IntEnum) else sa.Text
        return Field(name, stored, nullable, attrgetter("_value_"), members.get)
    return Field(name, sa.Text, nullable, to_json, orjson.loads)
