"""The call under /v1/simulations, and the shape of its reply."""

from typing import Any

from flask import Response
from flask_smorest import Blueprint

from api import handlers
from api.http.app import answer
from api.http.body_docs import document_body
from api.http.operations import operation
from api.schemas.replies.simulations import EXAMPLES, FindingsSchema
from api.schemas.simulations import SimulationSchema

blueprint = Blueprint(
    "Simulations",
    __name__,
    url_prefix="/v1/simulations",
    description="Machine adversaries that learn a defence from its responses.",
)


def _document_request() -> dict[str, Any]:
    """As for any call with events, except that here they are optional."""
    document = document_body(SimulationSchema, EXAMPLES, needs_events=False)
    body = document["requestBody"]
    body["description"] = f"Only the scenarios recipe and traffic take events. {body['description']}"
    return document


@blueprint.post("")
@operation("decide", job=handlers.create_simulation, slot="always")
@blueprint.doc(**_document_request())
@blueprint.response(200, FindingsSchema)
def create_simulation() -> Response:
    """Let adversaries learn a defence

    Each adversary picks an attack, is told whether it got through, and refits its classifier. The same
    options and `seed` give the same reply. A run that names a stored `policy` needs the role `admin`.
    """
    return answer(handlers.create_simulation)
