"""The way of every request: who may call, whether it is a job, when it may run, and what is recorded."""

import logging
import re
import secrets
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import cast

import flask
from flask.typing import ResponseReturnValue

from api import problems
from api.http import access
from api.http.operations import Slot, declared
from api.http.request import Request
from api.http.routes import jobs as job_routes
from api.server.load import Lanes
from api.server.metrics import Metrics
from api.services import Services
from core import calls

JOB_CALL = "spotcheck.call"  # The key under which a job worker puts its Call in the WSGI environment.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)

request_log = logging.getLogger("api.requests")
audit_log = logging.getLogger("audit")


class App(flask.Flask):
    """Only a server's app has a `run_dir`, where its workers share slots and metrics."""

    request_class = Request

    def __init__(self, services: Services, run_dir: Path | None) -> None:
        super().__init__("api", static_folder=None)
        self.services = services
        self.lanes = Lanes(services.settings, run_dir) if run_dir else None
        self.metrics = Metrics(services, run_dir) if run_dir else None
        self.stopping = False
        self.register_error_handler(Exception, problems.handle)

    def full_dispatch_request(self) -> flask.Response:
        request = cast(Request, flask.request._get_current_object())  # type: ignore[attr-defined]
        call = request.environ.get(JOB_CALL) or calls.Call(_request_id(request))
        token = calls.current.set(call)
        try:
            reply = super().full_dispatch_request()
            _add_headers(reply, call)
            self._record(request, call, reply.status_code)
            if reply.status_code >= 400:
                reply.call_on_close(request.discard_body)
            return reply
        finally:
            calls.current.reset(token)

    def dispatch_request(self) -> ResponseReturnValue:
        request = cast(Request, flask.request._get_current_object())  # type: ignore[attr-defined]
        call = cast(calls.Call, calls.current.get())
        if call.job_id:  # It was admitted when it was queued.
            return super().dispatch_request()

        call.caller = access.identify(self.services, request.environ)
        if request.url_rule is None or request.method == "OPTIONS":
            return super().dispatch_request()
        operation = declared(self.view_functions[request.url_rule.endpoint])
        access.require(call.caller, operation.role)

        if operation.job and self.services.jobs and job_routes.prefers_async(request):
            # A body goes straight to disk, unless it must be unpacked in memory to recognise a retry.
            with self._lane("large" if request.headers.get("Idempotency-Key") else "never", request):
                if accepted := job_routes.accept(self.services, request, call):
                    return accepted
        with self._lane(operation.slot, request):
            return super().dispatch_request()

    def _lane(self, slot: Slot, request: Request) -> AbstractContextManager[None]:
        if slot == "never" or not self.lanes:
            return nullcontext()
        return self.lanes.large() if slot == "always" or request.is_large() else self.lanes.small()

    def _record(self, request: Request, call: calls.Call, status: int) -> None:
        """The route's template stands for the path, and the query is left out: both are the client's text."""
        seconds = time.perf_counter() - call.arrived
        method, route = (request.method, request.url_rule.rule) if request.url_rule else ("other", "other")
        work = calls.Work(route, call.solves, call.audit if call.audit and status < 400 else {})
        if self.metrics:
            self.metrics.observe(work, method, status, seconds)
        elif call.job_id and self.services.jobs:
            self.services.jobs.leave_work(work)
        facts = {
            "method": method,
            "route": route,
            "http_status": status,
            "seconds": round(seconds, 6),
            "client": request.remote_addr,
            "role": call.caller.role.name.lower(),
            "key": call.caller.key,
        }
        if call.audit is not None:
            audit_log.info("audit", extra={"facts": facts | call.audit})
        else:
            quiet = status == 200 and request.blueprint == "Health"
            request_log.log(logging.DEBUG if quiet else logging.INFO, "request", extra={"facts": facts})


def _request_id(request: Request) -> str:
    given = request.environ.get("HTTP_X_REQUEST_ID")
    return given if given and _REQUEST_ID.fullmatch(given) else secrets.token_hex(12)


def _add_headers(reply: flask.Response, call: calls.Call) -> None:
    reply.headers.add("X-Request-Id", call.request_id)
    reply.headers.add("X-Content-Type-Options", "nosniff")
    if "Cache-Control" not in reply.headers:
        reply.headers.add("Cache-Control", "no-store")
    if reply.headers.get("Content-Type", "").startswith("text/html"):
        reply.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
