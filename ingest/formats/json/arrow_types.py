"""Learns the Arrow type of JSON events, so that Arrow never has to infer one.

Left to infer, it makes a full column for every key that it meets and follows any depth of nesting.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from ingest.formats.json.flattening import Field, by_key
from ingest.table.cells import fold
from ingest.table.limits import check_nesting

SCALAR_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}

_MOST_LEAVES = 1_000
_MOST_LEAVES_IN_LIST = 32


class IrregularError(Exception):
    """No one Arrow type holds these values as they are."""


def widen(known: pa.DataType, values: Sequence[Any], depth: int = 1) -> pa.DataType:
    """The narrowest type that holds both `known` and these values."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return known
    if kinds <= SCALAR_TYPES.keys():
        return common_type({known, *(SCALAR_TYPES[kind] for kind in kinds)})
    check_nesting(depth)
    present = [value for value in values if value is not None]
    if kinds == {dict} and (pa.types.is_null(known) or pa.types.is_struct(known)):
        return _widen_objects(known, present, depth)
    if kinds == {list} and (pa.types.is_null(known) or pa.types.is_list(known)):
        item = known.value_type if known.num_fields else known
        item = widen(item, list(chain.from_iterable(present)), depth + 1)
        if count_leaves(item) <= _MOST_LEAVES_IN_LIST:
            return pa.list_(item)
    raise IrregularError


def common_type(types: set[pa.DataType]) -> pa.DataType:
    types = types - {pa.null()}
    if types == {pa.int64(), pa.float64()}:
        return pa.float64()
    if len(types) > 1:
        raise IrregularError
    return next(iter(types), pa.null())


def count_leaves(kind: pa.DataType) -> int:
    return sum(count_leaves(kind.field(at).type) for at in range(kind.num_fields)) or 1


def _widen_objects(known: pa.DataType, objects: list[dict[str, Any]], depth: int) -> pa.DataType:
    members = {field.name: field.type for field in known} if known.num_fields else {}
    found = by_key(Field(range(len(objects)), objects))
    keys = members.keys() | found.keys()
    # Arrow would keep apart the spellings of a name that `flatten` joins.
    if len(keys) > _MOST_LEAVES or len(set(map(fold, keys))) < len(keys):
        raise IrregularError
    for key, field in found.items():
        members[key] = widen(members.get(key, pa.null()), field.values, depth + 1)
    parents = tuple(f"{fold(key)}." for key, kind in members.items() if pa.types.is_struct(kind))
    if any(fold(key).startswith(parents) for key in members):
        raise IrregularError
    return pa.struct(members)
