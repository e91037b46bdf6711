"""The calls under /v1/policies."""

from flask import Response
from flask_smorest import Blueprint

from api import handlers
from api.http.app import answer, app
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_response
from api.http.routes import decisions, versions
from api.http.routes.models import ALIAS, IDEMPOTENCY_KEY, VERSION, path_name
from api.schemas.policies import AttackSchema, CallSchema, PolicySchema
from api.schemas.replies import policies as replies
from api.schemas.replies.models import AliasSchema
from decisions.policies import describe

blueprint = Blueprint(
    "Policies",
    __name__,
    url_prefix="/v1/policies",
    description="Solutions that stand, and decide on later events one by one.",
)

NAME = path_name("name", "mail", "The policy's name.")
REF = {
    "in": "path",
    "name": "ref",
    "description": "The policy: name, name@3 or name@alias.",
    "schema": {"type": "string"},
    "example": "mail",
}


@blueprint.get("")
@operation("decide")
@blueprint.response(200, replies.PolicyListSchema)
def list_policies() -> Response:
    """List the policies, with each version's planned and observed rate"""
    return json_response({"policies": describe.list_policies(app.stores)})


@blueprint.post("/<name>/versions", parameters=[NAME])
@operation("admin", job=handlers.create_policy_version, slot="always")
@blueprint.doc(
    **document_body(PolicySchema, {"With the demo model": replies.FIT_EXAMPLE}, parameters=[IDEMPOTENCY_KEY])
)
@blueprint.response(201, replies.PolicyVersionSchema)
def create_policy_version(name: str) -> Response:
    """Fit a version

    The body is that of a decision, on a few thousand typical events. The version never changes, and pins the
    version of its model.
    """
    return answer(handlers.create_policy_version)


@blueprint.post("/<ref>/decisions", parameters=[REF])
@operation("decide", job=handlers.create_policy_decisions, slot="large")
@blueprint.doc(
    responses={200: decisions.document_reply(replies.PolicyDecisionsSchema)},
    **document_body(CallSchema, {"One event": replies.EVENT_EXAMPLE}, parameters=[decisions.IDEMPOTENCY_KEY]),
)
def create_policy_decisions(ref: str) -> Response:
    """Decide by a policy

    An event gets the same probability whether it comes alone or with others. With a limit, the inspections
    are charged to it, and a retry is not charged again.
    """
    return answer(handlers.create_policy_decisions)


@blueprint.post("/<ref>/attacks", parameters=[REF])
@operation("admin", job=handlers.create_policy_attacks, slot="always")
@blueprint.doc(**document_body(AttackSchema, {"One phishing mail": replies.EVENT_EXAMPLE}))
@blueprint.response(200, replies.AttacksSchema)
def create_policy_attacks(ref: str) -> Response:
    """Attack a policy

    Searches the whole feature space for each event's most profitable disguise. The limit is not charged.
    """
    return answer(handlers.create_policy_attacks)


@blueprint.get("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("decide")
@blueprint.response(200, replies.PolicyVersionSchema)
def get_policy_version(name: str, version: str) -> Response:
    """Get a version's options, warnings, and rates hour by hour"""
    current = app.stores
    return json_response(describe.describe(current, current.policies.resolve(f"{name}@{version}")))


@blueprint.delete("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("admin")
@blueprint.response(204)
def delete_policy_version(name: str, version: str) -> Response:
    """Delete a version

    It is a 409 while an alias uses the version.
    """
    return versions.delete_version(app.stores.policies.versions, name, version)


@blueprint.put("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.doc(requestBody=versions.ALIAS_BODY)
@blueprint.response(200, AliasSchema)
def set_policy_alias(name: str, alias: str) -> Response:
    """Point an alias at a version"""
    return versions.set_alias(app.stores.policies.versions, name, alias)


@blueprint.delete("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.response(204)
def delete_policy_alias(name: str, alias: str) -> Response:
    """Delete an alias"""
    return versions.delete_alias(app.stores.policies.versions, name, alias)
