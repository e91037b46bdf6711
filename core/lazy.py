"""Values that are computed only once."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")


def once_each(function: Callable[[Any], T], values: Sequence[Any]) -> list[T]:
    """As `map`, with one call for each distinct value."""
    results = {value: function(value) for value in set(values)}
    return list(map(results.__getitem__, values))


class lazy(Generic[T]):
    """`functools.cached_property` without its lock, which on Python 3.11 all instances share.

    With that lock, one large request would hold up every small one.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
