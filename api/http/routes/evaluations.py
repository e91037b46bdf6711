"""POST /v1/evaluations and POST /v1/frontiers."""

from flask import Response
from flask_smorest import Blueprint

from api import handlers
from api.http.app import answer
from api.http.body_docs import document_body
from api.http.operations import operation
from api.schemas.evaluations import EvaluationSchema, FrontierSchema
from api.schemas.replies import evaluations as replies

blueprint = Blueprint("Evaluations", __name__, url_prefix="/v1", description="What the policy buys.")


@blueprint.post("/evaluations")
@operation("decide", job=handlers.create_evaluation, slot="always")
@blueprint.doc(**document_body(EvaluationSchema, replies.EVALUATION_EXAMPLES))
@blueprint.response(200, replies.EvaluationReplySchema)
def create_evaluation() -> Response:
    """Compare the optimal policy with the baselines

    Takes the body of a decision, optionally with `label`. Measures each policy against attackers who do and
    do not adapt, and says what is lost if the attacker is not the assumed one.
    """
    return answer(handlers.create_evaluation)


@blueprint.post("/frontiers")
@operation("decide", job=handlers.create_frontier, slot="always")
@blueprint.doc(**document_body(FrontierSchema, replies.FRONTIER_EXAMPLES))
@blueprint.response(200, replies.FrontierReplySchema)
def create_frontier() -> Response:
    """Solve for a range of budgets

    Takes the body of a decision, optionally with `budget_fractions` and `label`. Each point gives the utility
    at one budget, and what one more unit of budget would buy there.
    """
    return answer(handlers.create_frontier)
