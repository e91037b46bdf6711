"""The shapes of the policy calls' replies, and examples of their requests, for the OpenAPI document."""

from typing import Any

from marshmallow import Schema, fields
from marshmallow.validate import OneOf

from api.schemas.fields import (
    described,
    required,
)
from api.schemas.policies import LimitSchema
from api.schemas.replies.decisions import EventDecisionSchema, ScoringModelSchema
from api.schemas.replies.models import CatalogueEntrySchema, FeatureSchema


def _rate(description: str) -> Any:
    return described(fields.Float, description, allow_none=True)


class _PolicyRatesSchema(Schema):
    name = fields.String(required=True)
    version = fields.Integer(required=True)
    aliases = fields.List(fields.String(), required=True)
    created = fields.DateTime()
    model = fields.Nested(ScoringModelSchema, allow_none=True)
    limit = fields.Nested(LimitSchema, allow_none=True)
    planned_rate = described(fields.Float, "The budget that was asked for, as a share of the traffic.")
    expected_rate = _rate("The share that fresh traffic should spend, judged on held-out events.")
    expected_range = described(fields.List, "Its 95% interval.", fields.Float(), allow_none=True)
    observed_rate = _rate("The share that the last 24 hours' traffic asked for, before any cap.")
    drifting = described(
        fields.Boolean, "Whether the observed rate is clearly off the plan, in either direction."
    )


class PolicyBriefSchema(_PolicyRatesSchema):
    observed_events = fields.Integer()
    damaged = described(fields.String, "Why the version cannot be used, if it cannot.")


class PolicyEntrySchema(CatalogueEntrySchema):
    versions = fields.List(fields.Nested(PolicyBriefSchema), required=True)


class PolicyListSchema(Schema):
    policies = fields.List(fields.Nested(PolicyEntrySchema), required=True)


class _CountsSchema(Schema):
    events = fields.Integer(required=True)
    cases = fields.Integer(required=True)
    inspected = required(fields.Integer, "New inspections ordered.")
    held_back = described(fields.Integer, "Inspections that the limit refused.")


class ObservedHourSchema(_CountsSchema):
    start = fields.DateTime(required=True)
    rate = _rate("As `observed_rate`, for this hour.")


class ObservedSchema(_CountsSchema):
    hours = fields.List(fields.Nested(ObservedHourSchema), required=True)


class PolicyVersionSchema(_PolicyRatesSchema):
    expected_error = _rate("The standard error of `expected_rate`.")
    matching_threshold = described(
        fields.Float, "The score above which that share of the reference batch lies."
    )
    observed = fields.Nested(ObservedSchema, required=True)
    features = fields.List(fields.Nested(FeatureSchema), required=True)
    options = required(fields.Dict, "The options that it was fitted with, defaults included.")
    given_options = described(fields.Dict, "Those that were chosen, which a refit with `from` inherits.")
    summary = required(fields.Dict, "The solve's, as in a decision, with `events_kept`.")
    warnings = fields.List(fields.String(), required=True)


class _CallReplySchema(Schema):
    policy = fields.Nested(ScoringModelSchema, required=True)
    model = fields.Nested(ScoringModelSchema, required=True, allow_none=True)
    warnings = fields.List(fields.String(), required=True)


class PolicyDecisionSchema(EventDecisionSchema):
    class Meta:
        exclude = ("best_response",)

    capped = described(fields.Boolean, "With a limit: the draw said to inspect, and the limit held it back.")
    repeat = described(
        fields.Boolean, "With a limit and cases: an earlier call already ordered this inspection."
    )


class PolicyCallSummarySchema(_CountsSchema):
    budget_used = required(fields.Float, "The expected cost of the draw, before any cap.")


class PolicyDecisionsSchema(_CallReplySchema):
    decisions = fields.List(fields.Nested(PolicyDecisionSchema), required=True)
    summary = fields.Nested(PolicyCallSummarySchema, required=True)
    budget_remaining = described(fields.Integer, "With a limit: the inspections left in the window.")
    capped = described(fields.Boolean, "With a limit: it held something back.")


class AttackOutcomeSchema(Schema):
    payoff = required(fields.Float, "Attack value × the share that is kept × the chance to pass.")
    score = fields.Float(required=True)
    inspection_probability = fields.Float(required=True)


class BestAttackSchema(AttackOutcomeSchema):
    id = fields.Raw(allow_none=True)
    changes = required(fields.Dict, "The features to change, with their new values.")
    distance = fields.Float(required=True)
    search = required(
        fields.String,
        "`exact` if no disguise pays more. After a `bounded` search one may.",
        validate=OneOf(["exact", "bounded"]),
    )
    tried = required(fields.Integer, "The number of disguises that were put to the defence.")
    undisguised = fields.Nested(AttackOutcomeSchema, required=True)


class AttackSummarySchema(Schema):
    against = fields.String(required=True)
    threshold = fields.Float(required=True, allow_none=True)
    mean_payoff = fields.Float(required=True)
    exact = required(fields.Integer, "The number of exact searches.")
    events = fields.Integer(required=True)


class AttacksSchema(_CallReplySchema):
    attacks = fields.List(fields.Nested(BestAttackSchema), required=True)
    summary = fields.Nested(AttackSummarySchema, required=True)


_COLUMNS = ["domain_age_days", "links", "url_length", "has_ip", "spf", "attachment"]
_MAIL = [
    [2400, 2, 41, 0, "pass", "none"],
    [3100, 1, 38, 0, "pass", "pdf"],
    [900, 3, 52, 0, "pass", "none"],
    [1500, 6, 70, 0, "none", "office"],
    [25, 4, 48, 0, "pass", "zip"],
    [12, 7, 120, 1, "fail", "zip"],
]

FIT_EXAMPLE = {
    "model": "demo",
    "budget_fraction": 0.3,
    "limit": {"count": 20, "per_seconds": 3600},
    "columns": _COLUMNS,
    "events": _MAIL,
}
EVENT_EXAMPLE = {"events": [dict(zip(_COLUMNS, _MAIL[-1], strict=True))]}
