"""Share one call's work between cores."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

from core.settings import usable_cores

Item = TypeVar("Item")


def for_each(work: Callable[[Item], object], items: Sequence[Item]) -> None:
    """Does `work` on each item, in this thread and in any helpers that are free. It should release the GIL.

    The helpers are kept, since starting a thread takes as long as a small batch's search.
    """
    waiting = deque(items)

    def work_through() -> None:
        while True:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            work(item)

    pool, count = _helpers()
    helping = []
    with suppress(RuntimeError):  # No work can be handed over once Python is exiting.
        helping = [pool.submit(work_through) for _ in range(min(count, len(items) - 1))]
    try:
        work_through()
    finally:
        waiting.clear()
        for helper in helping:
            if not helper.cancel():
                helper.result()


@cache
def _helpers() -> tuple[ThreadPoolExecutor, int]:
    count = usable_cores() - 1
    return ThreadPoolExecutor(max(count, 1), "helper"), count


os.register_at_fork(after_in_child=_helpers.cache_clear)
