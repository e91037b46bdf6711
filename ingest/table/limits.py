"""How much input Spotcheck reads. docs/reference/input.md states the same figures."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from core.errors import TooLargeError

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_EVENTS = 5_000_000
MAX_FIELDS = 20_000
MAX_CELLS = 100_000_000
MAX_LINES = 10_000_000
MAX_JSON_VALUES = 50_000_000
MAX_JSON_CONTAINERS = 10_000_000
MAX_DAMAGED_RECORDS = 10_000
MAX_ROW_LENGTH = 4 * 2**20
MAX_NESTING = 32
MAX_NAME_LENGTH = 1_000


def check_shape(events: int = 0, fields: int = 0) -> None:
    if events > MAX_EVENTS:
        raise TooLargeError(f"The input has more than {MAX_EVENTS:,} events. Send it in smaller batches.")
    if fields > MAX_FIELDS:
        raise TooLargeError(f"The events have more than {MAX_FIELDS:,} fields. Send only those that matter.")
    if events * fields > MAX_CELLS:
        raise TooLargeError(
            f"{events:,} events × {fields:,} fields is more than {MAX_CELLS:,} cells. "
            "Send fewer events or fewer fields."
        )


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TooLargeError(
            f"The input unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB. Send it in smaller batches."
        )


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise nested_too_deeply()


def check_depth(values: Iterable[Any], depth: int = 1) -> None:
    """Refuse values, themselves `depth` levels down, whose lists and objects go past the limit."""
    while containers := [value for value in values if type(value) is list or type(value) is dict]:
        depth += 1
        check_nesting(depth)
        values = chain.from_iterable(item.values() if type(item) is dict else item for item in containers)


def nested_too_deeply() -> TooLargeError:
    return TooLargeError(f"The input is nested more than {MAX_NESTING} levels deep. Flatten it.")


def row_too_long() -> TooLargeError:
    return TooLargeError(
        f"A row is longer than {MAX_ROW_LENGTH // 2**20} MiB. Shorten it, or close the quote that it opens."
    )


def join_path(parent: str, key: str) -> str:
    """The dotted name of a nested field. It is bounded, since every child repeats its parent's name."""
    if len(parent) > MAX_NAME_LENGTH:
        raise TooLargeError(f"A field's name is longer than {MAX_NAME_LENGTH:,} characters. Shorten it.")
    return f"{parent}.{key.strip()}" if parent else key.strip()
