"""The options of evaluations and frontiers. Both take the body of a decision as it is."""

from typing import Any

from marshmallow import fields, post_load
from marshmallow.validate import Length, OneOf, Range

from api.schemas.decisions import DecisionSchema
from api.schemas.fields import LabelsField, described
from core.errors import InvalidError
from decisions.options import MAX_VALUE, GameOptions
from simulation.evaluations.options import BASELINE_NAMES, EvaluationOptions, FrontierOptions

MAX_POINTS = 100
MAX_SCENARIOS = 20


def _numbers(description: str, *, largest: float, longest: int) -> fields.List[float]:
    number = fields.Float(validate=Range(0, largest))
    return described(fields.List, description, number, validate=Length(1, longest))


class _LabelledSchema(DecisionSchema):
    label = described(
        fields.String, "The field that says what each event really was. Without it the scores do."
    )
    malicious = LabelsField("The labels that mean malicious. By default the model's, or else 1 and true.")
    benign = LabelsField("The labels that mean benign, in place of `malicious`.")

    @post_load
    def _to_options(self, given: dict[str, Any], **_: Any) -> GameOptions:
        if "label" in given:
            given["ignore"] = [*given.get("ignore", ()), given["label"]]
        elif "malicious" in given or "benign" in given:
            raise InvalidError("Give `label` too: the field that holds those labels.", field="label")
        return super()._to_options(given)


class EvaluationSchema(_LabelledSchema):
    options_class = EvaluationOptions

    sensitivity = described(
        fields.Boolean,
        "Add what is lost if the attacker is another. Each one takes a solve.",
        load_default=EvaluationOptions.sensitivity,
    )
    true_evasion_costs = _numbers(
        "The evasion costs to try. By default from a quarter of the assumed one to four times it.",
        largest=MAX_VALUE,
        longest=MAX_SCENARIOS,
    )
    true_adaptive_shares = _numbers(
        "The adaptive shares to try. By default the quarters from 0 to 1, and the assumed one.",
        largest=1,
        longest=MAX_SCENARIOS,
    )


class FrontierSchema(_LabelledSchema):
    options_class = FrontierOptions

    budget_fractions = _numbers(
        "The budgets, as shares of the batch. By default 20, up to twice the budget or else the whole batch.",
        largest=1,
        longest=MAX_POINTS,
    )
    budget_totals = _numbers(
        "The budgets in the units of `inspection_cost`, in place of `budget_fractions`.",
        largest=MAX_VALUE,
        longest=MAX_POINTS,
    )
    baselines = described(
        fields.List,
        f"Baselines to measure at each budget: {', '.join(BASELINE_NAMES)}.",
        fields.String(validate=OneOf(BASELINE_NAMES)),
    )

    @post_load
    def _to_options(self, given: dict[str, Any], **_: Any) -> GameOptions:
        if "budget_fractions" in given and "budget_totals" in given:
            raise InvalidError("Give `budget_fractions` or `budget_totals`, not both.", field="budget_totals")
        if "budget_total" not in given:
            given.setdefault("budget_fraction", 0.5)  # The default range then ends at the whole batch.
        return super()._to_options(given)
