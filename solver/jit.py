"""The ways that kernels are compiled. All are cached across restarts and release the GIL."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _compiler(**options: bool) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    njit: Callable[..., Any] = numba.njit  # its own annotations would hide the kernel's
    return njit(cache=True, nogil=True, error_model="numpy", **options)


kernel = _compiler()

# For hot code that allocates nothing: it skips the atomic reference count on each array that it is given.
inner_kernel = _compiler(_nrt=False)

# For small steps of hot loops, where a call would copy every array's description.
inlined_kernel = _compiler(_nrt=False, forceinline=True)
