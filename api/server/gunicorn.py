"""Runs the app under gunicorn."""

from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from gunicorn import glogging
from gunicorn.app.base import BaseApplication

from api.server import housekeeping, load
from api.server.worker import MAX_REQUEST_LINE, Loads, Worker
from decisions.stores import Stores


class Server(BaseApplication):
    def __init__(self, app: WSGIApplication, stores: Stores, address: str, run_dir: Path) -> None:
        self._app, settings = app, stores.settings
        self._options = {
            "bind": address,
            "workers": settings.workers,
            "worker_class": Worker,
            "pre_fork": Loads(settings.workers).seat,
            "post_worker_init": lambda worker: housekeeping.start(stores, is_first_worker=worker.seat == 0),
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

    def load(self) -> WSGIApplication:
        return self._app


class Logger(glogging.Logger):
    def setup(self, cfg: Any) -> None:
        """Leaves gunicorn's messages to api.server.logs."""
        self.error_log.propagate = True
