"""How unusual a key is: how seldom it and its kind have been seen, and whether it now comes in a burst."""

import math
from typing import NamedTuple

from decisions.queues.options import QueueOptions
from storage.queues.rows import Row

HALF_LIFE_HOURS = 30 * 24  # of all history, since networks change
NOTICEABLE = 0.3  # log-odds, below which a term is given as no reason

# Most of what is new is harmless. At this weight a kind's first alert in a month about triples its odds.
_RARITY = 1 / 12
_KEPT_EACH_HOUR = 0.5 ** (1 / HALF_LIFE_HOURS)


class Novelty(NamedTuple):
    log_odds: float
    reasons: list[str]


def sighted(earlier: Row | None, hash: int, hour: int, count: int) -> Row:
    """The record of a key or a kind, after `count` more events in this hour.

    hours        in how many hours it was seen, with older ones faded
    quiet_hours  how long it had been away before `last_hour`; None if it was new then
    count, peak  its events in `last_hour`, and the most in any earlier hour
    """
    if earlier is None:
        return {
            "hash": hash,
            "hours": 1.0,
            "last_hour": hour,
            "quiet_hours": None,
            "count": count,
            "peak": 0.0,
        }
    if (away := hour - earlier["last_hour"]) <= 0:
        return earlier | {"count": earlier["count"] + count}
    kept = _KEPT_EACH_HOUR**away
    return earlier | {
        "hours": earlier["hours"] * kept + 1,
        "last_hour": hour,
        "quiet_hours": away,
        "count": count,
        "peak": max(earlier["peak"] * kept, earlier["count"]),
    }


def novelty_of(key: Row, kind: Row, age_hours: int, options: QueueOptions) -> Novelty:
    """From the records of a key and its kind, in a queue that is in its hour number `age_hours`.

    A key's rate is judged in two ways, by its share of the hours and by its last silence, so that one which
    was common once and then went away is news again. A kind that turns up often is less so.
    """
    if age_hours <= 1:
        return Novelty(0.0, [])
    faded_age = (1 - _KEPT_EACH_HOUR**age_hours) / (1 - _KEPT_EACH_HOUR)
    quiet = min(key["quiet_hours"] or age_hours, faded_age)
    rarity = (
        math.log(faded_age / key["hours"] * quiet / kind["hours"] ** 2) * _RARITY * options.weight("novelty")
    )
    # With no earlier count to compare with, a burst is half as telling.
    burst = max(math.log(key["count"] / max(key["peak"], 1)), 0) / (2 if key["peak"] else 4)
    burst *= options.weight("bursts")

    reasons = [_rarity_reason(key, kind, age_hours, rarity)] if abs(rarity) >= NOTICEABLE / 2 else []
    if burst >= NOTICEABLE:
        before = f"; the most before was {key['peak']:,.0f}" if key["peak"] else ""
        reasons.append(f"{key['count']:,} events in an hour{before}")
    return Novelty(rarity + burst, reasons)


def duration(hours: float) -> str:
    if hours >= 48:
        return f"{hours / 24:.0f} days"
    return f"{hours:.0f} hours" if hours >= 1.5 else "an hour"


def _rarity_reason(key: Row, kind: Row, age_hours: int, rarity: float) -> str:
    if rarity < 0:
        seen, what = (key, "Familiar") if key["hours"] > 1.5 else (kind, "A familiar kind of alert")
        return f"{what}: seen in {seen['hours']:,.0f} recent hours"
    if kind["quiet_hours"] is None:
        return f"First alert of this kind in {duration(age_hours)}"
    if key["quiet_hours"] == 1:
        return f"Rare: seen in only {key['hours']:,.0f} recent hours"
    return f"First time with this key in {duration(key['quiet_hours'] or age_hours)}"
