"""Runs the app under gunicorn."""

import logging
import os
import shutil
import socket
import tempfile
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import orjson
from gunicorn import glogging, util
from gunicorn.app.base import BaseApplication
from gunicorn.http import errors as http_errors
from gunicorn.workers.gthread import ThreadWorker

from api import access, load, problems
from api.app import create_app
from api.dispatch import App
from api.settings import Settings
from api.startup import prepare
from solver.errors import UnavailableError

MAX_REQUEST_LINE = 8190  # The most that gunicorn allows, short of no limit.
MEMORY_FILES = "/dev/shm"  # It stays writable when the disk is full, and in a read-only container.

log = logging.getLogger(__name__)


def serve(settings: Settings, host: str, port: int) -> None:
    access.check_address(settings, host)
    _check_port(host, port)
    master = os.getpid()
    parent = MEMORY_FILES if os.access(MEMORY_FILES, os.W_OK) else None
    run_dir = Path(tempfile.mkdtemp(prefix="spotcheck-", dir=parent))
    try:
        app = create_app(settings, run_dir)
        prepare(app.services)
        Server(app, f"[{host}]:{port}" if ":" in host else f"{host}:{port}", run_dir).run()
    finally:
        if os.getpid() == master:  # Workers leave through here too.
            shutil.rmtree(run_dir, ignore_errors=True)


def _check_port(host: str, port: int) -> None:
    """Gunicorn would find out too, but only after the kernels have been compiled."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise UnavailableError(f"{error.strerror}. Choose another --port or --host.") from error


class Server(BaseApplication):
    def __init__(self, app: App, address: str, run_dir: Path) -> None:
        settings = app.services.settings
        self._app = app
        self._options = {
            "bind": address,
            "workers": settings.workers,
            "worker_class": Worker,
            "threads": load.threads_needed(settings),
            "worker_tmp_dir": str(run_dir),
            "logger_class": Logger,
            "limit_request_line": MAX_REQUEST_LINE,
            "keepalive": 75,  # Longer than a gateway keeps an idle connection, so that the gateway closes it.
            "timeout": 120,  # For a frozen worker. It is no deadline for a request.
            "graceful_timeout": settings.shutdown_seconds,
            "forwarded_allow_ips": "",  # api.access decides which headers to trust.
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> App:
        return self._app


class Logger(glogging.Logger):
    def setup(self, cfg: Any) -> None:
        """Leaves gunicorn's messages to api.logs."""
        self.error_log.propagate = True


class Worker(ThreadWorker):
    def set_accept_enabled(self, enabled: bool) -> None:
        super().set_accept_enabled(enabled)
        if not self.alive:
            # Left open while calls finish, the port would take connections that nobody will answer.
            self.wsgi.stopping = True
            for listener in self.sockets:
                for _ in range(self.cfg.backlog):
                    before = self.nr_conns
                    self.accept(listener)
                    if self.nr_conns == before:
                        break
                listener.close()

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        """Gunicorn's own answers in HTML, and logs the offending line, which may hold a key."""
        status, detail = _describe(exc)
        log.warning("A request could not be read", extra={"facts": {"error": type(exc).__name__}})
        body = orjson.dumps(problems.problem(status, detail))
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n"
            f"Content-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        with suppress(OSError):
            util.write_nonblock(client, head.encode() + body)


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case http_errors.LimitRequestLine():
            return 414, f"The URL is over {MAX_REQUEST_LINE:,} bytes long. Put the options in a JSON body."
        case http_errors.LimitRequestHeaders():
            return 431, "The headers are too many or too long. Send fewer."
        case http_errors.ParseException():
            return 400, "This is not a well-formed HTTP request. Check the URL for spaces, and the headers."
    return 500, "The request could not be answered. Send it again."
