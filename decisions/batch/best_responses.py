"""Each attacker's best move, told in the caller's own rows and fields."""

from typing import Any

import numpy as np

from core.arrays import Integers
from core.errors import TooLargeError
from decisions.game import Batch
from ingest import Table
from models.features.schema import Feature
from solver.game import BestResponses

# Many attackers may imitate one event, so one long value could make a reply far larger than its request.
MAX_CHANGES_BYTES = 500_000_000


def response_columns(batch: Batch, responses: BestResponses, rows: Integers) -> dict[str, Any]:
    """An attack behind a record that is in no case is never inspected, so it stays as it is."""
    case_value = batch.game.attack_value
    origins = batch.of_events(batch.leads, rows, otherwise=rows)
    targets = batch.of_events(batch.leads[responses.index], rows, otherwise=rows)
    # A preset's least value is 1, while a field or an array of values says nothing of such a record.
    own_value = case_value if isinstance(case_value, float) else float(batch.reading.harm is not None)
    return {
        "best_response.index": np.where(targets == origins, rows, targets),
        "best_response.distance": batch.of_events(responses.distance, rows, otherwise=0.0),
        "best_response.payoff": batch.of_events(case_value * responses.success, rows, otherwise=own_value),
        "best_response.changes": _changes(batch, origins, targets),
    }


def _changes(batch: Batch, origins: Integers, targets: Integers) -> list[dict[str, Any]]:
    """For each move, the target's value of every feature in which it differs from the origin."""
    count = len(batch.table)
    # Events of one case make one move, and all that stay put make move 0, from event 0 to itself.
    keys = np.where(origins == targets, 0, origins * count + targets)
    moves, move_of_row = np.unique(keys, return_inverse=True)
    involved, ends = np.unique(np.divmod(moves, count), return_inverse=True)
    before, after = ends.reshape(2, -1)

    events = batch.table.take(involved)
    copies = np.bincount(move_of_row, minlength=len(moves))
    changes: list[dict[str, Any]] = [{} for _ in moves]
    size = 0
    for feature in batch.space.schema.features if batch.space else ():
        column, lengths = _comparable(events, feature)
        both_missing = np.isnan(column[before]) & np.isnan(column[after])
        changed = np.flatnonzero((column[before] != column[after]) & ~both_missing)
        size += int((len(feature.name) + lengths[after[changed]]) @ copies[changed])
        if size > MAX_CHANGES_BYTES:
            raise TooLargeError(
                f"The `changes` of these best responses would pass {MAX_CHANGES_BYTES:,} bytes. "
                "Set `only` to inspected, leave long fields out of `features`, or send fewer events.",
                field="best_response",
            )
        values = batch.table.values(feature.name, involved[after[changed]])
        for move, value in zip(changed.tolist(), values, strict=True):
            changes[move][feature.name] = value
    return [changes[move] for move in move_of_row.tolist()]


def _comparable(events: Table, feature: Feature) -> tuple[np.ndarray, Integers]:
    """Numbers that are equal where the values are, and about how long each value is when written."""
    if feature.kind == "number":
        return events.numbers([feature.name])[:, 0], np.full(len(events), 8)
    codes, labels = events.categories(feature.name)
    return codes, np.array([*map(len, labels), len("null")])[codes]
