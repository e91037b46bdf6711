"""Spares the garbage collector work that would find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """For a short step that makes very many records and no cycles. The first such step to end resumes it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
