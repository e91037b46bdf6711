"""What Numba has compiled in this process."""

import sys

from numba.core.dispatcher import Dispatcher


def compiled(package):
    """The name of each of the package's kernels, with each signature that it has."""
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{package}.")]
    kernels = [item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}
