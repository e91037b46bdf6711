"""The ways that kernels are compiled. Each releases the GIL, and is cached across restarts."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def _compiler(**options: bool) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    njit: Callable[..., Any] = numba.njit  # its own annotations would hide the kernel's
    return njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)


kernel = _compiler(cache=True)

# For estimates, whose sums may be taken in any order and so in vectors.
reordering_kernel = _compiler(cache=True, fastmath=True)

# For code that only kernels call, and that allocates nothing. It skips the atomic reference count on each
# array, is cached as part of its callers, and compiles quicker for having no wrapper for Python.
inner_kernel = _compiler(_nrt=False, no_cpython_wrapper=True)

# For small steps of hot loops, where a call would copy every array's description.
inlined_kernel = _compiler(_nrt=False, no_cpython_wrapper=True, forceinline=True)
