"""Reading events, as a ratio to the library's own time. Run with `python -m benchmarks.reading`."""

import csv
import gzip
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from benchmarks.harness import data_folder, median_seconds, print_table
from ingest import read_table, table_from_json

MILLION = 1_000_000
Reader = Callable[[pa.BufferReader], pa.Table]


def repeated(lines: list[bytes], count: int) -> bytes:
    return b"".join(islice(cycle(lines), count))


def csv_of(name: str, count: int) -> bytes:
    data = (data_folder() / name).read_bytes()
    header, *lines = (gzip.decompress(data) if name.endswith(".gz") else data).splitlines(keepends=True)
    return header + repeated(lines, count)


def large_inputs() -> Iterator[tuple[str, bytes, Reader]]:
    nsl_kdd = csv_of("nsl-kdd-train.csv.gz", MILLION)
    yield "NSL-KDD, CSV", nsl_kdd, pyarrow.csv.read_csv
    parquet = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(pa.BufferReader(nsl_kdd)), parquet)
    yield "NSL-KDD, Parquet", parquet.getvalue(), pyarrow.parquet.read_table
    yield "AIT alerts, CSV", csv_of("ait-alerts-santos.csv.gz", MILLION), pyarrow.csv.read_csv
    multi_line = pyarrow.csv.ParseOptions(newlines_in_values=True)
    yield (
        "SMS, quoted CSV",
        csv_of("sms-spam.csv", MILLION),
        partial(pyarrow.csv.read_csv, parse_options=multi_line),
    )

    exported = data_folder() / "as-exported"
    zeek = (exported / "zeek-conn.json.log").read_bytes().splitlines(keepends=True)
    yield "Zeek, NDJSON", repeated(zeek, MILLION), pyarrow.json.read_json
    alerts = orjson.loads((exported / "suricata-alerts.json").read_bytes())
    lines = [orjson.dumps(alert, option=orjson.OPT_APPEND_NEWLINE) for alert in alerts]
    yield "Suricata, nested NDJSON", repeated(lines, MILLION // 4), pyarrow.json.read_json


def read_numbers(data: bytes, names: list[str]) -> Any:
    return read_table(data).numbers(names)


def measure_large(name: str, data: bytes, arrow: Reader) -> tuple[Any, ...]:
    table = read_table(data)
    events, numeric = len(table), [field for field in table.names if table.is_numeric(field)]
    del table
    theirs, read, converted = median_seconds(
        lambda: arrow(pa.BufferReader(data)),
        lambda: read_table(data),
        lambda: read_numbers(data, numeric),
        repeats=3,
    )
    return name, events, theirs, read / theirs, converted / theirs


def measure_small(count: int) -> tuple[Any, ...]:
    data = csv_of("spambase.csv", count)
    names = next(csv.reader(io.StringIO(data.decode())))[:-1]
    events = orjson.loads(orjson.dumps(pyarrow.csv.read_csv(pa.BufferReader(data)).to_pylist()))
    comprehension, from_json, arrow, from_csv = median_seconds(
        lambda: np.array([[event[name] for name in names] for event in events]),
        lambda: table_from_json(events).numbers(names),
        lambda: pyarrow.csv.read_csv(pa.BufferReader(data)),
        lambda: read_numbers(data, names),
        repeats=max(7, 300 // count),
    )
    return count, from_json * 1e6, from_json / comprehension, from_csv * 1e6, from_csv / arrow


def main() -> None:
    print_table(
        ["Input", "Events", "pyarrow (s)", "Read ÷ pyarrow", "Read and every number to NumPy ÷ pyarrow"],
        (measure_large(*case) for case in large_inputs()),
    )
    print_table(
        ["Events × 57 numbers", "Parsed JSON (µs)", "÷ list comprehension", "CSV (µs)", "÷ pyarrow"],
        map(measure_small, (1, 10, 100, 1_000, 10_000)),
    )


if __name__ == "__main__":
    main()
