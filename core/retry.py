"""What makes a call the retry of an earlier one."""

from typing import NamedTuple


class Retry(NamedTuple):
    key: str  # the caller's Idempotency-Key
    digest: str  # of the options and the events

    def __str__(self) -> str:
        return f"{self.key} {self.digest}"
