"""Whole events come back as they were sent, from every format and through every view."""

import io
import json

import pyarrow as pa
import pyarrow.parquet
import pytest

from core.errors import TooLargeError
from ingest import read_table, table_from_json
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay, with_blanks
from ingest.tools import PRESETS, recognise
from ingest.tools.spelling import AnySpelling

EVENTS = [
    {"id": 0, "alert": {"signature": "Scan", "tags": ["a", "b"]}, "risk": 0.5},
    {"risk": 1, "id": 1, "alert": {"signature": "Worm"}, "user": None},
]


def ndjson(events, joint="\n", **style):
    return joint.join(json.dumps(event, **style) for event in events).encode()


@pytest.mark.parametrize("copies", [1, 5000])
@pytest.mark.parametrize(
    "write",
    [
        ndjson,
        lambda events: ndjson(events, "\r\n\r\n", indent=2),
        lambda events: json.dumps(events).encode(),
        lambda events: ndjson({"_source": event} for event in events),
    ],
)
def test_json_keeps_its_nesting_order_and_nulls(write, copies):
    events = [event | {"id": row} for row, event in enumerate(EVENTS * copies)]
    table, rows = read_table(write(events)), [len(events) - 1, 0, len(events) - 2, 0]
    assert json.dumps(table.events(rows)) == json.dumps([events[row] for row in rows])
    assert table.events([]) == []


def test_events_that_share_a_line_are_told_apart():
    table = read_table(ndjson([{"a": {"b": row}} for row in range(30_000)]) + b' {"a": {"b": -1}}')
    assert table.events([29_999, 30_000]) == [{"a": {"b": 29_999}}, {"a": {"b": -1}}]


def test_parquet_keeps_its_nesting():
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(EVENTS), file)
    assert read_table(file.getvalue()).events([1, 0]) == [
        {"id": 1, "alert": {"signature": "Worm"}, "risk": 1},
        EVENTS[0],
    ]


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("id,a.b,n\n007,x,1.5\n8,,2\n", [{"id": "007", "a.b": "x", "n": 1.5}, {"id": "8", "n": 2}]),
        ("a;n\nx;1,5\ny;\n", [{"a": "x", "n": 1.5}, {"a": "y"}]),
        ('a,n\nx,"1,234"\ny,"2,345"\n', [{"a": "x", "n": "1,234"}, {"a": "y", "n": "2,345"}]),
        ("a,a\nx,y\nz,\n", [{"a": "x", "a.1": "y"}, {"a": "z"}]),
        ("#fields\tp\tq\n#types\tport\tset[count]\n80\t1,2\n22\t-\n", [{"p": 80, "q": [1, 2]}, {"p": 22}]),
    ],
)
def test_a_row_of_text_is_flat_and_has_no_missing_cells(text, events):
    assert read_table(text.encode()).events([0, 1]) == events


def test_views_give_the_events_of_their_table():
    table = with_blanks(AnySpelling(table_from_json(EVENTS).take([1, 0])), ["absent"])
    assert table.take([1]).events([0]) == EVENTS[:1]


def test_an_event_nested_too_deeply_is_refused():
    with pytest.raises(TooLargeError):
        read_table(b'{"a":' * 300 + b"1" + b"}" * 300).events([0])


def test_an_overlay_keeps_the_spellings_and_warnings_of_its_table():
    table = AnySpelling(read_table(b"id_orig_h,n\na,1\nid_orig_h,n\nb,2\n"))
    overlay = Overlay(table, {"Extra": ListColumn([3, 4])})
    assert (overlay.values("id.orig_h"), overlay.values("extra")) == (["a", "b"], [3, 4])
    assert overlay.warnings == table.warnings != []


def test_every_log_has_a_title():
    assert all(log.title_fields for tool in PRESETS.values() for log in tool.logs)
    alert = {"rule": {"level": 5, "description": "Login failed"}}
    assert recognise("wazuh", table_from_json([alert])).facts("title_fields") == ["Login failed"]
