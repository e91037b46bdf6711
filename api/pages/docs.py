"""The OpenAPI document and the page that shows it, served with no help from the network."""

from importlib.resources import files

from flask import Blueprint, Response, current_app, request, send_from_directory

from api.http.operations import operation
from api.http.replies import json_reply

OWN_FILES = str(files("api.pages") / "static" / "docs")
SWAGGER_UI_FILES = str(files("flask_swagger_ui") / "dist")

blueprint = Blueprint("docs", __name__)


@blueprint.get("/openapi.json")
@operation("public")
def get_document() -> Response:
    return json_reply(current_app.extensions["openapi"] | {"servers": [{"url": request.script_root or "/"}]})


@blueprint.get("/docs")
@operation("public")
def get_page() -> Response:
    return send_from_directory(OWN_FILES, "docs.html")


@blueprint.get("/docs/<name>")
@operation("public")
def get_asset(name: str) -> Response:
    return send_from_directory(OWN_FILES if name == "docs.js" else SWAGGER_UI_FILES, name)
