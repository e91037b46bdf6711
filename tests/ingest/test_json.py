import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InvalidError
from ingest import parse_json, read_table, table_from_json


def as_ndjson(events):
    return "\n".join(map(json.dumps, events)).encode()


def test_nested_fields_have_dotted_names():
    table = table_from_json([{"alert": {"severity": 1, "tags": ["a", "b"]}}, {"alert": None, "id.orig_p": 5}])
    assert table.names == ["alert.severity", "alert.tags", "id.orig_p"]
    assert table.values("Alert.Severity") == [1, None]
    assert table.strings("alert.tags") == ["a,b", None]
    assert table.find("alert") is None


def test_a_nested_and_a_dotted_name_are_one_field():
    assert table_from_json([{"a": {"b": 1}}, {"a.b": 2}]).values("a.b") == [1, 2]


def test_names_that_differ_in_case_stay_apart_where_an_event_has_both():
    table = table_from_json([{"n": 1, "N": 2}])
    assert table.numbers(table.names).tolist() == [[1, 2]]


def test_mixed_types():
    table = table_from_json([{"x": x} for x in (1, "2", " 3.5 ", True, None, "", "-Infinity")])
    np.testing.assert_array_equal(table.numbers(["x"]).ravel(), [1, 2, 3.5, 1, np.nan, np.nan, -np.inf])
    assert table.categories("x")[1] == ["-inf", "1", "2", "3.5", "true"]


@pytest.mark.parametrize("value", ["many", "1_000", "0x10", [1, 2], {"a": 1}])
def test_a_non_number_is_named(value):
    with pytest.raises(InvalidError) as error:
        table_from_json([{"x": 1}] * 20 + [{"x": value}]).numbers(["x"])
    assert (error.value.field, error.value.row) == ("x", 20)


def test_rows():
    table = table_from_json([[1, "a", 2], [3, "b", 4]], ["x", "Kind ", "y"])
    assert table.numbers(["Y", "x"]).tolist() == [[2, 1], [4, 3]]
    assert table.strings("kind") == ["a", "b"]


@pytest.mark.parametrize(
    ("events", "columns", "field", "row"),
    [([[1]], None, "columns", None), ([[1], [1, 2]], ["a"], "events", 1), ([{}, 5], None, "events", 1)],
)
def test_misshapen_events(events, columns, field, row):
    with pytest.raises(InvalidError) as error:
        table_from_json(events, columns)
    assert (error.value.field, error.value.row) == (field, row)


def test_bare_nan_and_infinity_are_read_outside_strings_only():
    text = rb'[-Infinity, "a NaN \" Infinity", NaN, Infinity]'
    assert parse_json(text) == ["-Infinity", 'a NaN " Infinity', "NaN", "Infinity"]


@pytest.mark.parametrize("good_lines", [1, 60_000])
def test_broken_ndjson_is_named_by_its_line(good_lines):
    table = read_table(b'{"a": 1}\n' * good_lines + b'{"a": oops}\n{"a": 1}\n')
    assert len(table) == good_lines + 1
    assert table.warnings == [f"Left out what is not a whole JSON event, on line {good_lines + 1}."]


def test_events_that_each_have_their_own_key():
    table = table_from_json([{"n": row, f"key{row}": row} for row in range(15_000)])
    assert table.values("key7", [6, 7]) == [None, 7]
    assert table.numbers(["n"]).sum() == sum(range(15_000))


scalars = st.sampled_from([None, True, 0, 7, 2**63, 0.5, "", "7", "Tcp", "2024-01-02"])
keys = st.sampled_from(["a", "A", "b", "a.b"])
values = scalars | st.lists(st.sampled_from([1, "x", {"k": 1}, {"j": 2}]), max_size=2)
events = st.dictionaries(keys, values | st.dictionaries(st.just("b"), values), max_size=1)


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(st.lists(events, min_size=3, max_size=3))
def test_large_ndjson_agrees_with_json_when_fields_and_types_change(kinds):
    batch = [kind | {"padding": "x" * 20_000} for kind in kinds for _ in range(45)]
    expected, table = table_from_json(batch), read_table(as_ndjson(batch))
    for name in expected.names:
        if any(expected.strings(name)) and not any(isinstance(v, dict) for v in expected.values(name)):
            assert table.values(name) == expected.values(name)
            assert table.categories(name)[1] == expected.categories(name)[1]
