"""A model as files, in a format that every later release must go on reading.

model.skops   the format's number, and the classifier: arrays if trained, the estimator if uploaded
schema.json   the features
probes.json   made-up events, with the scores that they must still get
card.json     the description that callers see
"""

from collections.abc import Callable
from importlib.metadata import version
from zipfile import ZIP_DEFLATED

import orjson

from models.model import Model, TrainedScorer
from models.probes import record_probes, scores_as_recorded
from models.schema import Schema
from models.upload.scorer import FORM as UPLOADED
from models.upload.scorer import UploadedScorer

FORMAT = 1
CARD = "card.json"


class ChangedError(Exception):
    """The files are intact, but this installation would not score as the one that wrote them did."""


def pack_model(model: Model) -> dict[str, bytes]:
    import skops.io

    state = {"format": FORMAT, **model.scorer.state()}
    libraries = {name: version(name) for name in ("scikit-learn", "skops", "numpy")}
    return {
        "model.skops": skops.io.dumps(state, compression=ZIP_DEFLATED, compresslevel=1),
        "schema.json": orjson.dumps(model.schema.to_json()),
        "probes.json": orjson.dumps(record_probes(model)),
        CARD: orjson.dumps(model.card | {"libraries": libraries}),
    }


def unpack_model(read: Callable[[str], bytes]) -> Model:
    import skops.io

    state = skops.io.loads(read("model.skops"))
    if state["format"] != FORMAT:
        raise ChangedError(f"its format, {state['format']}, is from a later release")
    schema = Schema.from_json(orjson.loads(read("schema.json")))
    scorer = (UploadedScorer if state["form"] == UPLOADED else TrainedScorer).restore(schema, state)
    model = Model(schema, scorer, orjson.loads(read(CARD)))
    if not scores_as_recorded(model, orjson.loads(read("probes.json"))):
        libraries = ", ".join(f"{name} {number}" for name, number in model.card["libraries"].items())
        raise ChangedError(
            f"it no longer gives the scores that it gave when it was stored, under {libraries}"
        )
    return model
