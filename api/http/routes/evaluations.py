"""POST /v1/evaluations and POST /v1/frontiers."""

from flask import Response, request
from flask_smorest import Blueprint

from api import services
from api.bodies import Body
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_reply
from api.schemas.evaluations import EvaluationSchema, FrontierSchema
from api.schemas.replies import evaluations as replies
from simulation.evaluations.evaluate import evaluate
from simulation.evaluations.frontier import trace_frontier

blueprint = Blueprint("Evaluations", __name__, url_prefix="/v1", description="What the policy buys.")


@blueprint.post("/evaluations")
@operation("decide", job=True, slot="always")
@blueprint.doc(**document_body(EvaluationSchema, replies.EVALUATION_EXAMPLES))
@blueprint.response(200, replies.EvaluationReplySchema)
def create_evaluation() -> Response:
    """Compare the optimal policy with the baselines

    Takes the body of a decision, optionally with `label`. Measures each policy against attackers who do and
    do not adapt, and says what is lost if the attacker is not the assumed one.
    """
    return json_reply(evaluate(services.current(), Body.of(request)))


@blueprint.post("/frontiers")
@operation("decide", job=True, slot="always")
@blueprint.doc(**document_body(FrontierSchema, replies.FRONTIER_EXAMPLES))
@blueprint.response(200, replies.FrontierReplySchema)
def create_frontier() -> Response:
    """Solve for a range of budgets

    Takes the body of a decision, optionally with `budget_fractions` and `label`. Each point gives the utility
    at one budget, and what one more unit of budget would buy there.
    """
    return json_reply(trace_frontier(services.current(), Body.of(request)))
