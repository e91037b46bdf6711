"""Locks on files, which die with their holder."""

import fcntl
import time
from collections.abc import Callable
from typing import BinaryIO, TypeVar

POLL_SECONDS = 0.004

Result = TypeVar("Result")


def try_lock(file: BinaryIO) -> bool:
    """Locks the file until it is closed, unless another has it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def keep_trying(attempt: Callable[[], Result], deadline: float) -> Result:
    """The first true result, or the last false one. Waiting inside flock could have no deadline."""
    while not (result := attempt()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return result
