"""Runs the app under gunicorn. All that is slow happens once, before the workers are forked."""

import gc
import logging
import multiprocessing
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from api import logs
from api.app import create_app
from api.services import Services
from api.settings import Settings
from solver.errors import UnavailableError

log = logging.getLogger(__name__)


class Server(BaseApplication):
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app


def serve(settings: Settings, host: str, port: int) -> None:
    logs.configure(settings.log_level)
    app = create_app(settings)
    app.extensions["services"].start()
    if settings.demo:
        _add_demo_model(app.extensions["services"])
    gc.freeze()
    options = {
        "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        "workers": settings.workers,
        "worker_class": "gthread",
        "threads": 32,
        "keepalive": 75,
        "graceful_timeout": settings.shutdown_seconds,
        "control_socket_disable": True,
    }
    Server(app, options).run()


def _add_demo_model(services: Services) -> None:
    """Trains in a child, since a process that has used OpenMP cannot fork safely."""
    from models.demo import ensure_demo

    child = multiprocessing.get_context("fork").Process(target=ensure_demo, args=(services.models,))
    child.start()
    child.join()
    if child.exitcode:
        raise UnavailableError("The demo model could not be stored. Check the data directory.")
