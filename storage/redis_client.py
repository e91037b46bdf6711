"""Redis for the request path: it answers within milliseconds or is treated as down."""

import logging
import os
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from redis import ReadOnlyError, Redis, RedisError, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from core.errors import UnavailableError

PROBE_SECONDS = 0.25
BULK_SECONDS = 1.0

# By default redis-py spends seconds on a dead port.
NO_RETRY = Retry(NoBackoff(), 0)
# After a failover the old primary answers READONLY, and has changed nothing. Before each retry, and before
# it gives up, redis-py closes the connection, so the next one goes to wherever the address leads by then.
RETRY_ON_READONLY = Retry(NoBackoff(), 1, supported_errors=(ReadOnlyError,))

log = logging.getLogger(__name__)
Result = TypeVar("Result")


def connect(url: str, timeout: float, retry: Retry = NO_RETRY) -> Redis:
    return Redis.from_url(url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=retry)


class RedisClient:
    """After one failure, calls are refused at once until a background probe sees Redis answer again."""

    def __init__(self, url: str, timeout: float) -> None:
        self.client = connect(url, timeout, RETRY_ON_READONLY)
        self._bulk_client = connect(url, max(timeout, BULK_SECONDS), RETRY_ON_READONLY)
        self._probing_in: int | None = None  # A process id, since a fork leaves the probe's thread behind.
        self._lock = threading.Lock()

    def run(self, commands: Callable[[Redis], Result], *, bulk: bool = False) -> Result:
        """Raises UnavailableError where Redis is down, slow or refuses a command. `bulk` waits longer."""
        if self._probing_in == os.getpid():
            raise UnavailableError("Redis is not answering. Try again shortly.")
        try:
            return commands(self._bulk_client if bulk else self.client)
        except ResponseError as error:
            log.warning("Redis refused a command", extra={"facts": {"error": type(error).__name__}})
            raise UnavailableError("Redis refused a command, and may be full. Try again shortly.") from error
        except (RedisError, OSError) as error:
            self._start_probing(error)
            raise UnavailableError("Redis is not answering. Try again shortly.") from error

    def takes_writes(self) -> bool:
        """A full or read-only Redis answers a ping, but refuses even a write that would change nothing."""
        try:
            self.run(lambda client: client.set("spotcheck:never-set", b"", xx=True))
        except UnavailableError:
            return False
        return True

    def _start_probing(self, error: Exception) -> None:
        with self._lock:
            if self._probing_in == os.getpid():
                return
            self._probing_in = os.getpid()
        log.warning("Redis is not answering", extra={"facts": {"error": type(error).__name__}})
        threading.Thread(target=self._probe, name="redis-probe", daemon=True).start()

    def _probe(self) -> None:
        while True:
            try:
                self.client.ping()
            except (RedisError, OSError):
                time.sleep(PROBE_SECONDS)
            else:
                break
        self._probing_in = None
        log.info("Redis answers again")
