"""How a long call says what it is doing."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, fraction: float | None = None) -> None:
        """`fraction` is the share of the call that is done, if that is known."""


def no_progress(step: str, fraction: float | None = None) -> None:
    """For a caller who does not watch."""
