"""Puts the app together."""

from pathlib import Path

from api import access, docs_page, health, openapi
from api.console import fields
from api.console import routes as console
from api.decisions import routes as decisions
from api.dispatch import App
from api.evaluations import routes as evaluations
from api.games import page as play
from api.games import routes as games
from api.jobs import routes as jobs
from api.models import routes as models
from api.policies import routes as policies
from api.services import Services
from api.settings import Settings
from api.simulations import routes as simulations

BLUEPRINTS = [
    decisions.blueprint,
    evaluations.blueprint,
    fields.blueprint,
    models.blueprint,
    policies.blueprint,
    simulations.blueprint,
    games.blueprint,
    play.blueprint,
    jobs.blueprint,
    health.blueprint,
    docs_page.blueprint,
    console.blueprint,
]


def create_app(settings: Settings, run_dir: Path | None = None) -> App:
    app = App(Services(settings), run_dir)
    app.url_map.merge_slashes = False  # A redirect would lose a POST's body.
    app.extensions["openapi"] = openapi.register(app, BLUEPRINTS)
    app.wsgi_app = access.behind_gateway(app.wsgi_app, settings)  # type: ignore[method-assign, assignment]
    return app
