"""What each policy version has spent in the last day, and whether that has drifted from its plan."""

from datetime import UTC, datetime
from functools import reduce
from typing import Any, NamedTuple

from storage.records.rates import Tally, this_hour

_FEWEST_CASES = 20
_NOTICEABLE, _FAR = 0.1, 0.25  # of the planned rate
_SURE = 3.0  # standard errors


class PlannedRate(NamedTuple):
    """The rate that a policy should spend, and the standard error with which its fit could aim at it."""

    rate: float
    error: float


def rate_report(hours: dict[int, Tally], plan: PlannedRate) -> dict[str, Any]:
    """The day's totals and each hour's. Drift is judged over the day, and over this hour with the last."""
    day = reduce(Tally.plus, hours.values(), Tally())
    recent = reduce(Tally.plus, (hours[hour] for hour in hours if hour >= this_hour() - 1), Tally())
    return _to_json(day) | {
        "drifting": any(_has_drifted(tally, plan) for tally in (day, recent)),
        "hours": [{"start": _timestamp(hour), **_to_json(tally)} for hour, tally in hours.items()],
    }


def _to_json(tally: Tally) -> dict[str, Any]:
    counts = {name: int(getattr(tally, name)) for name in ("events", "cases", "inspected", "held_back")}
    return counts | {"rate": tally.spent / tally.cost if tally.cost else None}


def _has_drifted(tally: Tally, plan: PlannedRate) -> bool:
    """Whether the rate is further from the plan than the fit's error allows, and than chance explains."""
    if tally.cases < _FEWEST_CASES or not tally.cost:
        return False
    from scipy.special import rel_entr

    rate = min(tally.spent / tally.cost, 1.0)
    allowed = min(max(_SURE * plan.error, _NOTICEABLE * plan.rate), _FAR * plan.rate)
    # A likelihood ratio, since standard errors misjudge the few inspections of a small budget.
    planned = min(max(plan.rate, 1 / tally.cases), 1 - 1 / tally.cases)  # One odd case proves nothing.
    evidence = tally.cases * (rel_entr(rate, planned) + rel_entr(1 - rate, 1 - planned))
    return bool(abs(rate - plan.rate) > allowed + 1e-9 and 2 * evidence > _SURE**2)


def _timestamp(hour: int) -> str:
    return datetime.fromtimestamp(hour * 3600, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
