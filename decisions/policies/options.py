"""The options of fitting a standing policy, and of attacking one."""

from dataclasses import dataclass

from decisions.options import REPLY_OPTIONS, DecisionOptions
from decisions.policies.limits.limit import Limit

# A fit takes a decision's whole body, but is always solved to the optimum and has no reply to shape.
UNUSED_OPTIONS = ("gap", *REPLY_OPTIONS)


@dataclass(frozen=True, kw_only=True)
class PolicyOptions(DecisionOptions):
    time_limit: float = 120.0
    limit: Limit | None = None
    calibrate: bool = True


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    id_field: str | None = None
    against: str = "policy"
    threshold: float | None = None
    effort: int = 10_000
    time_limit: float = 20.0
