"""The calls under /v1/models."""

from typing import Any

from flask import Response, request, url_for
from flask_smorest import Blueprint

from api import services
from api.bodies import Body
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_reply
from api.http.routes import versions
from api.schemas import models as schemas
from core import calls
from models.create import create_version
from storage.versions import NAME_PATTERN

blueprint = Blueprint(
    "Models", __name__, url_prefix="/v1/models", description="The classifiers that score events."
)


def path_name(name: str, example: str, description: str) -> dict[str, Any]:
    """Documents a name in a path."""
    schema = {"type": "string", "pattern": f"^{NAME_PATTERN}$"}
    return {"in": "path", "name": name, "description": description, "schema": schema, "example": example}


NAME = path_name("name", "logins", "The model's name.")
VERSION = path_name("version", "1", "A version's number. To read one, an alias or `latest` serves too.")
ALIAS = path_name("alias", "production", "A name for one version, to use as `name@alias`.")
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A retry with the same key, query string and body gets the same version.",
    "schema": {"type": "string"},
}
TRAINING_EXAMPLE = {
    "label": "verdict",
    "malicious": ["attack"],
    "columns": ["failures", "country", "verdict"],
    "events": [
        [0, "home", "fine"],
        [1, "home", "fine"],
        [2, "home", "fine"],
        [1, "abroad", "fine"],
        [4, "home", "fine"],
        [3, "abroad", "attack"],
        [9, "abroad", "attack"],
        [14, "home", "attack"],
    ],
}


@blueprint.get("")
@operation("decide")
@blueprint.response(200, schemas.ModelListSchema)
def list_models() -> Response:
    """List the models, with their versions and aliases"""
    return json_reply({"models": services.current().models.list()})


@blueprint.post("/<name>/versions", parameters=[NAME])
@operation("admin", job=True, slot="large")
@blueprint.doc(
    **document_body(
        schemas.TrainingSchema, {"Train on labelled logins": TRAINING_EXAMPLE}, parameters=[IDEMPOTENCY_KEY]
    )
)
@blueprint.response(201, schemas.ModelVersionSchema)
def create_model_version(name: str) -> Response:
    """Train or upload a version

    The body is labelled events, or a scikit-learn pipeline as a skops file. A version never changes, and its
    number is never used again.
    """
    key = request.headers.get("Idempotency-Key")
    made = create_version(services.current(), name, Body.of(request), idempotency_key=key)
    calls.audit(model=f"{name}@{made['version']}")
    return json_reply(
        made, 201, {"Location": url_for(".get_model_version", name=name, version=made["version"])}
    )


@blueprint.get("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("decide")
@blueprint.response(200, schemas.ModelVersionSchema)
def get_model_version(name: str, version: str) -> Response:
    """Get a version's features, held-out quality and warnings"""
    store = services.current().models
    return json_reply(store.describe(store.resolve(f"{name}@{version}")))


@blueprint.delete("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("admin")
@blueprint.response(204)
def delete_model_version(name: str, version: str) -> Response:
    """Delete a version

    It is a 409 while an alias or a policy uses the version.
    """
    current = services.current()
    return versions.delete_version(current.models.versions, name, version, current.policies.keep_pinned)


@blueprint.put("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.doc(requestBody=versions.ALIAS_BODY)
@blueprint.response(200, schemas.AliasSchema)
def set_model_alias(name: str, alias: str) -> Response:
    """Point an alias at a version

    The move is atomic, and counts at once on every replica.
    """
    return versions.set_alias(services.current().models.versions, name, alias)


@blueprint.delete("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.response(204)
def delete_model_alias(name: str, alias: str) -> Response:
    """Delete an alias"""
    return versions.delete_alias(services.current().models.versions, name, alias)
