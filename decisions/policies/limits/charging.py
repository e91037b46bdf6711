"""The hard cap on a policy's inspections, across calls, workers and replicas.

It fails closed: while the count cannot be reached, or has been lost, nothing is inspected and the reply says
why. A loss shows against a witness file in the data directory, which holds the serial of the last charge.
"""

import logging
import math
import os
import struct
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np
import orjson

from core.arrays import Integers
from core.errors import UnavailableError
from core.settings import Settings
from decisions.policies.limits.pacing import Ledger, Limit
from storage.limits import PATIENCE_SECONDS, LimitStore, Note, RedisLimitStore, SqliteLimitStore
from storage.record_files import read_record, updating

FORMAT = 1
RETRY_SECONDS = 3600.0  # a charge is remembered for this long, or for the window if that is longer

_WITNESS = struct.Struct("<qd")  # the last charge's serial, and when it leaves the window

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claim:
    """The inspections that one call drew, the most valuable first."""

    rows: Integers  # of the event that leads each
    bands: Integers
    cases: Sequence[str] = ()  # a key for each, if events are grouped
    retry_key: str | None = None


@dataclass(frozen=True)
class Grant:
    """Rows that were neither `charged` nor are `repeats` of a case charged earlier are held back."""

    charged: list[int] = field(default_factory=list)
    repeats: list[int] = field(default_factory=list)
    remaining: int = 0
    is_retry: bool = False
    failure: str | None = None


class InspectionLimits:
    """All versions of a policy that have the same window share one count, so a new version resets nothing."""

    def __init__(self, settings: Settings) -> None:
        self._directory = settings.data_dir / "limits"
        self._turn = threading.Lock()
        self._register: LimitStore = SqliteLimitStore(self._directory / "counts.sqlite")
        if settings.redis_url:
            self._register = RedisLimitStore(settings.redis_url, settings.redis_timeout)

    def charge(self, name: str, limit: Limit, claim: Claim) -> Grant:
        key = f"{name}@{limit.per_seconds:.12g}s.v{FORMAT}"
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            # Threads take turns, so that only processes race, and few swaps are lost.
            with self._turn if len(claim.rows) else nullcontext():
                while time.monotonic() < deadline:
                    if grant := self._try_to_charge(key, limit, claim):
                        return grant
            raise UnavailableError("Too many calls are charging it at once.")
        except (UnavailableError, OSError) as error:
            cause = f"Its witness file failed ({error.strerror})." if isinstance(error, OSError) else error
            log.warning("A limit cannot be counted", extra={"facts": {"policy": name, "detail": str(cause)}})
            return Grant(failure=f"The limit cannot be counted, so nothing is inspected. {cause}")

    def _try_to_charge(self, key: str, limit: Limit, claim: Claim) -> Grant | None:
        """None if another call charged first."""
        # Before the ledger, which is written first: a ledger behind this reading has lost something.
        with updating(self._witness_path(key)) as witness:
            serial, clear_at = read_record(witness, _WITNESS)
        case_keys = [f"{key}:case:{case}" for case in claim.cases]
        receipt_keys = [f"{key}:call:{claim.retry_key}"] if claim.retry_key else []
        now, (stored, *notes) = self._register.read([key, *case_keys, *receipt_keys])
        ledger = _parse(stored)
        if ledger.serial < serial:
            if now < clear_at:
                return self._lost(key, clear_at - now)
            ledger = Ledger(serial)
        ledger.advance(limit, now)
        if receipt_keys and (receipt := notes.pop()):
            return Grant(**orjson.loads(receipt), remaining=ledger.remaining(limit), is_retry=True)

        is_repeat = np.zeros(len(claim.rows), bool)
        is_repeat[: len(notes)] = [note is not None for note in notes]
        admitted = _admit(ledger, limit, claim.bands, np.flatnonzero(~is_repeat))
        outcome = {"charged": claim.rows[admitted].tolist(), "repeats": claim.rows[is_repeat].tolist()}
        if admitted:
            ledger.serial += 1
            kept = max(limit.per_seconds, RETRY_SECONDS)
            written = [Note(name, orjson.dumps(outcome), kept) for name in receipt_keys]
            written += [Note(case_keys[place], b"1", limit.per_seconds) for place in admitted if case_keys]
            if not self._register.swap(key, stored, orjson.dumps(ledger), written):
                return None
            self._witness(key, ledger)
        return Grant(outcome["charged"], outcome["repeats"], ledger.remaining(limit))

    def _witness(self, key: str, ledger: Ledger) -> None:
        with updating(self._witness_path(key)) as witness:
            if read_record(witness, _WITNESS)[0] < ledger.serial:
                os.pwrite(witness, _WITNESS.pack(ledger.serial, ledger.slices[-1][0]), 0)

    def _witness_path(self, key: str) -> str:
        return f"{self._directory}/{key}.witness"

    def _lost(self, key: str, seconds: float) -> Grant:
        log.warning("A limit has lost its count", extra={"facts": {"limit": key}})
        return Grant(
            failure=f"The limit's count was lost, so nothing is inspected for the {math.ceil(seconds):,} "
            "seconds that its charges may still count. Redis has restarted or been flushed, or another "
            f"process counts elsewhere. To start afresh now, delete {self._directory.name}/{key}.witness in "
            "the data directory."
        )


def _admit(ledger: Ledger, limit: Limit, bands: Integers, places: Integers) -> list[int]:
    admitted = []
    for band in sorted(set(bands[places].tolist()), reverse=True):
        wanted = places[bands[places] == band]
        admitted += wanted[: ledger.admit(limit, band, len(wanted))].tolist()
    return admitted


def _parse(stored: bytes | None) -> Ledger:
    """One that does not parse is as good as lost."""
    try:
        return Ledger(**orjson.loads(stored or b"{}"))
    except (ValueError, TypeError):
        return Ledger()
