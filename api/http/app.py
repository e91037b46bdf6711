"""Puts the app together."""

from pathlib import Path

from api.http import access, openapi
from api.http.dispatch import App
from api.http.routes import decisions, evaluations, fields, games, health, jobs, models, policies, simulations
from api.pages import routes as pages
from api.services import Services
from core.settings import Settings

BLUEPRINTS = [
    decisions.blueprint,
    evaluations.blueprint,
    fields.blueprint,
    models.blueprint,
    policies.blueprint,
    simulations.blueprint,
    games.blueprint,
    jobs.blueprint,
    health.blueprint,
    pages.blueprint,
]


def create_app(settings: Settings, run_dir: Path | None = None) -> App:
    app = App(Services(settings), run_dir)
    app.url_map.merge_slashes = False  # A redirect would lose a POST's body.
    app.extensions["openapi"] = openapi.register(app, BLUEPRINTS)
    app.wsgi_app = access.behind_gateway(app.wsgi_app, settings)  # type: ignore[method-assign, assignment]
    return app
