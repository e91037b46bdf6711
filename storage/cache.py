"""The cache of solutions: in Redis where there is one that answers, and otherwise in memory."""

import logging
import mmap
import struct
import time
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from blake3 import blake3

from core.errors import UnavailableError

if TYPE_CHECKING:
    from redis import Redis

    from storage.redis_client import RedisClient

NAMESPACE = "spotcheck:cache:"
SEAL_BYTES = 32
# Redis serves nobody else while it copies a value, so a large entry is stored in pieces. The last piece is
# the first that is shorter than this, and may be empty.
PIECE_BYTES = 256 * 1024

# Stores an entry and drops the oldest past the limit. The cache bounds itself, so Redis never has to evict.
STORE_SCRIPT = """
local entry, order, total = KEYS[1], KEYS[2], KEYS[3]
local size, seconds, limit = #ARGV[1] + 300, ARGV[2], tonumber(ARGV[3])
local used = redis.call('INCRBY', total, size)
while used > limit do
    local oldest = redis.call('LPOP', order)
    if not oldest then used = size break end
    local freed, name = string.match(oldest, '^(%d+) (.*)$')
    redis.call('UNLINK', name)
    used = used - freed
end
redis.call('SET', entry, ARGV[1], 'EX', seconds)
redis.call('SET', total, used, 'EX', seconds)
redis.call('RPUSH', order, size .. ' ' .. entry)
redis.call('EXPIRE', order, seconds)
"""
LEDGER = ("spotcheck:cache-order", "spotcheck:cache-bytes")

log = logging.getLogger(__name__)


def seal(key: str, value: bytes) -> bytes:
    """Puts a checksum of the key and the value before the value."""
    return _checksum(key, value) + value


def unseal(key: str, entry: bytes) -> bytes | None:
    """The value, unless the entry is damaged or was written under another key."""
    value = entry[SEAL_BYTES:]
    return value if entry[:SEAL_BYTES] == _checksum(key, value) else None


def _checksum(key: str, value: bytes) -> bytes:
    return blake3(key.encode() + b"\0").update(value).digest()


class MemoryCache:
    """A ring of fixed size in memory that forked workers share. New entries overwrite the oldest.

    It takes no lock, so a killed worker blocks nobody. An entry that was overwritten, or torn by two
    writers, fails its checksum and is a miss.
    """

    SLOT = struct.Struct("QQd")  # An entry's offset, length and time of expiry.
    SLOTS = 2**16
    HEAD = struct.Struct("Q")  # The offset of the next entry.

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._ring = mmap.mmap(-1, size + 1)
        self._index = mmap.mmap(-1, self.HEAD.size + self.SLOTS * self.SLOT.size)

    def get(self, key: str) -> bytes | None:
        start, length, expiry = self.SLOT.unpack_from(self._index, self._slot(key))
        return unseal(key, self._ring[start : start + length]) if time.monotonic() < expiry else None

    def set(self, key: str, value: bytes) -> None:
        length = SEAL_BYTES + len(value)
        (start,) = self.HEAD.unpack_from(self._index)
        if start + length > self._size:
            start = 0
        self.HEAD.pack_into(self._index, 0, start + length)
        self._ring[start : start + length] = seal(key, value)
        self.SLOT.pack_into(self._index, self._slot(key), start, length, time.monotonic() + self._seconds)

    def _slot(self, key: str) -> int:
        return self.HEAD.size + zlib.crc32(key.encode()) % self.SLOTS * self.SLOT.size


class Cache:
    """Never raises: whatever goes wrong is a miss."""

    def __init__(self, redis: "RedisClient | None", size: int, seconds: int) -> None:
        self._redis, self._size, self._seconds = redis, size, seconds
        self._memory = MemoryCache(size, seconds)

    def get(self, key: str) -> bytes | None:
        if self._redis:
            with suppress(UnavailableError):
                entry = _read_pieces(self._redis, key)
                value = None if entry is None else unseal(key, entry)
                if entry is not None and value is None:
                    log.warning("A cache entry is damaged and will be replaced")
                return value
        return self._memory.get(key)

    def set(self, key: str, value: bytes) -> None:
        if len(value) >= self._size // 2:
            return
        if self._redis:
            with suppress(UnavailableError):
                self._redis.run(
                    lambda client: self._write_pieces(client, key, value), bulk=len(value) > PIECE_BYTES
                )
                return
        self._memory.set(key, value)

    def _write_pieces(self, client: "Redis", key: str, value: bytes) -> None:
        entry = memoryview(seal(key, value))
        # The first piece goes last, so that a reader finds all or nothing.
        for number in reversed(range(len(entry) // PIECE_BYTES + 1)):
            piece = entry[number * PIECE_BYTES : (number + 1) * PIECE_BYTES]
            arguments: Any = (_piece_name(key, number), *LEDGER, piece, self._seconds, self._size)
            client.eval(STORE_SCRIPT, 3, *arguments)


def _read_pieces(redis: "RedisClient", key: str) -> bytes | None:
    pieces: list[bytes] = []
    while not pieces or len(pieces[-1]) == PIECE_BYTES:
        piece: Any = redis.run(lambda client: client.get(_piece_name(key, len(pieces))), bulk=bool(pieces))
        if piece is None:
            return None
        pieces.append(piece)
    return b"".join(pieces)


def _piece_name(key: str, number: int) -> str:
    return f"{NAMESPACE}{key}#{number}" if number else NAMESPACE + key
