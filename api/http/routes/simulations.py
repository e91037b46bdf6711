"""The call under /v1/simulations, and the shape of its reply."""

from typing import Any

from flask import Response, request
from flask_smorest import Blueprint
from marshmallow import Schema, fields

from api import services
from api.bodies import Body
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_reply
from api.schemas.simulations import SimulationSchema
from simulation.simulate import simulate

blueprint = Blueprint(
    "Simulations",
    __name__,
    url_prefix="/v1/simulations",
    description="Machine adversaries that learn a defence from its responses.",
)

EXAMPLES: dict[str, dict[str, Any]] = {
    "The Sandia report's experiment": {
        "adversaries": 300,
        "trials": 100,
        "obfuscation_rate": 0.05,
        "seed": 1,
    },
    "Mastermind, with a code that moves": {
        "scenario": "mastermind",
        "defender": "dynamic",
        "adversaries": 20,
    },
}


def _about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def _curve() -> fields.List[float]:
    return fields.List(fields.Float(), required=True, **_about("The share of true successes at each trial."))


class CountSchema(Schema):
    min = fields.Integer(required=True)
    max = fields.Integer(required=True)
    mean = fields.Float(required=True)
    sd = fields.Float(required=True, **_about("The standard deviation between adversaries."))


class ObfuscationGroupSchema(Schema):
    obfuscations = fields.Integer(required=True)
    adversaries = fields.Integer(required=True, **_about("How many were lied to this often."))
    successes = fields.Float(required=True)
    adjusted = fields.Float(required=True)


class HonestRunSchema(Schema):
    successes = fields.Nested(CountSchema, required=True)
    learning_curve = _curve()


class WelchTestSchema(Schema):
    t = fields.Float(required=True, **_about("Above 0 if adversaries did better without obfuscation."))
    df = fields.Float(required=True)
    p = fields.Float(required=True, **_about("Two-sided."))


class WelchTestsSchema(Schema):
    successes = fields.Nested(WelchTestSchema, required=True, allow_none=True)
    adjusted = fields.Nested(WelchTestSchema, required=True, allow_none=True)


class FindingsSchema(Schema):
    scenario = fields.String(required=True)
    defender = fields.String(required=True)
    adversary = fields.String(required=True)
    adversaries = fields.Integer(required=True)
    trials = fields.Integer(required=True)
    obfuscation = fields.String(required=True)
    obfuscation_rate = fields.Float(required=True)
    seed = fields.Integer(required=True)
    successes = fields.Nested(CountSchema, required=True, **_about("Attacks that the defender missed."))
    adjusted = fields.Nested(CountSchema, required=True, **_about("Successes plus obfuscations."))
    obfuscations = fields.Nested(CountSchema, required=True, **_about("Failures reported as successes."))
    points = fields.Nested(CountSchema, **_about("In the sequence task."))
    rounds_won = fields.Nested(CountSchema, **_about("In the sequence task."))
    learning_curve = _curve()
    by_obfuscations = fields.List(fields.Nested(ObfuscationGroupSchema), required=True)
    without_obfuscation = fields.Nested(
        HonestRunSchema, required=True, allow_none=True, **_about("The same call at a rate of 0.")
    )
    welch = fields.Nested(
        WelchTestsSchema, required=True, allow_none=True, **_about("Against `without_obfuscation`.")
    )
    setting = fields.Dict(required=True, **_about("Facts of the scenario, such as the size of its gap."))
    warnings = fields.List(fields.String(), required=True)


def _document_request() -> dict[str, Any]:
    """As for any call with events, except that here they are optional."""
    document = document_body(SimulationSchema, EXAMPLES)
    body = document["requestBody"]
    body["content"]["application/json"]["schema"]["anyOf"].insert(0, SimulationSchema)
    body["required"] = False
    body["description"] = f"Only the scenarios recipe and traffic take events. {body['description']}"
    return document


@blueprint.post("")
@operation("decide", job=True, slot="always")
@blueprint.doc(**_document_request())
@blueprint.response(200, FindingsSchema)
def create_simulation() -> Response:
    """Let adversaries learn a defence

    Each adversary picks an attack, is told whether it got through, and refits its classifier. The same
    options and `seed` give the same reply. A run that names a stored `policy` needs the role `admin`.
    """
    return json_reply(simulate(services.current(), Body.of(request)))
