"""When a solve must end."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple, Self


def never() -> bool:
    return False


class Deadline(NamedTuple):
    """A time limit, and a caller's wish to stop sooner. Any thread may poll `should_stop`."""

    start: float = 0.0
    seconds: float = math.inf
    should_stop: Callable[[], bool] = never

    @classmethod
    def after(cls, seconds: float, should_stop: Callable[[], bool] = never) -> Self:
        return cls(time.monotonic(), seconds, should_stop)

    def scaled(self, factor: float) -> Self:
        """The deadline of a phase that must end after this share of the limit."""
        return self._replace(seconds=factor * self.seconds)

    def seconds_left(self) -> float:
        return max(self.start + self.seconds - time.monotonic(), 0.0)

    def has_passed(self) -> bool:
        return self.seconds_left() == 0 or self.should_stop()


NO_DEADLINE = Deadline()
