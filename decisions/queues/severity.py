"""Which cases are severe, and the levels by which the report counts them."""

from bisect import bisect_left

from storage.queues.records import Case, Rule

SEVERE_FROM = 0.6  # the score that presets give to "high"
_LEAST_OF_LEVEL = {"critical": 0.9, "high": SEVERE_FROM, "medium": 0.3, "low": 0.0}
_NEGATED_LEAST = [-least for least in _LEAST_OF_LEVEL.values()]
LEVELS = (*_LEAST_OF_LEVEL, "unrated")


def is_severe(case: Case) -> bool:
    if case.rule is Rule.NONE:
        return case.severity is not None and case.severity >= SEVERE_FROM
    return case.rule is Rule.ALWAYS_INSPECT


def level_of(case: Case) -> str:
    """One of LEVELS, or "suppressed". A case under `always_inspect` is at least high."""
    if case.rule is Rule.NEVER_INSPECT:
        return "suppressed"
    if case.rule is Rule.NONE and case.severity is None:
        return "unrated"
    severity = max(case.severity or 0.0, SEVERE_FROM * case.rule)
    return LEVELS[bisect_left(_NEGATED_LEAST, -severity)]
