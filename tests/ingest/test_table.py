import io
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.errors import InvalidError
from ingest import canonical_label, read_table, table_from_json


def column_of(*cells, name="x"):
    return read_table("\n".join([f"{name},other", *(f"{cell},1" for cell in cells)]).encode())


@pytest.mark.parametrize(
    ("spellings", "label"),
    [
        ([80, "80", " 80 ", 80.0, "80.00", "+80", "8e1", "080", "\uff18\uff10"], "80"),
        (["TCP", "tcp ", "Tcp\0"], "tcp"),
        ([True, "TRUE"], "true"),
        ([0.5, ".50", "5E-1"], "0.5"),
        ([0, "-0", -0.0], "0"),
        (["caf\u00e9", "cafe\u0301"], "caf\u00e9"),
        ([2**63 + 1, str(2**63 + 1)], "9223372036854775809"),
        (["12e45678"], "12e45678"),
        ([None, "", " ", "NULL", float("nan"), []], None),
    ],
)
def test_canonical_labels(spellings, label):
    assert set(map(canonical_label, spellings)) == {label}


@pytest.mark.parametrize("copies", [1, 2000])
def test_missing_and_infinite_numbers(copies):
    table = column_of(*["1", "", "N/A", "-", "?", "NaN", "Infinity", "-inf"] * copies)
    np.testing.assert_array_equal(table.numbers(["x"]).ravel(), [1, *[np.nan] * 5, np.inf, -np.inf] * copies)
    assert table.values("x", range(8)) == [1, *[None] * 5, "Infinity", "-Infinity"]


@pytest.mark.parametrize("ids", [["007", "8"], [str(2**63), "1"], ["12e4", "5"], ["a1", "2"]])
def test_ids_in_text_survive(ids):
    assert column_of(*ids).values("x") == ids


def test_ids_in_json_survive():
    assert read_table(b'[{"id": 9223372036854775809}, {"id": "007"}]').values("id") == [2**63 + 1, "007"]


def test_an_absent_field_is_named_with_the_nearest():
    with pytest.raises(InvalidError, match=r"no field 'src_byte'\. Did you mean 'Src Bytes'") as error:
        column_of(1, name="Src Bytes").numbers(["src_byte"])
    assert error.value.field == "src_byte"


def test_a_selection_reports_the_row_that_was_sent():
    table = column_of("bad", 1, 2, "worse")
    assert table.take([2, 1]).numbers(["x"]).tolist() == [[2], [1]]
    with pytest.raises(InvalidError, match="row 3 has 'worse'"):
        table.take([1, 3]).take([1]).numbers(["x"])


@pytest.mark.parametrize("data", [b"x,y\n1,2\n", b'[{"x": 1}]', b'[{"x": "1"}]'])
def test_callers_may_change_the_numbers_that_they_get(data):
    table = read_table(data)
    table.numbers(["x"])[:] = 9
    assert table.numbers(["x"]).tolist() == [[1]]


def test_many_numbers():
    table = read_table(b"a,b,c\n" + b"1,2,3\n" * 400_000 + b"4,5,x\n")
    assert table.numbers(["b", "a", "b"]).sum(axis=0).tolist() == [800_005, 400_004, 800_005]
    with pytest.raises(InvalidError, match="'c' must be a number, but row 400000"):
        table.numbers(["a", "b", "c"])


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("x", "2018-03-24T14:37:19.037299-0600", True),
        ("x", "24.03.2018 14:37", True),
        ("x", "3/24/2018 2:37 PM", True),
        ("x", "Mar 24 14:37:19", True),
        ("x", "24/Mar/2018:14:37:19 +0000", True),
        ("x", "Sat, 24 Mar 2018 14:37:19 GMT", True),
        ("ts", 22.3, True),
        ("time", 1642723347, True),
        ("created_at", 1642723347000, True),
        ("seen_at", 45364.4, True),
        ("time", 12, False),
        ("response_time", 45364, False),
        ("bytes", 1642723347, False),
        ("x", "10.0.2.15", False),
        ("x", "1.2.3", False),
    ],
)
def test_timestamps(name, value, expected):
    assert table_from_json([{name: None}, {name: value}]).is_timestamp(name) is expected


@pytest.mark.parametrize(
    ("array", "value"),
    [
        (pa.array([datetime(2024, 1, 2, tzinfo=UTC)], pa.timestamp("ms", "UTC")), "2024-01-02 00:00:00.000Z"),
        (pa.array([Decimal("1.50")]), 1.5),
        (pa.array([2**64 - 1], pa.uint64()), 2**64 - 1),
        (pa.array([np.inf], pa.float32()), "Infinity"),
        (pa.array([5], pa.duration("s")), 5),
        (pa.array(["a"]).dictionary_encode(), "a"),
        (pa.array(["a"], pa.large_string()), "a"),
        (pa.array([b"\xff\x00"]), "ff00"),
        (pa.array([["a", "b"]]), ["a", "b"]),
        (pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string())), [["k", "v"]]),
        (pa.array([None]), None),
    ],
    ids=lambda case: str(getattr(case, "type", "")),
)
def test_parquet_types(array, value):
    out = io.BytesIO()
    pq.write_table(pa.table({"x": array, "outer": pa.StructArray.from_arrays([array], ["x"])}), out)
    table = read_table(out.getvalue())
    assert table.values("x") == table.values("outer.x") == [value]
    assert len(table.categories("x")[1]) == (value is not None)


@pytest.mark.parametrize(
    ("file", "events", "number", "timestamp"),
    [
        ("cicids-monday.csv", 999, "Flow Bytes/s", None),
        ("cicids-thursday.csv", 1006, "fwd header length", None),
        ("suricata-alerts.json", 207, "alert.severity", "timestamp"),
        ("zeek-conn.json.log", 576, "id.resp_p", "ts"),
        ("zeek-conn.tsv.log", 766, "duration", "ts"),
    ],
)
def test_real_exports(shared_data, file, events, number, timestamp):
    table = read_table((shared_data / "as-exported" / file).read_bytes())
    assert table.numbers([number]).shape == (events, 1)
    assert next(filter(table.is_timestamp, table.names), None) == timestamp
