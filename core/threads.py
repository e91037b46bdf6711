"""Share one call's work between cores."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import NamedTuple, TypeVar

from core.settings import usable_cores

Item = TypeVar("Item")

_LOOK_SECONDS = 0.01  # longer than most turns, since each look takes the GIL from the one at work


def for_each(work: Callable[[Item], object], items: Sequence[Item]) -> None:
    """Does `work`, which should release the GIL, on each item: in this thread, and in any free helper.

    As a loop would, it raises the error of the first item that has one. The helpers are kept between calls,
    since starting a thread takes as long as a small batch's search.
    """
    if len(items) == 1:
        work(items[0])
        return
    # Only `waiting` holds the work, since a busy pool keeps a cancelled helper in its queue.
    waiting = deque(enumerate(partial(work, item) for item in items))
    errors: dict[int, Exception] = {}

    def work_through() -> None:
        while not errors:
            try:
                place, task = waiting.popleft()
            except IndexError:
                return
            try:
                task()
            except Exception as error:
                errors[place] = error

    (pool, count), helping = _helpers(), []
    with suppress(RuntimeError):  # No work can be handed over once Python is exiting.
        helping = [pool.submit(work_through) for _ in range(min(count, len(items) - 1))]
    try:
        work_through()
    finally:
        waiting.clear()
        for helper in helping:
            if not helper.cancel():
                helper.result()
    try:
        if errors:
            raise errors[min(errors)]
    finally:
        errors.clear()  # Their tracebacks hold this frame, and that cycle would keep every caller's data.


class _Turn(NamedTuple):
    ends: float
    clock: int
    done: threading.Event


class Turns:
    """Lets threads work one at a time, where handing the GIL to and fro would cost more than the work.

    A thread goes on beside the next once it has had so many seconds, or waits for anything but the processor.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._line = seconds, threading.Lock()
        self._turns: list[_Turn] = []

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._line:
            while (turns := self._unfinished()) and not _are_idle(turns):
                pass
            turn = _Turn(time.monotonic() + self._seconds, _own_clock(), threading.Event())
            self._turns = [*turns, turn]
        try:
            yield
        finally:
            turn.done.set()

    def _unfinished(self) -> list[_Turn]:
        return [turn for turn in self._turns if not turn.done.is_set() and time.monotonic() < turn.ends]


def _are_idle(turns: list[_Turn]) -> bool:
    """Watches them for a moment, all together: alone, one that waits for another's GIL would seem idle."""

    def used() -> float:
        return sum(time.clock_gettime(turn.clock) for turn in turns)

    with suppress(OSError):  # A clock has gone with its thread.
        busy = used() + _LOOK_SECONDS / 2
        return not turns[-1].done.wait(_LOOK_SECONDS) and used() < busy
    return False


def _own_clock() -> int:
    """This thread's processor time. The process's lags by up to a tick for a thread on another core."""
    if hasattr(time, "pthread_getcpuclockid"):
        return time.pthread_getcpuclockid(threading.get_ident())
    return time.CLOCK_PROCESS_CPUTIME_ID


def slices(count: int, most: int) -> list[slice]:
    """Slices of `count` items, none longer than `most`, and so even in length that two cores end together."""
    size = math.ceil(count / (2 * math.ceil(count / most / 2))) if count > most else most
    return [slice(start, start + size) for start in range(0, count, size)]


@cache
def _helpers() -> tuple[ThreadPoolExecutor, int]:
    count = usable_cores() - 1
    return ThreadPoolExecutor(max(count, 1), "helper"), count


os.register_at_fork(after_in_child=_helpers.cache_clear)
