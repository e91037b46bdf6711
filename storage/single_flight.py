"""Makes identical concurrent calls compute once, across threads, workers and replicas."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from core import calls
from core.errors import UnavailableError
from storage.cache import Cache, seal, unseal
from storage.disk import keep_trying, try_lock

if TYPE_CHECKING:
    from storage.redis_client import RedisClient

NAMESPACE = "spotcheck:computing:"
LEASE_SECONDS = 3.0  # How long other hosts wait for a caller that has died.


class SingleFlight:
    """One caller computes, and the others wait for its result. If it fails or is killed, the next computes.

    On one host they queue on a file lock. The first on each host then queues on a lock in Redis, if there is
    one. A fault of the disk or of Redis only makes callers compute for themselves.
    """

    def __init__(self, directory: Path, redis: "RedisClient | None", cache: Cache) -> None:
        self._directory, self._redis, self._cache = directory, redis, cache

    def once(self, key: str, compute: Callable[[], bytes], *, patience: float) -> bytes:
        """What `compute` returns, here or in a call with the same key that ends within `patience` seconds."""
        key, deadline = hashlib.sha256(key.encode()).hexdigest(), time.monotonic() + patience
        return self._once_on_host(key, lambda: self._once_across_hosts(key, compute, deadline), deadline)

    def _once_on_host(self, key: str, compute: Callable[[], bytes], deadline: float) -> bytes:
        """The file is unlinked before the result goes in, so only those who waited can read it."""
        path = self._directory / key
        with ExitStack() as held:
            file = None
            with suppress(OSError):
                self._directory.mkdir(mode=0o700, exist_ok=True)
                opened = held.enter_context(path.open("a+b", 0))
                if _wait_for(lambda: try_lock(opened), deadline):
                    file = opened
                    file.seek(0)
                    if (result := unseal(key, file.read())) is not None:
                        return result
            if file is None:
                return compute()
            try:
                result = compute()
            finally:
                with suppress(OSError):
                    path.unlink()
            with suppress(OSError):
                file.write(seal(key, result))
            return result

    def _once_across_hosts(self, key: str, compute: Callable[[], bytes], deadline: float) -> bytes:
        """Each try for the lock adds to its counter. The holder caches its result only if another tried."""
        if not (redis := self._redis):
            return compute()
        name, lease = NAMESPACE + key, int(LEASE_SECONDS * 1000)

        def take_lock() -> bool:
            pipeline = redis.client.pipeline()
            pipeline.set(name, 0, nx=True, px=lease)
            pipeline.incr(name)
            return redis.run(lambda _: pipeline.execute())[1] == 1

        def keep_lock() -> None:
            while not done.wait(LEASE_SECONDS / 3):
                with suppress(UnavailableError):
                    redis.run(lambda client: client.pexpire(name, lease))

        try:
            has_waited = not take_lock()
            has_lock = not has_waited or _wait_for(take_lock, deadline)
        except UnavailableError:
            has_lock = False
        if not has_lock:
            return compute()
        done = threading.Event()
        threading.Thread(target=keep_lock, daemon=True).start()
        try:
            if has_waited and (result := self._cache.get(name)) is not None:
                return result
            result = compute()
            with suppress(UnavailableError):
                if redis.run(lambda client: client.get(name)) != b"1":
                    self._cache.set(name, result)
            return result
        finally:
            done.set()
            with suppress(UnavailableError):
                redis.run(lambda client: client.delete(name))


def _wait_for(take_lock: Callable[[], bool], deadline: float) -> bool:
    def attempt() -> bool:
        calls.stop_if_abandoned()
        return take_lock()

    return keep_trying(attempt, deadline)
