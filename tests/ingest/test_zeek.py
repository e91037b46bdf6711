"""Zeek's TSV logs and W3C logs, whole, cut and joined."""

import numpy as np
import pytest

from ingest import read_table
from ingest.multivalue import items_of

both_sizes = pytest.mark.parametrize("copies", [1, 3000], ids=["small", "large"])


def log(fields, types, *rows):
    lines = ["#set_separator ,", "#empty_field (empty)", f"#fields {fields}", f"#types {types}", *rows]
    return "#separator \\x09\n" + "".join(line.replace(" ", "\t") + "\n" for line in lines)


def conn(copies=1):
    return log("host port state", "string port string", *["a 80 SF", "b 53 S0"] * copies)


def read(text):
    return read_table(text.encode())


@both_sizes
def test_values_are_those_of_zeeks_json(copies):
    rows = ['T "x 0.25', "F (empty) -"] * copies
    table = read(log("local service duration", "bool string interval", *rows) + "#close\t2024-01-01\n")
    assert table.strings("service") == ['"x', None] * copies
    assert table.categories("local")[1] == ["false", "true"]
    np.testing.assert_array_equal(table.numbers(["local", "duration"]), [[1, 0.25], [0, np.nan]] * copies)
    assert not table.warnings


def test_sets_and_vectors_are_lists():
    table = read(log("tags ttls", "set[string] vector[interval]", "web 60.000000", "a\\x2cb,crown 1.5,2.0"))
    assert table.values("tags") == [["web"], ["a,b", "crown"]]
    assert table.take([1]).values("ttls") == [[1.5, 2]]
    items = items_of(table, "tags")
    assert items.rows[items.codes == items.labels.index("crown")].tolist() == [1]


def test_escapes_are_undone():
    table = read(log("name n", "string count", "zo\\xc3\\xab 1", r"\\\\dc\\x41 2", "\\x2d 3", "a\\xff 4"))
    assert table.values("name") == ["zoë", r"\\dc\x41", "-", "a\\xff"]
    assert "zoë" in items_of(table, "name").labels


def test_models_see_the_text_as_it_was_logged():
    row = "zo\\xc3\\xab 1.500000,2.000000 7"
    table = read(log("name ttls one", "string vector[interval] set[count]", row))
    assert table.categories("name")[1] == table.strings("name") == ["zo\\xc3\\xab"]
    assert table.categories("ttls")[1] == table.strings("ttls") == ["1.500000,2.000000"]
    assert table.numbers(["one"]).tolist() == [[7]]


@both_sizes
def test_joined_logs_may_have_other_fields(copies):
    table = read(conn(copies) + conn() + log("query host", "set[string] string", "x,y c"))
    assert table.values("host") == ["a", "b"] * (copies + 1) + ["c"]
    assert table.values("port")[-2:] == [53, None]
    assert table.values("query")[-2:] == [None, ["x", "y"]]
    assert not table.warnings


@both_sizes
@pytest.mark.parametrize(
    ("tail", "more"),
    [
        ("c\t4", 0),
        ("c\t443\t", 0),
        ("c\t4" + "\0" * 500, 0),
        ("c\t4\nd\t22\tSF\n", 1),
        ("c\t4" + "\0" * 500 + "d\t22\tSF\n", 1),
        ("c\t443\tS" + conn(), 2),
        ("c\t4\n" + log("host", "string", "d"), 1),
    ],
    ids=range(7),
)
def test_a_cut_line_is_left_out_and_named(tail, more, copies):
    table = read(conn(copies) + tail)
    assert len(table) == 2 * copies + more
    assert "c" not in table.values("host")
    (warning,) = table.warnings
    assert warning.endswith(f": line {2 * copies + 6}.")


def test_a_last_line_with_every_field_is_kept():
    table = read(conn().rstrip())
    assert (len(table), table.warnings) == (2, ["The last value on line 7 may be cut short."])


def test_lines_are_counted_across_logs():
    table = read(conn() + log("x y", "count count", "1 2", "3"))
    assert table.warnings == ["Left out as cut short: line 14."]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_other_line_ends(line_end):
    assert read(conn().replace("\n", line_end)).values("state") == ["SF", "S0"]


def test_a_header_alone_is_an_empty_table():
    table = read(conn(0))
    assert (len(table), table.names, table.values("host")) == (0, ["host", "port", "state"], [])


@both_sizes
def test_an_iis_log_whose_fields_change(copies):
    head = "#Software: Microsoft Internet Information Stores 10.0\r\n#Version: 1.0\r\n#Fields: "
    first = head + "date s-ip cs-uri-query\r\n" + '2026-03-01 10.0.0.1 "a,b\r\n' * copies
    table = read(first + head + "date s-ip sc-status\r\n2026-03-02 10.0.0.2 404\r\n2026-03")
    assert table.values("cs-uri-query") == ['"a,b'] * copies + [None]
    assert table.values("sc-status")[-1] == 404
    assert table.warnings == [f"Left out as cut short: line {copies + 8}."]
