"""Imported models against their makers, on NSL-KDD. The targets: scores within 1e-5, in 1.5 times the time.

It needs the extra `bench`, which `make bench` installs. The makers are handed a finished DataFrame or matrix,
and onnxruntime its finished tensors. Spotcheck starts from a table that is parsed, but not yet converted.
Each runs on one thread.
"""

import os
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from benchmarks.harness import data_folder, print_table
from ingest import Table, read_table, table_from_json
from models.imported.opening import open_upload
from models.options import TrainingOptions

CATEGORIES = ["protocol_type", "service", "flag"]
# A name, a file, its features if it does not name them, and the maker's call for some events.
Case = tuple[str, bytes, list[str] | None, Callable[[pd.DataFrame], Callable[[], Any]]]


def boosters(frame: pd.DataFrame, labels: Any) -> Iterator[Case]:
    import lightgbm
    import xgboost

    numbers = list(frame.columns.drop(CATEGORIES))
    for kind, features, prepare in (
        ("categories", None, lambda events: events),
        ("a matrix", numbers, lambda events: np.ascontiguousarray(events[numbers], np.float64)),
    ):
        first = xgboost.XGBClassifier(n_jobs=1, enable_categorical=True).fit(prepare(frame), labels)
        second = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(prepare(frame), labels)
        for name, model, data in (
            ("XGBoost", first, bytes(first.get_booster().save_raw())),
            ("LightGBM", second, second.booster_.model_to_string().encode()),
        ):
            yield f"{name}, {kind}", data, features, partial(_bind, model.predict_proba, prepare)


def exports(frame: pd.DataFrame, labels: Any) -> Iterator[Case]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from skl2onnx import to_onnx

    numbers = list(frame.columns.drop(CATEGORIES))

    def as_matrix(events: pd.DataFrame) -> Any:
        return np.ascontiguousarray(events[numbers], np.float32)

    def as_fields(events: pd.DataFrame) -> pd.DataFrame:
        return events.astype(dict.fromkeys(numbers, np.float32) | dict.fromkeys(CATEGORIES, object))

    def tensors(events: pd.DataFrame) -> dict[str, Any]:
        return {name: column.to_numpy()[:, None] for name, column in as_fields(events).items()}

    forest = RandomForestClassifier(100, max_depth=12, random_state=0)
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES), remainder="passthrough", sparse_threshold=0
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for kind, features, model, prepare, feeds in (
        ("a matrix", numbers, forest, as_matrix, lambda events: {"X": as_matrix(events)}),
        ("fields", None, make_pipeline(encoder, clone(forest)), as_fields, tensors),
    ):
        inputs = prepare(frame)
        data = to_onnx(model.fit(inputs, labels), inputs[:1], options={"zipmap": False}).SerializeToString()
        run = partial(onnxruntime.InferenceSession(data, options).run, ["probabilities"])
        predict = partial(_bind, model.predict_proba, prepare)
        yield f"ONNX forest, {kind}, against scikit-learn", data, features, predict
        yield f"ONNX forest, {kind}, against onnxruntime", data, features, partial(_bind, run, feeds)


def _bind(call: Callable[[Any], Any], prepare: Callable[[Any], Any], events: Any) -> Callable[[], Any]:
    return partial(call, prepare(events))


def fresh_tables(events: pd.DataFrame, count: int) -> list[Table]:
    """One event comes as JSON and many as CSV. A table keeps what it converts, so each serves once."""
    events = events[events.columns[::-1]]
    if len(events) == 1:
        return [table_from_json(events.to_dict("records")) for _ in range(count)]
    data = events.to_csv(index=False).encode()
    return [read_table(data) for _ in range(count)]


def rows() -> Iterator[list[Any]]:
    frame = pd.read_csv(data_folder() / "nsl-kdd-train.csv.gz", nrows=30_000)
    labels = (frame.pop("label") != "normal").to_numpy(int)
    frame = frame.astype(dict.fromkeys(CATEGORIES, "category"))
    with_gaps = frame.assign(duration=frame["duration"].mask(frame.index % 10 == 9))
    for make, events in ((boosters, with_gaps), (exports, frame)):
        for case in make(events[:20_000], labels[:20_000]):
            yield from compare(case, events)


def compare(case: Case, frame: pd.DataFrame) -> Iterator[list[Any]]:
    name, data, features, makers_call = case
    model = open_upload(data, TrainingOptions(malicious=[1], features=features))
    for count, repeats in ((1, 200), (10_000, 9)):
        events = frame.tail(count)
        call, tables = makers_call(events), fresh_tables(events, repeats)
        difference = np.abs(model.score(fresh_tables(events, 1)[0]) - np.reshape(call(), (-1, 2))[:, 1]).max()
        rounds = [
            [
                timeit.timeit(each, timer=time.process_time, number=1)
                for each in (partial(model.score, table), call)
            ]
            for table in tables
        ]
        ours, theirs = (np.min(rounds, axis=0) * 1000).tolist()
        yield [name, count, f"{difference:.0e}", ours, theirs, ours / theirs]


if __name__ == "__main__":
    if missing := [name for name in ("xgboost", "lightgbm", "skl2onnx") if not find_spec(name)]:
        print(f"Skipped: it needs {', '.join(missing)}. Run `make bench`, or `pip install -e '.[bench]'`.")
        sys.exit()
    with threadpool_limits(1):
        print_table(
            ["Model", "Events", "Largest difference", "Spotcheck, CPU ms", "Maker, CPU ms", "Ratio"], rows()
        )
