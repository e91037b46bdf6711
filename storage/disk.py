"""Writes that survive a crash, and locks that die with their holder."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

LOCK_PATIENCE_SECONDS = 30.0
POLL_SECONDS = 0.004

Result = TypeVar("Result")


def write_synced(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def rename_synced(source: Path, target: Path) -> None:
    """The one step at which a change becomes visible, whole or not at all."""
    source.replace(target)
    sync_directory(target.parent)


def make_directory(path: Path) -> None:
    """Create `path` and its parents, so that they are still there after a power cut."""
    if not path.parent.is_dir():
        make_directory(path.parent)
    path.mkdir(exist_ok=True)
    sync_directory(path.parent)


def sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other threads and processes. The kernel frees the lock if its holder is killed."""
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    with path.open("ab") as file:
        if not keep_trying(lambda: try_lock(file), deadline):
            raise TimeoutError("another writer has not finished")
        try:
            yield
        finally:
            # Closing would not be enough: a child forked meanwhile shares the descriptor.
            fcntl.flock(file, fcntl.LOCK_UN)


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
