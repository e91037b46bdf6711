"""The inspection game and its solution. docs/background/game.md explains the terms."""

from dataclasses import dataclass
from typing import Literal

from core.arrays import Floats, Integers, Mask
from solver.features import Features

Status = Literal["optimal", "within_gap", "time_limit"]


@dataclass(frozen=True)
class Game:
    """One batch of events. Values and costs are finite and at least 0: one number, or one for each event."""

    features: Features
    scores: Floats
    budget_total: float
    attack_value: Floats | float = 1.0
    benign_value: Floats | float = 1.0
    inspection_cost: Floats | float = 1.0
    adaptive_share: float = 0.5
    evasion_cost: float | None = None  # None: a typical disguise halves an attack's value
    always_inspect: Mask | None = None  # wins over never_inspect
    never_inspect: Mask | None = None
    explore_fraction: float = 0.0


@dataclass(frozen=True)
class BestResponses:
    """For the attacker behind each event: the event to imitate, how far it is, and Q·(1 − q) there.

    If time ran out, `is_complete` is false. Each attacker whose search was cut short is then assumed to reach
    the least inspected event by the shortest way not ruled out, so that `success` is never too low.
    """

    index: Integers
    distance: Floats
    success: Floats
    is_complete: bool = True


@dataclass(frozen=True)
class Solution:
    """A policy within budget. No policy within budget has a utility above `upper_bound`.

    `utility` is the policy's own or, if `responses` is incomplete, a lower bound on it.
    """

    inspection: Floats
    responses: BestResponses
    status: Status
    utility: float
    upper_bound: float
    budget_used: float
    budget_price: float
    evasion_cost: float
    distinct_events: int
    highs_variables: int  # the largest LP that the presolve left to HiGHS
    highs_rows: int
