"""The arithmetic of a limit: how many inspections may go ahead now, and for which events.

Events fall into bands by value. A band and all below it may together take only a share of the limit, as with
an airline's nested fare classes, so cheap events cannot use up what dear ones will need. Each such share is
counted over a sliding window, which makes the cap hard, and by a leaky bucket, which paces it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats, Integers
from decisions.policies.limits.limit import Limit

BAND_SHARES = (0.4, 0.6, 0.75, 0.8, 1.0)
TOP_BAND = len(BAND_SHARES) - 1
UNPACED = TOP_BAND + 1  # for `always_inspect`: counted in the top band, and held back only by the count

_SLICES = 60  # a charge is kept to the end of its slice of the window, so the count never errs low
_CLEARLY_MORE = 1.25


def band_edges(values: Floats, planned: Floats, *, expect_higher: bool) -> list[float]:
    """The quartiles of the planned inspections' values, and then an edge for values clearly above the rest.

    Where no such values are in sight, the top quarter may take the whole limit.
    """
    if not planned.any():
        return [0.0] * TOP_BAND
    edges = np.quantile(values, [0.25, 0.5, 0.75], weights=planned, method="inverted_cdf").tolist()
    high = edges[-1] * _CLEARLY_MORE
    return [*edges, high if expect_higher or planned[values >= high].any() else edges[-1]]


def bands_of(values: Floats, edges: Sequence[float]) -> Integers:
    return np.searchsorted(edges, values * (1 + 1e-9), side="right")


@dataclass
class Ledger:
    """What has been charged to a limit. Its fields are stored as JSON."""

    time: float = 0.0
    levels: list[float] = field(default_factory=lambda: [0.0] * len(BAND_SHARES))
    slices: list[list[float]] = field(default_factory=list)  # its expiry, then its charges in each band

    def advance(self, limit: Limit, now: float) -> None:
        windows = max(now - self.time, 0.0) / limit.per_seconds
        self.time = max(now, self.time)
        self.slices = [row for row in self.slices if row[0] > now]
        self.levels = [
            max(level - windows * _part(limit.count, band), 0.0) for band, level in enumerate(self.levels)
        ]

    def remaining(self, limit: Limit) -> int:
        return max(limit.count - self._used(TOP_BAND), 0)

    def admit(self, limit: Limit, band: int, wanted: int) -> int:
        """Charges as many of the wanted inspections as there is room for, and returns how many."""
        at_once = math.ceil(limit.burst * limit.count)
        is_paced, band = band != UNPACED, min(band, TOP_BAND)
        granted, enclosing = wanted, range(band, TOP_BAND + 1)
        for outer in enclosing:
            in_window = _part(limit.count, outer) - self._used(outer)
            in_bucket = int(_part(at_once, outer) - self.levels[outer] + 1e-9) if is_paced else wanted
            granted = max(min(granted, in_window, in_bucket), 0)
        if granted:
            self._current_slice(limit)[1 + band] += granted
            for outer in enclosing:
                self.levels[outer] += granted
        return granted

    def _used(self, up_to_band: int) -> int:
        return int(sum(sum(row[1 : up_to_band + 2]) for row in self.slices))

    def _current_slice(self, limit: Limit) -> list[float]:
        if not self.slices or self.slices[-1][0] < self.time + limit.per_seconds:
            self.slices.append([self.time + limit.per_seconds * (1 + 1 / _SLICES), *[0] * len(BAND_SHARES)])
        return self.slices[-1]


def _part(whole: int, band: int) -> int:
    return max(int(whole * BAND_SHARES[band] + 1e-9), 1)
