"""A decision's reply, as columns. Batches and policies share it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.arrays import Floats, Integers
from decisions.game import Batch
from decisions.options import ReplyOptions

# One entry for each decision. A name such as `best_response.payoff` is nested in JSON.
Columns = dict[str, np.ndarray | list[Any]]


@dataclass(frozen=True)
class Decision:
    columns: Columns
    report: dict[str, Any]  # the rest of the reply: summary, model, cached and warnings
    solve_seconds: float = 0.0


def decision_columns(
    batch: Batch, inspection: Floats, rows: Integers, options: ReplyOptions, more: Columns
) -> Columns:
    """The columns of these events. `inspection` has an entry for each case."""
    table = batch.table
    columns: Columns = {"index": rows} if options.only else {}
    if batch.options.id_field is not None:
        columns["id"] = table.ids(batch.options.id_field, rows)
    columns["score"] = batch.scores[rows]
    columns["inspection_probability"] = batch.of_events(inspection, rows, otherwise=0.0)
    if batch.cases is not None:
        columns["group"] = batch.of_events(batch.leads, rows, otherwise=rows)
        columns["count"] = batch.of_events(batch.cases.sizes(), rows, otherwise=1)
    columns |= more
    for name in options.echo_fields:
        columns[f"event.{name}"] = table.values(name, rows) if table.find(name) else [None] * len(rows)
    return columns


def take_rows(columns: Columns, rows: Integers) -> Columns:
    return {
        name: column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows.tolist()]
        for name, column in columns.items()
    }
