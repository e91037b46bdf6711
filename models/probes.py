"""Made-up events that are stored with their scores, so that a library upgrade cannot change scores silently.

They are drawn from the schema, so that no real event is stored.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from core.arrays import Floats
from core.errors import InvalidError
from ingest import table_from_json
from models.features.schema import Feature
from models.model import Model

COUNT = 32

# An uploaded model's ranges are unknown, and it may refuse zeros or large numbers, so each is tried in turn.
_GUESSES = ((0, 0, 0.001, 0.03, 0.2, 0.7, 1, 2, 10, 300, 20_000), (0, 1), (1, 2, 10, 300))


def record_probes(model: Model) -> dict[str, Any]:
    for guesses in _GUESSES[:-1]:
        with suppress(InvalidError):
            return _record(model, guesses)
    return _record(model, _GUESSES[-1])


def scores_as_recorded(model: Model, probes: dict[str, Any]) -> bool:
    """Whether the probes score as they did. The tolerance shrinks near 0 and 1, to show changes there."""
    recorded = np.array(probes["scores"])
    tolerance = 1e-5 * np.minimum(recorded, 1 - recorded) + 1e-7
    return bool((np.abs(_score(model, probes["columns"], probes["events"]) - recorded) <= tolerance).all())


def _record(model: Model, guesses: Sequence[float]) -> dict[str, Any]:
    rng, names = np.random.default_rng(0), model.schema.names
    events = list(zip(*(_values(feature, guesses, rng) for feature in model.schema.features), strict=True))
    return {"columns": names, "events": events, "scores": _score(model, names, events).tolist()}


def _score(model: Model, names: Sequence[str], events: Sequence[Sequence[Any]]) -> Floats:
    return model.score(table_from_json([dict(zip(names, row, strict=True)) for row in events]))


def _values(feature: Feature, guesses: Sequence[float], rng: np.random.Generator) -> list[Any]:
    def draw(choices: Sequence[Any], count: int) -> list[Any]:
        return [choices[place] for place in rng.integers(len(choices), size=count)]

    if feature.kind == "text":
        return [" ".join(draw(feature.vocabulary or ("probe",), 8)) for _ in range(COUNT)]
    if feature.kind == "category":
        return draw(feature.categories or (None,), COUNT)
    return draw([*feature.ranks.values.tolist(), None] if feature.ranks else guesses, COUNT)
