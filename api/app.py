"""The Flask app."""

from flask import Flask

from api import docs_page, health, openapi, problems
from api.services import Services
from api.settings import MEGABYTE, Settings

BLUEPRINTS = [
    health.blueprint,
    docs_page.blueprint,
]


def create_app(settings: Settings) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_mb * MEGABYTE
    app.url_map.merge_slashes = False
    app.extensions["services"] = Services(settings)
    app.extensions["openapi"] = openapi.register(app, BLUEPRINTS)
    app.register_error_handler(Exception, problems.handle)
    return app
