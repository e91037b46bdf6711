"""The limit on nesting, for values that are already parsed."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from ingest.table.limits import check_nesting


def check_depth(values: Iterable[Any], depth: int = 1) -> None:
    """Refuse values, themselves `depth` levels down, whose lists and objects go past the limit."""
    while containers := [value for value in values if type(value) is list or type(value) is dict]:
        depth += 1
        check_nesting(depth)
        values = chain.from_iterable(item.values() if type(item) is dict else item for item in containers)
