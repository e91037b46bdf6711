"""What callers see of stored policies: each version's card, with its observed rate beside the planned one."""

import math

from decisions.policies.observed_rate import PlannedRate, rate_report
from decisions.stores import Stores
from models.registry import name_of
from models.version_cache import Description
from storage.records.versions import Version

_IN_BRIEF = ("created", "model", "limit", "planned_rate", "expected_rate", "expected_range")


def describe(stores: Stores, version: Version) -> Description:
    card = stores.policies.describe(version)
    observed = rate_report(stores.rates.hours(version.ref), _plan_of(card))
    return card | {
        "model": name_of(card["model"]),
        "observed_rate": observed.pop("rate"),
        "drifting": observed.pop("drifting"),
        "observed": observed,
    }


def _plan_of(card: Description) -> PlannedRate:
    """The rate that was asked, unless the policy has no use for so much."""
    summary, planned, expected = card["summary"], card["planned_rate"], card["expected_rate"]
    error = math.inf if expected is None else card["expected_error"]
    if summary["budget_price"] > 0:
        return PlannedRate(planned, error)
    if expected is None:
        return PlannedRate(planned * summary["budget_used"] / (summary["budget_total"] or 1.0), error)
    return PlannedRate(min(expected, planned), error)


def list_policies(stores: Stores) -> list[Description]:
    def brief(version: Version) -> Description:
        whole = describe(stores, version)
        shown = {name: whole[name] for name in (*_IN_BRIEF, "observed_rate", "drifting")}
        return shown | {"observed_events": whole["observed"]["events"]}

    return stores.policies.catalogue(brief)
