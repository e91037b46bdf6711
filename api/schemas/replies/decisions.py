"""The shape of a decision's reply and examples of its request, for the OpenAPI document."""

from typing import Any, get_args

from marshmallow import Schema, fields
from marshmallow.validate import OneOf, Range

from api.schemas.fields import (
    described,
    required,
)
from solver.game import Status


class BestResponseSchema(Schema):
    index = required(fields.Integer, "The event to imitate. Its own index means that the attacker stays put.")
    distance = required(fields.Float, "How far that event is.")
    payoff = required(fields.Float, "Attack value × the share that the disguise keeps × the chance to pass.")
    changes = required(fields.Dict, "The features that differ, with the values of the event to imitate.")


class EventDecisionSchema(Schema):
    index = described(fields.Integer, "With `only`: the event's position, counted from 0.")
    id = described(fields.Raw, "With `id_field`: that field's value.", allow_none=True)
    score = required(fields.Float, "The probability that the event is malicious.", validate=Range(0, 1))
    inspection_probability = required(fields.Float, "The policy for this event.", validate=Range(0, 1))
    inspect = required(fields.Boolean, "This call's draw from that probability.")
    group = described(fields.Integer, "With cases: the index of the event that leads its case.")
    count = described(fields.Integer, "With cases: the number of events in its case.")
    best_response = fields.Nested(BestResponseSchema)
    event = described(fields.Dict, "With `echo_fields`: those fields.")


class SummarySchema(Schema):
    status = required(
        fields.String,
        "Whether the policy is proven optimal, or within `gap` of that, or time ran out first.",
        validate=OneOf(get_args(Status)),
    )
    utility = required(
        fields.Float, "The expected value of benign events passed, less that of attacks passed."
    )
    upper_bound = required(fields.Float, "No policy within the budget has a higher utility.")
    budget_total = required(fields.Float, "The budget, in the units of `inspection_cost`.")
    budget_used = required(fields.Float, "The expected cost of the policy.")
    budget_price = required(fields.Float, "The utility that one more unit of budget buys.")
    evasion_cost = required(fields.Float, "As given, or as `auto` chose it.")
    events = required(fields.Integer, "The number of events read.")
    cases = required(fields.Integer, "The number of cases. Without grouping, each event is one.")
    distinct_events = required(fields.Integer, "The number left once the solver merged equal ones.")
    highs_variables = required(fields.Integer, "The variables of the largest LP that was left to HiGHS.")
    highs_rows = required(fields.Integer, "The rows of that LP.")
    inspected = required(fields.Integer, "The number of inspections in this call's draw.")


class ScoringModelSchema(Schema):
    name = fields.String(required=True)
    version = fields.Integer(required=True)


class DecisionReplySchema(Schema):
    decisions = fields.List(fields.Nested(EventDecisionSchema), required=True)
    summary = fields.Nested(SummarySchema, required=True)
    model = fields.Nested(ScoringModelSchema, required=True, allow_none=True)
    cached = required(fields.Boolean, "Whether the policy came from the cache. The draw never does.")
    warnings = fields.List(fields.String(), required=True)


_LOGINS = [
    {"id": "a1", "risk": 0.95, "country": "KP", "new_device": True, "failed_attempts": 9},
    {"id": "a2", "risk": 0.70, "country": "US", "new_device": True, "failed_attempts": 6},
    {"id": "a3", "risk": 0.40, "country": "US", "new_device": True, "failed_attempts": 0},
    {"id": "a4", "risk": 0.10, "country": "US", "new_device": False, "failed_attempts": 1},
    {"id": "a5", "risk": 0.02, "country": "US", "new_device": False, "failed_attempts": 0},
]

EXAMPLES: dict[str, dict[str, Any]] = {
    "Your own scores": {
        "events": _LOGINS,
        "scores": "risk",
        "id_field": "id",
        "attack_value": 5,
        "budget_total": 2,
        "best_response": True,
    },
    "A review list from an alert queue": {
        "columns": ["rule", "host", "severity"],
        "events": [
            ["port scan", "web1", "low"],
            ["port scan", "web1", "low"],
            ["port scan", "web2", "low"],
            ["webshell", "web2", "high"],
            ["new admin", "dc1", "medium"],
        ],
        "preset": "triage",
        "scores": "severity",
        "score_map": {"high": 0.8, "medium": 0.3, "low": 0.05},
        "always_inspect": {"host": "dc1"},
        "budget_total": 2,
        "only": "inspected",
        "echo_fields": ["rule", "host"],
    },
}
