"""Each attacker's best move, told in the caller's own rows and fields."""

from typing import Any

import numpy as np

from api.decisions.batch import Batch
from solver.arrays import Integers
from solver.game import BestResponses


def response_columns(batch: Batch, responses: BestResponses, rows: Integers) -> dict[str, Any]:
    """An attack behind a record that is in no case is never inspected, so it stays as it is."""
    case_value = batch.game.attack_value
    origins = batch.of_events(batch.leads, rows, otherwise=rows)
    targets = batch.of_events(batch.leads[responses.index], rows, otherwise=rows)
    own_value = case_value if isinstance(case_value, float) else 0.0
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
    moves, move_of_row = np.unique(
        np.where(origins == targets, 0, origins * count + targets), return_inverse=True
    )
    involved, ends = np.unique(np.divmod(moves, count), return_inverse=True)
    before, after = ends.reshape(2, -1)

    events = batch.table.take(involved)
    changes: list[dict[str, Any]] = [{} for _ in moves]
    for feature in batch.space.schema.features if batch.space else ():
        name = feature.name
        column = events.numbers([name])[:, 0] if feature.kind == "number" else events.categories(name)[0]
        both_missing = np.isnan(column[before]) & np.isnan(column[after])
        changed = np.flatnonzero((column[before] != column[after]) & ~both_missing)
        values = batch.table.values(name, involved[after[changed]])
        for move, value in zip(changed.tolist(), values, strict=True):
            changes[move][name] = value
    return [changes[move] for move in move_of_row.tolist()]
