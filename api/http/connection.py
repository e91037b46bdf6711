"""Notices that a caller has hung up while its call is still running."""

import math
import socket
import threading
import time
from typing import Any

LOOK_SECONDS = 0.05
FIRST_PROBE_SECONDS = 1  # Each later wait is twice as long.
_REPLY_START = b"HTTP/1."


class WatchedConnection:
    """Stands in for the socket of gunicorn's response.

    A caller who has closed the connection and one who has only finished sending look alike, until something
    is sent to them: the first answers with a reset. So the first bytes of the reply, which are always the
    same, are sent early and one at a time, and are then left out of the reply itself.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._lock = threading.Lock()
        self._next_look, self._next_probe = time.monotonic() + LOOK_SECONDS, 0.0
        self._sent_early = 0
        self._is_gone = False

    def is_gone(self) -> bool:
        """Any thread may ask, and often."""
        with self._lock:
            if (now := time.monotonic()) >= self._next_look and not self._is_gone:
                self._next_look = now + LOOK_SECONDS
                try:
                    self._look(now)
                except BlockingIOError:
                    pass
                except OSError:
                    self._is_gone = True
            return self._is_gone

    def _look(self, now: float) -> None:
        if self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT):
            return
        if now >= self._next_probe and self._sent_early < len(_REPLY_START):
            self._next_probe = now + FIRST_PROBE_SECONDS * 2**self._sent_early
            self._sent_early += self._socket.send(_REPLY_START[self._sent_early :][:1], socket.MSG_DONTWAIT)
        self._is_gone = bool(self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    def sendall(self, data: bytes) -> None:
        skipped, self._sent_early, self._next_look = self._sent_early, 0, math.inf
        self._socket.sendall(data[skipped:])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)
