"""What a flood gains against a limit: the share of real traffic's inspections that it crowds out.

The policy is fitted on Spambase, with one event in ten worth twenty times as much. It plans 20 inspections
an hour, under a limit of 30. The clock is simulated, and the limit's own arithmetic decides.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.policies_data import split
from decisions.policies.limits.limit import Limit
from decisions.policies.limits.pacing import TOP_BAND, Ledger, bands_of
from ingest import Table
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay

HOUR, HOURS = 3600.0, 200
EVENTS_AN_HOUR, BUDGET, LIMIT = 100, 0.2, Limit(30, HOUR)
DEAR, DEAR_SHARE = 20, 0.1
FLOOD = 360  # inspections drawn by the flood in an hour


def with_worth(table: Table, rng: np.random.Generator) -> Table:
    worth = np.where(rng.random(len(table)) < DEAR_SHARE, DEAR, 1)
    return Overlay(table, {"worth": ListColumn(worth.tolist())})


def admitted(limit: Limit, times: np.ndarray, bands: np.ndarray) -> np.ndarray:
    ledger, granted = Ledger(), np.zeros(len(times), bool)
    for place in np.argsort(times).tolist():
        ledger.advance(limit, times[place])
        granted[place] = ledger.admit(limit, int(bands[place]), 1)
    return granted


def rows() -> Iterator[list[Any]]:
    rng, part = np.random.default_rng(0), split("Spambase", 0)
    part = replace(part, reference=with_worth(part.reference, rng), fresh=with_worth(part.fresh, rng))
    standing = part.fit(budget_fraction=BUDGET, attack_value="worth")
    scores, inspection = standing.assess(part.fresh)
    worth = part.fresh.numbers(["worth"])[:, 0]
    events = rng.integers(len(scores), size=HOURS * EVENTS_AN_HOUR)
    events = events[rng.random(len(events)) < inspection[events]]
    times, values = rng.uniform(0, HOURS * HOUR, len(events)), (scores * worth)[events]

    # Each burst comes just as the last one's charges leave the window.
    timings = {
        "one burst an hour": np.repeat(np.arange(0, HOURS * HOUR, HOUR * 1.02), FLOOD),
        "steady": rng.uniform(0, HOURS * HOUR, HOURS * FLOOD),
    }
    kinds = {"Middling scores": 0.5, "Top scores": 1.0, "Top scores, at a dear target": float(DEAR)}
    floods = [("None", np.empty(0), 0.0)]
    floods += [(f"{kind}, {how}", at, value) for kind, value in kinds.items() for how, at in timings.items()]
    for name, at, value in floods:
        bands = bands_of(np.append(values, np.full(len(at), value)), standing.band_edges)
        cells = []
        for limit, banded in ((replace(LIMIT, burst=1), np.full_like(bands, TOP_BAND)), (LIMIT, bands)):
            lost = ~admitted(limit, np.append(times, at), banded)[: len(events)]
            cells += [f"{lost.mean():.0%}", f"{lost[worth[events] == DEAR].mean():.0%}"]
        yield [name, *cells]


if __name__ == "__main__":
    harness.print_table(["Flood", "Plain counter: all", "dear", "Spotcheck: all", "dear"], rows())
