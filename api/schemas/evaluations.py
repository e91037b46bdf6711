"""The options of evaluations and frontiers. Both take the body of a decision as it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from marshmallow import fields, post_load
from marshmallow.validate import Length, OneOf, Range

from api.schemas.decisions import MAX_VALUE, DecisionOptions, DecisionSchema, GameOptions
from api.schemas.models import LabelsField
from core.errors import InvalidError
from simulation.baselines import BASELINES

MAX_POINTS = 100
MAX_SCENARIOS = 20


@dataclass(frozen=True, kw_only=True)
class LabelledOptions(DecisionOptions):
    label: str | None = None
    malicious: Sequence[Any] | None = None
    benign: Sequence[Any] | None = None


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(LabelledOptions):
    sensitivity: bool = True
    true_evasion_costs: Sequence[float] | None = None
    true_adaptive_shares: Sequence[float] | None = None


@dataclass(frozen=True, kw_only=True)
class FrontierOptions(LabelledOptions):
    budget_fractions: Sequence[float] | None = None
    budget_totals: Sequence[float] | None = None
    baselines: Sequence[str] = ()


def _numbers(description: str, *, largest: float, longest: int) -> fields.List[float]:
    number = fields.Float(validate=Range(0, largest))
    return fields.List(number, validate=Length(1, longest), metadata={"description": description})


class _LabelledSchema(DecisionSchema):
    label = fields.String(
        metadata={"description": "The field that says what each event really was. Without it the scores do."}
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

    sensitivity = fields.Boolean(
        load_default=EvaluationOptions.sensitivity,
        metadata={"description": "Add what is lost if the attacker is another. Each one takes a solve."},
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
    baselines = fields.List(
        fields.String(validate=OneOf(list(BASELINES))),
        metadata={"description": f"Baselines to measure at each budget: {', '.join(BASELINES)}."},
    )

    @post_load
    def _to_options(self, given: dict[str, Any], **_: Any) -> GameOptions:
        if "budget_fractions" in given and "budget_totals" in given:
            raise InvalidError("Give `budget_fractions` or `budget_totals`, not both.", field="budget_totals")
        if "budget_total" not in given:
            given.setdefault("budget_fraction", 0.5)  # The default range then ends at the whole batch.
        return super()._to_options(given)
