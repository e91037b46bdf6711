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
from typing import TypeVar

from core.settings import usable_cores

Item = TypeVar("Item")

_LOOK_SECONDS = 0.002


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
    if errors:
        raise errors[min(errors)]


class Turns:
    """Lets threads work one at a time, where handing the GIL to and fro would cost more than the work.

    A thread goes on beside the next once it has had so many seconds, or waits for anything but the processor.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds, self._line, self._done = seconds, threading.Lock(), threading.Event()
        self._ends, self._clock = 0.0, _own_clock()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._line:
            with suppress(OSError):  # The clock has gone with its thread.
                while time.monotonic() < self._ends:
                    busy = time.clock_gettime(self._clock) + _LOOK_SECONDS / 2
                    if self._done.wait(_LOOK_SECONDS) or time.clock_gettime(self._clock) < busy:
                        break
            self._done = done = threading.Event()
            self._ends, self._clock = time.monotonic() + self._seconds, _own_clock()
        try:
            yield
        finally:
            done.set()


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
