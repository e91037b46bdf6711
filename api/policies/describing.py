"""What callers see of stored policies: each version's card, with its observed rate beside the planned one."""

from api.decisions.reading import name_of
from api.services import Services
from models.policies.budgeting import Rate
from models.shelf import Description
from models.versions import Version

_IN_BRIEF = ("created", "model", "limit", "planned_rate", "expected_rate", "expected_range")


def describe(services: Services, version: Version) -> Description:
    card = services.policies.describe(version)
    expected = None if card["expected_rate"] is None else Rate(card["expected_rate"], card["expected_error"])
    observed = services.watch.report(version, expected)
    return card | {
        "model": name_of(card["model"]),
        "observed_rate": observed.pop("rate"),
        "drifting": observed.pop("drifting"),
        "observed": observed,
    }


def list_policies(services: Services) -> list[Description]:
    def brief(version: Version) -> Description:
        whole = describe(services, version)
        shown = {name: whole[name] for name in (*_IN_BRIEF, "observed_rate", "drifting")}
        return shown | {"observed_events": whole["observed"]["events"]}

    return services.policies.catalogue(brief)
