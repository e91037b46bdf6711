"""Names for the kinds of array that cross function boundaries, and the numbering of values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def numbered(values: Integers) -> tuple[Integers, int]:
    """A small number for each distinct value, and how many there are. Arrow does it without sorting."""
    import pyarrow as pa

    encoded = pa.array(values).dictionary_encode()
    return encoded.indices.to_numpy(), len(encoded.dictionary)
