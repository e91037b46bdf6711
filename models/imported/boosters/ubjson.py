"""Reads the part of Universal Binary JSON (ubjson.org) that XGBoost writes."""

import io
from typing import Any

import numpy as np

_NUMBERS = {
    bytes([marker]): np.dtype(f">{dtype}")
    for marker, dtype in zip(b"iUIlLdD", ("i1", "u1", "i2", "i4", "i8", "f4", "f8"), strict=True)
}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def parse_ubjson(data: bytes) -> Any:
    """The document, with typed arrays as NumPy's. Damage raises KeyError, IndexError or ValueError."""
    stream = io.BytesIO(data)

    def take(size: int) -> bytes:
        if len(taken := stream.read(size)) != size:
            raise ValueError("the file ends early")
        return taken

    def skip(marker: bytes) -> bool:
        """Whether the marker comes next, in which case it is consumed."""
        return data.startswith(marker, stream.tell()) and bool(take(1))

    def numbers(marker: bytes, count: int) -> Any:
        return np.frombuffer(take(count * _NUMBERS[marker].itemsize), _NUMBERS[marker])

    def length() -> int:
        return int.from_bytes(take(_NUMBERS[take(1)].itemsize))

    def array() -> Any:
        typed = take(1) if skip(b"$") else None
        if not skip(b"#"):
            raise ValueError("an array does not state its length")
        return numbers(typed, length()) if typed else [value() for _ in range(length())]

    def members() -> dict[str, Any]:
        found = {}
        while not skip(b"}"):
            key = take(length()).decode()
            found[key] = value()
        return found

    def value() -> Any:
        match marker := take(1):
            case b"{":
                return members()
            case b"[":
                return array()
            case b"S":
                return take(length()).decode()
        return _CONSTANTS[marker] if marker in _CONSTANTS else numbers(marker, 1).item()

    return value()
