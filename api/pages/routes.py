"""Serves the pages and what they load, with no help from the network.

A page is a folder of static/. Its files are served under its own path, with static/shared/ mounted
beside them as shared/. So a gateway that publishes only /play publishes all that the page loads.
"""

from functools import cache
from importlib.resources import files

from flask import Blueprint, Response, current_app, make_response, redirect, request, send_from_directory
from werkzeug.wrappers import Response as Redirect

from api.http.app import app
from api.http.operations import operation
from api.http.replies import json_response
from api.http.routes.games import current_study, forget_address
from ingest import table_from_json, write_csv
from models.demo import demo_events, train_demo

STATIC = files("api.pages") / "static"
SWAGGER_UI = files("flask_swagger_ui") / "dist"
PAGES = {"console": "/", "docs": "/docs", "play": "/play", "queues": "/queues"}
DEMO_EVENTS = 2000

blueprint = Blueprint("pages", __name__)


@operation("public")
def get_file(page: str, name: str = "index.html") -> Response:
    if page == "play":
        forget_address()
        if not app.study and "text/html" in request.accept_mimetypes.values():  # A player needs plain words.
            return make_response((STATIC / page / "closed.html").read_bytes(), 404)
        current_study()
    if page == "docs" and name.startswith("swagger-ui"):
        return send_from_directory(str(SWAGGER_UI), name)
    return send_from_directory(str(STATIC if name.startswith("shared/") else STATIC / page), name)


@operation("public")
def drop_slash(page: str) -> Redirect:
    """Redirects /play/ to /play. The address is relative, so it holds behind any gateway."""
    if page == "play":
        forget_address()
    return redirect(f"..{PAGES[page]}")


for _page, _path in PAGES.items():
    blueprint.add_url_rule(_path, f"{_page}_page", get_file, defaults={"page": _page})
    blueprint.add_url_rule(f"/{_page}/<path:name>", f"{_page}_file", get_file, defaults={"page": _page})
    blueprint.add_url_rule(f"/{_page}/", f"{_page}_slash", drop_slash, defaults={"page": _page})


@blueprint.get("/openapi.json")
@operation("public")
def get_openapi() -> Response:
    return json_response(
        current_app.extensions["openapi"] | {"servers": [{"url": request.script_root or "/"}]}
    )


@blueprint.get("/console/demo.csv")
@operation("public")
def get_demo() -> Response:
    return Response(_demo_csv(), mimetype="text/csv")


@cache
def _demo_csv() -> bytes:
    """Mail that the demo model has not seen. It carries its scores, for a service that stores no model."""
    table = table_from_json(demo_events(DEMO_EVENTS, seed=1))
    risk = train_demo().score(table).round(4)
    return write_csv({name: table.values(name) for name in table.names} | {"risk": risk})
