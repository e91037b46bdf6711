"""The shape of a simulation's reply and examples of its request, for the OpenAPI document."""

from typing import Any

from marshmallow import Schema, fields

from api.schemas.fields import (
    described,
    required,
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
    "Your own traffic, against a threshold": {
        "scores": "risk",
        "malicious": ["attack"],
        "adversaries": 20,
        "trials": 20,
        "columns": ["failures", "risk", "label"],
        "events": [[count, count / 20, "attack" if count > 5 else "fine"] for count in range(20)],
    },
}


def _curve() -> fields.List[float]:
    return required(fields.List, "The share of true successes at each trial.", fields.Float())


class CountSchema(Schema):
    min = fields.Integer(required=True)
    max = fields.Integer(required=True)
    mean = fields.Float(required=True)
    sd = required(fields.Float, "The standard deviation between adversaries.")


class ObfuscationGroupSchema(Schema):
    obfuscations = fields.Integer(required=True)
    adversaries = required(fields.Integer, "How many were lied to this often.")
    successes = fields.Float(required=True)
    adjusted = fields.Float(required=True)


class HonestRunSchema(Schema):
    successes = fields.Nested(CountSchema, required=True)
    learning_curve = _curve()


class WelchTestSchema(Schema):
    t = required(fields.Float, "Above 0 if adversaries did better without obfuscation.")
    df = fields.Float(required=True)
    p = required(fields.Float, "Two-sided.")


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
    successes = required(fields.Nested, "Attacks that the defender missed.", CountSchema)
    adjusted = required(fields.Nested, "Successes plus obfuscations.", CountSchema)
    obfuscations = required(fields.Nested, "Failures reported as successes.", CountSchema)
    points = described(fields.Nested, "In the sequence task.", CountSchema)
    rounds_won = described(fields.Nested, "In the sequence task.", CountSchema)
    learning_curve = _curve()
    by_obfuscations = fields.List(fields.Nested(ObfuscationGroupSchema), required=True)
    without_obfuscation = required(
        fields.Nested, "The same call at a rate of 0.", HonestRunSchema, allow_none=True
    )
    welch = required(fields.Nested, "Against `without_obfuscation`.", WelchTestsSchema, allow_none=True)
    setting = required(fields.Dict, "Facts of the scenario, such as the size of its gap.")
    warnings = fields.List(fields.String(), required=True)
