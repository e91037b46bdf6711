"""POST /v1/decisions."""

import json
from typing import Any

from flask import Response, request
from flask_smorest import Blueprint
from marshmallow import Schema
from werkzeug.exceptions import NotAcceptable

from api import services
from api.bodies import Body
from api.http.body_docs import document_body
from api.http.negotiation import best_media_type
from api.http.operations import operation
from api.rendering import CSV, JSON, NDJSON, RENDERERS
from api.schemas.decisions import DecisionSchema
from api.schemas.replies.decisions import EXAMPLES, DecisionReplySchema
from decisions.batch.decide import decide
from decisions.batch.plan import Decision

blueprint = Blueprint("Decisions", __name__, description="Which events to inspect.")

REPORT_HEADER = "Spotcheck-Report"
# nginx refuses a reply whose headers pass 4 kB.
_MAX_REPORT_BYTES = 3000

_TEXT = {"schema": {"type": "string"}}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key, query string and body gets the same draw.",
    **_TEXT,
}
_TIMING = {
    "Server-Timing": {"description": "The milliseconds that the solve took, as `solve;dur=`.", **_TEXT}
}


def document_reply(schema: type[Schema], headers: dict[str, Any] | None = None) -> dict[str, Any]:
    report = {"description": "With CSV and NDJSON: the rest of the JSON reply.", **_TEXT}
    return {
        "description": "A decision for each event, in input order.",
        "content": {JSON: {"schema": schema}, NDJSON: _TEXT, CSV: _TEXT},
        "headers": {**(headers or {}), REPORT_HEADER: report},
    }


@blueprint.route("/v1/decisions", methods=["POST"])
@blueprint.doc(
    responses={200: document_reply(DecisionReplySchema, _TIMING)},
    **document_body(DecisionSchema, EXAMPLES, parameters=[IDEMPOTENCY_KEY]),
)
@operation("decide", job=True, slot="large")
def create_decisions() -> Response:
    """Decide which events to inspect

    Scores the batch, finds the policy that does best within the budget against attackers who may adapt to
    it, and draws from that policy.
    """
    media_type = accepted_type()
    key = request.headers.get("Idempotency-Key")
    decision, solve_seconds = decide(services.current(), Body.of(request), idempotency_key=key)
    reply = decision_reply(decision, media_type)
    reply.headers.add("Server-Timing", f"solve;dur={solve_seconds * 1000:.3f}")
    return reply


def decision_reply(decision: Decision, media_type: str) -> Response:
    headers = None if media_type == JSON else {REPORT_HEADER: _report_header(decision.report)}
    return Response(RENDERERS[media_type](decision), headers=headers, mimetype=media_type)


def accepted_type() -> str:
    if (best := best_media_type(request.headers.get("Accept", ""), RENDERERS)) is None:
        raise NotAcceptable(f"Decisions come as {', '.join(RENDERERS)}. Name one of them in Accept.")
    return best


def _report_header(report: dict[str, Any]) -> str:
    """JSON in ASCII, so that a field name in a warning cannot break the header."""
    text = json.dumps(report, separators=(",", ":"))
    if len(text) > _MAX_REPORT_BYTES:
        return _report_header(report | {"warnings": report["warnings"][:-1]})
    return text
