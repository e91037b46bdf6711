"""Made-up events that are stored with their scores, so that a library upgrade cannot change scores silently.

They are drawn from the schema, so that no real event is stored.
"""

from typing import Any

import numpy as np

from models.model import Model
from models.schema import Feature, Schema
from models.tables import Table, table_from_json

COUNT = 32


def make_probes(schema: Schema) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    columns = [_values(feature, rng) for feature in schema.features]
    return {"columns": list(schema.names), "events": [list(row) for row in zip(*columns, strict=True)]}


def probe_table(probes: dict[str, Any]) -> Table:
    return table_from_json(probes["events"], probes["columns"])


def record_probes(model: Model) -> dict[str, Any]:
    probes = make_probes(model.schema)
    return probes | {"scores": model.score(probe_table(probes)).tolist()}


def scores_as_recorded(model: Model, probes: dict[str, Any]) -> bool:
    """Compared by the distance from the nearer of 0 and 1, so that a change shows in sure scores too."""
    recorded = np.array(probes["scores"])
    tolerance = 1e-5 * np.minimum(recorded, 1 - recorded) + 1e-7
    return bool((np.abs(model.score(probe_table(probes)) - recorded) <= tolerance).all())


def _values(feature: Feature, rng: np.random.Generator) -> list[Any]:
    if feature.kind == "number" and feature.ranks is None:
        # An uploaded model may refuse missing values, and its ranges are unknown: try many scales.
        return (rng.integers(0, 3, COUNT) * 10.0 ** (np.arange(COUNT) % 8 - 3)).tolist()
    if feature.kind == "text":
        words = feature.vocabulary or ("probe",)
        return [" ".join(words[place] for place in rng.integers(len(words), size=8)) for _ in range(COUNT)]
    choices = feature.ranks.values.tolist() if feature.ranks else feature.categories
    return [choices[place] for place in rng.integers(len(choices), size=COUNT)] if choices else [None] * COUNT
