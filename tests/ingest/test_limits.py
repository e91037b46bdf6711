import gzip
import io
import json
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.errors import TooLargeError
from ingest import parse_json, read_table, table_from_json, unpack
from ingest.payload import inflate


def as_parquet(column, **options):
    out = io.BytesIO()
    pq.write_table(pa.table({"x": column}), out, compression="zstd", store_schema=False, **options)
    return out.getvalue()


def nested(depth, opening='{"a":', closing="}"):
    return (opening * depth + "1" + closing * depth).encode()


def test_deflate_bomb():
    stream = zlib.compressobj()
    first, again = (stream.compress(bytes(2**20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    with pytest.raises(TooLargeError, match="256 MiB"):
        inflate(first + again * 10_000)


def test_gzip_bomb():
    with pytest.raises(TooLargeError, match="256 MiB"):
        unpack(gzip.compress(bytes(2**20)) * 10_000)


@pytest.mark.parametrize("in_list", [False, True])
def test_parquet_bomb_of_repeated_text(in_list):
    column = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 500_000])
    with pytest.raises(TooLargeError, match="256 MiB"):
        read_table(as_parquet(pa.ListArray.from_arrays([0, len(column)], column) if in_list else column))


def test_parquet_text_stored_as_shared_prefixes_is_read_and_measured():
    def stored(chunks):
        column = pa.chunked_array([pa.array(["x" * 100_000] * 100)] * chunks)
        return as_parquet(column, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")

    assert len(read_table(stored(1))) == 100
    with pytest.raises(TooLargeError, match="256 MiB"):
        read_table(stored(28))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: as_parquet(pa.nulls(5_000_001)), "5,000,000 events"),
        (lambda: b"a,b\n" + b"1,2\n" * 5_000_001, "5,000,000 events"),
        (lambda: b"[" + b"{}," * 10_000_001 + b"{}]", "too large to parse"),
        (lambda: b"a," * 20_001 + b"\n", "20,000 fields"),
        (lambda: b"a,b" + b"c" * 2**23, "longer than 4 MiB"),
        (lambda: json.dumps([{f"k{n}": 1} for n in range(20_001)]).encode(), "20,000 fields"),
        (lambda: "\n".join(f'{{"k{n}": 1}}' for n in range(100_000)).encode(), "20,000 fields"),
        (lambda: json.dumps([{f"k{n}": 1} for n in range(10_001)]).encode(), "100,000,000 cells"),
        (lambda: json.dumps([{"k" * 1001: {"a": 1}}]).encode(), "1,000 characters"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_too_much(make, cause):
    with pytest.raises(TooLargeError, match=cause):
        _ = read_table(make()).names


@pytest.mark.parametrize("depth", [33, 900, 100_000])
@pytest.mark.parametrize("lines_above", [0, 50_000])
def test_deep_events(depth, lines_above):
    with pytest.raises(TooLargeError, match="32 levels"):
        _ = read_table(b'{"a": {}}\n' * lines_above + nested(depth)).names


@pytest.mark.parametrize("depth", [33, 900, 100_000])
def test_deep_options(depth):
    with pytest.raises(TooLargeError, match="32 levels"):
        parse_json(b'{"scores":' + nested(depth, "[", "]") + b"}")


@pytest.mark.parametrize("use", ["values", "strings", "categories"])
def test_deep_lists_in_a_field(use):
    table = table_from_json([{"x": parse_json(nested(900, "[", "]"))}])
    with pytest.raises(TooLargeError, match="32 levels"):
        getattr(table, use)("x")


def test_the_deepest_nesting_allowed():
    assert read_table(nested(32)).names == [".".join("a" * 32)]


def test_a_million_events_of_42_fields():
    header = ",".join(f"f{n}" for n in range(42))
    assert len(read_table(f"{header}\n".encode() + (b"0," * 41 + b"1\n") * 1_000_000)) == 1_000_000


def test_parquet_bomb_of_one_long_list():
    column = pa.chunked_array([pa.ListArray.from_arrays([0, 10_100_000], pa.nulls(10_100_000))] * 10)
    with pytest.raises(TooLargeError, match="100,000,000 values"):
        read_table(as_parquet(column, row_group_size=1))
