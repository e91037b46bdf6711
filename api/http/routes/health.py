"""Liveness, readiness and metrics."""

import os
from typing import cast

from flask import Response, current_app
from flask_smorest import Blueprint
from marshmallow import Schema, fields, validate
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from api import services
from api.http.dispatch import App
from api.http.operations import operation
from api.http.replies import json_reply
from core.errors import UnavailableError

blueprint = Blueprint("Health", __name__, description="Probes and metrics.")


class HealthSchema(Schema):
    status = fields.String(required=True, validate=validate.OneOf(["ok"]))


class ReadinessSchema(Schema):
    status = fields.String(required=True, validate=validate.OneOf(["ready", "degraded"]))
    checks = fields.Dict(keys=fields.String(), values=fields.String(), required=True)


@blueprint.get("/healthz")
@operation("public")
@blueprint.response(200, HealthSchema, example={"status": "ok"})
def check_health() -> Response:
    """Check that the process answers"""
    return json_reply({"status": "ok"})


@blueprint.get("/readyz")
@operation("public")
@blueprint.response(200, ReadinessSchema, example={"status": "ready", "checks": {"data_dir": "ok"}})
def check_readiness() -> Response:
    """Check that the service can decide

    It answers 503 when the data directory is gone. Without Redis, or with a full disk, it can still decide,
    and answers 200 with the status `degraded`.
    """
    if cast(App, current_app).stopping:
        raise UnavailableError("This server is shutting down. Call another.")
    shared = services.current()
    checks = {"data_dir": _check_data_dir(shared)}
    if shared.redis:
        checks["redis"] = "ok" if shared.redis.takes_writes() else "down"
    return json_reply({"status": "ready" if set(checks.values()) == {"ok"} else "degraded", "checks": checks})


@blueprint.get("/metrics")
@operation("monitor")
@blueprint.response(200, {"type": "string"}, content_type="text/plain")
def get_metrics() -> Response:
    """Get Prometheus metrics, summed over this server's workers"""
    metrics = cast(App, current_app).metrics
    return Response(metrics.render() if metrics else b"", content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _check_data_dir(shared: services.Services) -> str:
    directory = shared.settings.data_dir
    # The secret is made at start, so it is missing from the empty directory that a lost mount leaves.
    if not os.access(directory / "secret", os.R_OK):
        raise UnavailableError("The data directory cannot be read. Check that its volume is mounted.")
    if not os.access(directory, os.W_OK):
        return "read_only"
    space = os.statvfs(directory)
    return "full" if space.f_blocks and not space.f_bavail else "ok"
