"""The shapes of the replies and examples of the requests, for the OpenAPI document."""

from typing import Any

from marshmallow import Schema, fields
from marshmallow.validate import OneOf

from api.schemas.fields import (
    described,
    required,
)
from api.schemas.replies import decisions
from api.schemas.replies.decisions import ScoringModelSchema, SummarySchema
from simulation.baselines import BASELINES
from simulation.evaluations.comparison import OPTIMAL


def _by_policy(values: fields.Field[Any], description: str) -> fields.Dict:
    names = ", ".join([OPTIMAL, *BASELINES])
    return required(fields.Dict, f"{description} ({names}).", values=values)


class AgainstSchema(Schema):
    static = required(fields.Float, "If no attacker adapts.")
    adaptive = required(fields.Float, "If every attacker adapts.")


class OutcomeSchema(Schema):
    static = required(
        fields.Float, "The share of the value at stake that is kept (equation 6), if no attacker adapts."
    )
    adaptive = required(fields.Float, "The same, if every attacker adapts.")
    mixed = required(fields.Float, "The same, if `adaptive_share` of them do.")
    attacks_passed = fields.Nested(AgainstSchema, required=True)
    attack_value_lost = fields.Nested(AgainstSchema, required=True)
    benign_inspected = required(fields.Float, "The expected number of benign events inspected.")
    budget_used = required(fields.Float, "The expected cost of the policy.")


class ScenarioSchema(Schema):
    evasion_cost = required(fields.Float, "The true one.")
    adaptive_share = required(fields.Float, "The true one.")
    policies = _by_policy(fields.Float(), "Equation 6 against the true attacker, for each policy as it was")
    informed = required(fields.Float, "Equation 6 for the policy that is optimal against the true attacker.")
    regret = required(fields.Float, "What the wrong assumption loses: `informed` less `policies.optimal`.")


class SensitivitySchema(Schema):
    evasion_cost = fields.List(fields.Nested(ScenarioSchema), required=True)
    adaptive_share = fields.List(fields.Nested(ScenarioSchema), required=True)


class TruthSchema(Schema):
    source = fields.String(required=True, validate=OneOf(["labels", "scores"]))
    attacks = required(fields.Float, "The number of attacks in the batch, or the number expected.")
    benign = required(fields.Float, "The same for benign events.")
    malicious = described(fields.List, "The labels read as malicious.", fields.String())
    unlabelled = described(fields.Integer, "How many had no label, and count by their score.")


class PolicySummarySchema(SummarySchema):
    class Meta:
        exclude = ("inspected",)


class PointSchema(PolicySummarySchema):
    budget_fraction = required(fields.Float, "The budget as a share of the batch.")
    policies = _by_policy(fields.Nested(OutcomeSchema), "The optimal policy and the chosen `baselines`")


class _StudySchema(Schema):
    truth = fields.Nested(TruthSchema, required=True)
    model = fields.Nested(ScoringModelSchema, required=True, allow_none=True)
    warnings = fields.List(fields.String(), required=True)


class EvaluationReplySchema(_StudySchema):
    policies = _by_policy(fields.Nested(OutcomeSchema), "What each policy achieves")
    sensitivity = fields.Nested(SensitivitySchema)
    summary = fields.Nested(PolicySummarySchema, required=True)
    cached = required(fields.Boolean, "Whether the policy came from the cache.")


class FrontierReplySchema(_StudySchema):
    points = fields.List(fields.Nested(PointSchema), required=True)


_VERDICTS = ("attack", "attack", "fine", "fine", "fine")
_LOGINS = decisions.EXAMPLES["Your own scores"]["events"]
_GAME = {"events": _LOGINS, "scores": "risk", "id_field": "id", "attack_value": 5}
_LABELLED = {
    "events": [login | {"verdict": verdict} for login, verdict in zip(_LOGINS, _VERDICTS, strict=True)],
    "label": "verdict",
    "malicious": ["attack"],
}

EVALUATION_EXAMPLES = {
    "Expected from the scores": _GAME | {"budget_total": 2},
    "On labels": _GAME | _LABELLED | {"budget_total": 2},
}
FRONTIER_EXAMPLES = {
    "Beside top-k": _GAME | {"budget_fractions": [0.2, 0.4, 0.6], "baselines": ["ranking"]},
}
