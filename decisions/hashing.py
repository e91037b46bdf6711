"""The hash by which stores know a case or a call."""

from typing import Any

from blake3 import blake3


def keyed_hash(parts: Any, secret: bytes) -> bytes:
    """Keyed, so that a store holds no address, nor anything that one could be guessed from."""
    return blake3(ascii(parts).encode(), key=secret).digest(16)


def short_hash(parts: Any, secret: bytes) -> int:
    """64 bits are enough, since without the secret nobody can make two keys collide."""
    return int.from_bytes(keyed_hash(parts, secret)[:8], signed=True)
