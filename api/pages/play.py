"""The page on which people play."""

from importlib.resources import files

from flask import Blueprint, Response, send_from_directory

from api.http.operations import operation
from api.http.routes.games import current_study, forget_address

FILES = str(files("api.pages") / "static" / "play")

blueprint = Blueprint("play", __name__)
blueprint.before_request(forget_address)


@blueprint.get("/play")
@blueprint.get("/play/<name>")
@operation("public")
def get_file(name: str = "play.html") -> Response:
    current_study()
    return send_from_directory(FILES, name)
