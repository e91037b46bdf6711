"""Makes identical concurrent calls compute once, across threads, workers and replicas."""

import hashlib
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from storage.cache import seal, unseal
from storage.disk import keep_trying, try_lock


class SingleFlight:
    """The first caller locks a file. The others queue on that file, and find the result in it.

    The file is unlinked before the result goes in, so only those who waited can read it. If the first caller
    fails or is killed, the next one computes. A fault of the disk only makes each compute for itself.
    """

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def once(self, key: str, compute: Callable[[], bytes], *, patience: float) -> bytes:
        """What `compute` returns, here or in a call with the same key that ends within `patience` seconds."""
        path = self._directory / hashlib.sha256(key.encode()).hexdigest()
        with ExitStack() as held:
            file = None
            with suppress(OSError):
                self._directory.mkdir(mode=0o700, exist_ok=True)
                opened = held.enter_context(path.open("a+b", 0))
                if keep_trying(lambda: try_lock(opened), time.monotonic() + patience):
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
