"""Small files that many processes update in place."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from struct import Struct
from typing import Any


@contextmanager
def updating(path: str) -> Iterator[int]:
    """The descriptor of the file, made if need be, and locked until the block ends."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)  # noqa: PTH103, PTH120
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)


def read_record(descriptor: int, layout: Struct, offset: int = 0) -> tuple[Any, ...]:
    """All zeros where nothing has been written yet."""
    return layout.unpack(os.pread(descriptor, layout.size, offset).ljust(layout.size, b"\0"))
