"""The options of evaluations and frontiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from decisions.options import DecisionOptions

BASELINE_NAMES = ("threshold", "spread", "ranking", "random")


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
