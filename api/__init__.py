"""The ways in: HTTP and the command line."""

from api.kernels import choose_cache

choose_cache()  # Here, because it must come before any module that has a kernel.
