"""A decision's columns become the same bytes as its objects would, encoded one at a time."""

import numpy as np
import orjson
import pytest

from api.rendering import as_json, as_ndjson
from decisions.reply import Decision

AWKWARD = ['a,"b"\0', "%d\n", None, 1.5, [1, {"x": 2}], "é"]


@pytest.mark.parametrize("count", [0, 1, 2, 4096, 4097, 9000])
def test_columns_are_written_as_objects(count):
    rng = np.random.default_rng(count)
    scores = (rng.random(2 * count) * 10.0 ** rng.integers(-30, 30, 2 * count))[::2]
    inspect, rows = rng.random(count) < 0.5, np.arange(count)
    echoes = [AWKWARD[row % len(AWKWARD)] for row in rows]
    columns = {"event.\0,1.x": echoes, "score": scores, "inspect": inspect, "event.": rows}
    objects = [
        {"event": {"\0,1.x": echo, "": row}, "score": score, "inspect": chosen}
        for echo, row, score, chosen in zip(
            echoes, rows.tolist(), scores.tolist(), inspect.tolist(), strict=True
        )
    ]
    decision = Decision(columns, {"cached": False})
    assert as_json(decision) == orjson.dumps({"decisions": objects, "cached": False}) + b"\n"
    assert as_ndjson(decision) == b"".join(orjson.dumps(each) + b"\n" for each in objects)
