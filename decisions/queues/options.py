"""The options of a review queue and of the calls on it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from decisions.options import GameOptions

HOUR, DAY = 3600, 86400
UNSCORED_LOG_ODDS = -3.0  # of an event that has no score
STATES = ("open", "in_review", "closed", "expired")
VERDICTS = ("malicious", "benign", "unsure")
TERMS = ("novelty", "bursts", "verdicts", "chains", "variety", "freshness")
# A review's count is the budget, and its value of a benign case is 0.
NOT_FOR_QUEUES = ("budget_fraction", "budget_total", "benign_value")


@dataclass(frozen=True, kw_only=True)
class QueueOptions(GameOptions):
    reviews_per_hour: float | None = None
    expire_after: float = DAY
    lease_seconds: float = 4 * HOUR
    audit_fraction: float = 0.1
    deduplicate_by: str | None = None
    host_field: str | None = None
    keep_days: float = 90
    max_open_cases: int = 100_000
    clock: Literal["server", "caller"] = "server"
    term_weights: Mapping[str, float] = field(default_factory=dict)

    def weight(self, term: str) -> float:
        return self.term_weights.get(term, 1.0)

    def to_json(self) -> dict[str, Any]:
        unset: Any = (None, (), {})
        return {name: value for name, value in asdict(self).items() if value not in unset}


class Verdict(NamedTuple):
    case_id: str
    verdict: str | None  # None takes an earlier one back
    note: str | None = None
    row: int | None = None  # in the call, for errors


@dataclass(frozen=True, kw_only=True)
class CaseQuery:
    state: Sequence[str] = ()
    verdict: Sequence[str] = ()
    since: float | None = None
    until: float | None = None
    search: str | None = None
    before: str | None = None
    limit: int = 100
