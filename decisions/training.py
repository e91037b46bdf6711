"""Makes a model from what a caller sent, or from a queue's verdicts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from core.errors import InvalidError
from core.progress import Progress, no_progress
from decisions.queues.training import LABEL, judged_events
from decisions.stores import Stores
from ingest import Table
from models.create import create_model
from models.model import Model


def make_model(
    source: Table | bytes | None, given: Mapping[str, Any], stores: Stores, progress: Progress = no_progress
) -> Model:
    """`given` holds only the options that the caller gave. With `queue` there is no `source`."""
    options = dict(given)
    if (queue := options.pop("queue", None)) is None and source is not None:
        return create_model(source, options, stores.models, progress)
    for name in ("label", "malicious", "benign"):
        if name in options:
            raise InvalidError(f"A queue's verdicts are the labels. Remove `{name}`.", field=name)
    if source is not None:
        raise InvalidError("`queue` supplies the events. Send none, or remove it.", field="queue")

    events, weights, of_queue = judged_events(queue, stores)
    if not options.keys() & {"features", "ignore", "preset", "from"}:
        options["preset"] = of_queue.preset
        options["ignore"] = [name for name in of_queue.ignore if events.find(name)]
    options = {name: value for name, value in options.items() if value not in (None, [])}
    model = create_model(
        events, options | {"label": LABEL, "malicious": ["malicious"]}, stores.models, progress, weights
    )
    return replace(model, card=model.card | {"queue": queue})
