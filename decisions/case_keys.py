"""What makes a case the same one in another call."""

from typing import Any

import numpy as np
from blake3 import blake3

from decisions.cases import copy_labels
from decisions.game import Batch
from ingest.tools import recognise
from ingest.tools.keys import keys_of


def case_keys(batch: Batch, secret: bytes) -> list[bytes] | None:
    """One for each case, or None if the policy does not group events."""
    options = batch.options
    if not options.groups_events:
        return None
    if batch.space is None:
        return []
    leads, schema = batch.table.take(batch.leads), batch.space.schema
    tool, copy_fields = batch.reading.tool, batch.reading.copy_fields
    if tool and tool.logs and not options.group_by:
        return [keyed(sorted(key.items()), secret) for key in keys_of(recognise(tool, leads))]
    names = list(options.group_by or [feature.name for feature in schema.categories + schema.texts])
    names += [name for name in copy_fields if name not in names]
    columns: list[list[Any]] = []
    for name in names:
        codes, labels = copy_labels(leads, name) if name in copy_fields else leads.categories(name)
        columns.append(np.array([*labels, None], object)[codes].tolist())
    if not options.group_by:
        numbers = np.column_stack([leads.numbers(schema.number_names), batch.game.scores.round(12)]) + 0.0
        columns.append([row.tobytes() for row in np.where(np.isnan(numbers), np.nan, numbers)])
    return [keyed([names, values], secret) for values in zip(*columns, strict=True)]


def keyed(parts: list[Any], secret: bytes) -> bytes:
    """So that neither Redis nor a file holds an address, or anything that one could be guessed from."""
    return blake3(ascii(parts).encode(), key=secret).digest(16)
