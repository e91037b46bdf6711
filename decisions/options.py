"""The options of a decision. Light to import, so that schemas and help texts can use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from core.arrays import Floats
    from decisions.rules import Rule

PerEvent: TypeAlias = "float | Floats | str"  # one number for all events, one for each, or a field's name

MAX_VALUE = 1e15
AMOUNTS = ("attack_value", "benign_value", "inspection_cost")


@dataclass(frozen=True, kw_only=True)
class GameOptions:
    """What defines the game. None is "not given", which leaves the choice to a preset."""

    model: str | None = None
    scores: PerEvent | None = None
    budget_fraction: float | None = None
    budget_total: float | None = None
    attack_value: PerEvent | None = None
    benign_value: PerEvent | None = None
    inspection_cost: PerEvent = 1.0
    adaptive_share: float = 0.5
    evasion_cost: float | None = None
    distance: Literal["mixed", "hamming", "manhattan"] = "mixed"
    features: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    categorical_features: Sequence[str] | None = None
    feature_costs: Mapping[str, float] | None = None
    fixed_features: Sequence[str] = ()
    id_field: str | None = None
    time_limit: float = 20.0
    presolve: bool = True
    preset: str | None = None
    group_by: Sequence[str] | None = None
    score_map: Mapping[str, float] | None = None
    score_range: Sequence[float] | None = None
    default_score: float | None = None
    always_inspect: Sequence[Rule] = ()
    never_inspect: Sequence[Rule] = ()
    explore_fraction: float = 0.0

    @property
    def groups_events(self) -> bool:
        return bool(self.preset if self.group_by is None else self.group_by)


@dataclass(frozen=True, kw_only=True)
class ReplyOptions:
    """What shapes one call's draw and reply."""

    id_field: str | None = None
    only: str | None = None
    echo_fields: Sequence[str] = ()
    seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class DecisionOptions(ReplyOptions, GameOptions):
    gap: float = 0.0
    best_response: bool = False


# Evaluations and fits take a decision's whole body, and use none of these.
REPLY_OPTIONS = ("best_response", "only", "echo_fields", "seed")
