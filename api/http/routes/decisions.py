"""POST /v1/decisions."""

from typing import Any

from flask import Response
from flask_smorest import Blueprint
from marshmallow import Schema

from api import handlers
from api.http.app import answer
from api.http.body_docs import document_body
from api.http.operations import operation
from api.rendering import CSV, JSON, NDJSON, REPORT_HEADER
from api.schemas.decisions import DecisionSchema
from api.schemas.replies.decisions import EXAMPLES, DecisionReplySchema

blueprint = Blueprint("Decisions", __name__, description="Which events to inspect.")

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
@operation("decide", job=handlers.create_decisions, slot="large")
def create_decisions() -> Response:
    """Decide which events to inspect

    Scores the batch, finds the policy that does best within the budget against attackers who may adapt to
    it, and draws from that policy.
    """
    return answer(handlers.create_decisions)
