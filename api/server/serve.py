"""Runs the app under gunicorn."""

import os
import shutil
import socket
import tempfile
from pathlib import Path
from typing import Any

from gunicorn import glogging
from gunicorn.app.base import BaseApplication

from api.http import access
from api.http.app import create_app
from api.http.dispatch import App
from api.server import load
from api.server.startup import prepare
from api.server.worker import MAX_REQUEST_LINE, Loads, Worker
from core.errors import UnavailableError
from core.settings import Settings

MEMORY_FILES = "/dev/shm"  # It stays writable when the disk is full, and in a read-only container.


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
            "pre_fork": Loads(settings.workers).seat,
            "threads": load.threads_needed(settings),
            "worker_tmp_dir": str(run_dir),
            "logger_class": Logger,
            "limit_request_line": MAX_REQUEST_LINE,
            "keepalive": 75,  # Longer than a gateway keeps an idle connection, so that the gateway closes it.
            "timeout": 120,  # For a frozen worker. It is no deadline for a request.
            "graceful_timeout": settings.shutdown_seconds,
            "forwarded_allow_ips": "",  # api.http.access decides which headers to trust.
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
        """Leaves gunicorn's messages to api.server.logs."""
        self.error_log.propagate = True
