"""The console's page and what it loads, served with no help from the network."""

from functools import cache
from importlib.resources import files

from flask import Blueprint, Response, send_from_directory

from api.http.operations import operation
from ingest import table_from_json, write_csv
from models.demo import demo_events, train_demo

OWN_FILES = str(files("api.pages") / "static" / "console")
PLOTLY_FILES = str(files("plotly") / "package_data")
DEMO_EVENTS = 2000

blueprint = Blueprint("console", __name__)


@blueprint.get("/")
@operation("public")
def get_page() -> Response:
    return send_from_directory(OWN_FILES, "index.html")


@blueprint.get("/console/<name>")
@operation("public")
def get_asset(name: str) -> Response:
    return send_from_directory(PLOTLY_FILES if name == "plotly.min.js" else OWN_FILES, name)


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
