"""Charges a call's inspections to its policy's limit, which holds across calls, workers and replicas."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Integers
from core.errors import DamagedError, UnavailableError
from decisions.policies.limits.limit import Limit
from decisions.policies.limits.pacing import Ledger
from storage.records.limits import Change, Count, LimitStore, Note

RETRY_SECONDS = 3600.0  # a charge is remembered for this long, or for the window if that is longer

log = logging.getLogger(__name__)


class Claim(NamedTuple):
    """The inspections that one call drew, the most valuable first."""

    rows: Integers  # of the event that leads each
    bands: Integers
    cases: Sequence[str] = ()  # a key for each, if events are grouped
    retry_key: str | None = None


class Grant(NamedTuple):
    """Rows that were neither `charged` nor are `repeats` of a case charged earlier are held back."""

    charged: list[int]
    repeats: list[int]
    remaining: int
    is_retry: bool = False


def charge(store: LimitStore, policy: str, limit: Limit, claim: Claim) -> Grant:
    """Grants as much of the claim as the limit has room for.

    All versions of a policy that have the same window share one count, so a new version resets nothing.
    """
    cases = [f"case:{case}" for case in claim.cases]
    receipt = claim.retry_key and f"call:{claim.retry_key}"

    def decide(count: Count) -> tuple[Grant, Change | None]:
        ledger = Ledger(**count.ledger)
        ledger.advance(limit, count.now)
        if receipt in count.notes:
            return Grant(**count.notes[receipt], remaining=ledger.remaining(limit), is_retry=True), None
        if not len(claim.rows):
            return Grant([], [], ledger.remaining(limit)), None

        is_repeat = np.zeros(len(claim.rows), bool)
        is_repeat[: len(cases)] = [case in count.notes for case in cases]
        admitted = _admit(ledger, limit, claim.bands, np.flatnonzero(~is_repeat))
        charged, repeats = claim.rows[admitted].tolist(), claim.rows[is_repeat].tolist()
        keys = {cases[place] for place in admitted} if cases else ()
        notes = [Note(key, True, count.now + limit.per_seconds) for key in keys]
        if receipt:
            expires = count.now + max(limit.per_seconds, RETRY_SECONDS)
            notes.append(Note(receipt, {"charged": charged, "repeats": repeats}, expires))
        grant = Grant(charged, repeats, ledger.remaining(limit))
        return grant, Change(vars(ledger), notes) if admitted else None

    try:
        name = f"{policy}@{limit.per_seconds:.12g}s"
        return store.update(name, [*cases, receipt] if receipt else cases, decide)
    except (UnavailableError, DamagedError) as error:
        log.warning("A limit cannot be counted", extra={"facts": {"policy": policy, "detail": str(error)}})
        raise UnavailableError(f"The limit cannot be counted, so nothing was decided. {error}") from error


def _admit(ledger: Ledger, limit: Limit, bands: Integers, places: Integers) -> list[int]:
    admitted = []
    for band in sorted(set(bands[places].tolist()), reverse=True):
        wanted = places[bands[places] == band]
        admitted += wanted[: ledger.admit(limit, band, len(wanted))].tolist()
    return admitted
