"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile once for all restarts, and release the GIL so that other requests go on."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    return cast(Callable[Parameters, Result], compiled)


def inner_kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For hot code that allocates nothing: it skips the atomic reference counts on each array it is given."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)
    return cast(Callable[Parameters, Result], compiled)
