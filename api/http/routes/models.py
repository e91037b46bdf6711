"""The calls under /v1/models."""

from typing import Any

from flask import Response
from flask_smorest import Blueprint

from api import handlers
from api.http.app import answer, app
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_response
from api.http.routes import versions
from api.schemas.models import TrainingSchema
from api.schemas.replies import models as replies
from storage.records.versions import NAME_PATTERN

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


@blueprint.get("")
@operation("decide")
@blueprint.response(200, replies.ModelListSchema)
def list_models() -> Response:
    """List the models, with their versions and aliases"""
    return json_response({"models": app.stores.models.list()})


@blueprint.post("/<name>/versions", parameters=[NAME])
@operation("admin", job=handlers.create_model_version, slot="large")
@blueprint.doc(
    **document_body(
        TrainingSchema, {"Train on labelled logins": replies.TRAINING_EXAMPLE}, parameters=[IDEMPOTENCY_KEY]
    )
)
@blueprint.response(201, replies.ModelVersionSchema)
def create_model_version(name: str) -> Response:
    """Train or upload a version

    The body is labelled events, or the file of a model from XGBoost, LightGBM, ONNX or skops. A version
    never changes, and its number is never used again.
    """
    return answer(handlers.create_model_version)


@blueprint.get("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("decide")
@blueprint.response(200, replies.ModelVersionSchema)
def get_model_version(name: str, version: str) -> Response:
    """Get a version's features, held-out quality and warnings"""
    store = app.stores.models
    return json_response(store.describe(store.resolve(f"{name}@{version}")))


@blueprint.delete("/<name>/versions/<version>", parameters=[NAME, VERSION])
@operation("admin")
@blueprint.response(204)
def delete_model_version(name: str, version: str) -> Response:
    """Delete a version

    It is a 409 while an alias or a policy uses the version.
    """
    return versions.delete_version(app.stores.models.versions, name, version)


@blueprint.put("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.doc(requestBody=versions.ALIAS_BODY)
@blueprint.response(200, replies.AliasSchema)
def set_model_alias(name: str, alias: str) -> Response:
    """Point an alias at a version

    The move is atomic, and counts at once on every replica.
    """
    return versions.set_alias(app.stores.models.versions, name, alias)


@blueprint.delete("/<name>/aliases/<alias>", parameters=[NAME, ALIAS])
@operation("admin")
@blueprint.response(204)
def delete_model_alias(name: str, alias: str) -> Response:
    """Delete an alias"""
    return versions.delete_alias(app.stores.models.versions, name, alias)
