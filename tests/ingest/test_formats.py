"""Every format, and every way to save one, gives the same table."""

import csv
import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import SpotcheckError, UnreadableError, UnsupportedError
from ingest import read_table

EVENTS = [
    {"id": "007", "proto": "tcp", "bytes": 1200, "rate": 0.5, "note": 'café, "open"; 5 €'},
    {"id": "008", "proto": "udp", "bytes": 2500000, "rate": -1234.25, "note": "two\nlines"},
    {"id": "009", "proto": "tcp", "bytes": 64, "rate": None, "note": None},
]


def as_csv(events, spell=lambda number: number, **dialect):
    out = io.StringIO()
    rows = [[spell(v) if isinstance(v, int | float) else v for v in event.values()] for event in events]
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows([events[0], *rows])
    return out.getvalue()


def as_ndjson(events, **style):
    return "".join(json.dumps(event, **style) + "\n" for event in events)


def as_parquet(events):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(events), out, row_group_size=1000)
    return out.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def french(number):
    return german(number).replace(".", "\u202f")


def respelt(events, spell):
    return [{spell(name): value for name, value in event.items()} for event in events]


SAVED = {
    "csv": as_csv,
    "tsv": lambda e: as_csv(e, delimiter="\t"),
    "pipes": lambda e: as_csv(e, delimiter="|"),
    "semicolons": lambda e: as_csv(e, delimiter=";"),
    "decimal commas": lambda e: as_csv(e, lambda n: str(n).replace(".", ","), delimiter=";"),
    "thousands points": lambda e: as_csv(e, german, delimiter=";"),
    "thousands spaces": lambda e: as_csv(e, french, delimiter=";"),
    "quoted decimal commas": lambda e: as_csv(e, german),
    "thousands commas": lambda e: as_csv(e, "{:,}".format),
    "whole numbers as floats": lambda e: as_csv(e, float),
    "exponents": lambda e: as_csv(e, "{:E}".format),
    "typographic minus": lambda e: as_csv(e, lambda n: str(n).replace("-", "−")),
    "padded numbers": lambda e: as_csv(e, " {} ".format),
    "all quoted": lambda e: as_csv(e, quoting=csv.QUOTE_ALL),
    "space before quotes": lambda e: as_csv(e).replace(',"', ', "'),
    "crlf": lambda e: as_csv(e, lineterminator="\r\n"),
    "cr": lambda e: as_csv(e, lineterminator="\r", quoting=csv.QUOTE_NONNUMERIC),
    "no final line break": lambda e: as_csv(e).rstrip(),
    "bom": lambda e: as_csv(e).encode("utf-8-sig"),
    "utf-16": lambda e: as_csv(e, delimiter="\t").encode("utf-16"),
    "windows-1252": lambda e: as_csv(e).encode("cp1252"),
    "title": lambda e: "Alerts of Monday, by sensor\n\n" + as_csv(e),
    "padded title": lambda e: "Alerts,,,,\nExported by:,ops,,,\n,,,,\n" + as_csv(e),
    "title in brackets": lambda e: "[Export]\n" + as_csv(e),
    "group names": lambda e: "Who,,How much,,\n" + as_csv(e),
    "sep line": lambda e: "sep=;\n" + as_csv(e, delimiter=";"),
    "comments": lambda e: "# a, b, c, d\n" + as_csv(e) + "# end\n",
    "code fence": lambda e: f"```csv\n{as_csv(e)}```\n",
    "empty rows": lambda e: as_csv(e).replace("\n009", "\n\n,,,,\n009"),
    "row of dashes": lambda e: as_csv(e).replace("note\n", "note\n,,-,-,\n"),
    "rows of spaces": lambda e: as_csv(e).replace("\n009", "\n  \n009"),
    "trailing separators": lambda e: as_csv(e, lineterminator=",\n", quoting=csv.QUOTE_NONNUMERIC),
    "joined files": lambda e: as_csv(e[:2]) + as_csv(e[2:]),
    "totals": lambda e: as_csv(e) + f"Total,,{sum(event['bytes'] for event in e)},,\n",
    "unnamed index": lambda e: as_csv([{"": row} | event for row, event in enumerate(e)]),
    "header case and padding": lambda e: as_csv(respelt(e, lambda name: f" {name.upper()} ")),
    "column order": lambda e: as_csv([dict(reversed(event.items())) for event in e]),
    "repeated column": lambda e: as_csv([event | {" bytes": event["bytes"]} for event in e]),
    "json": json.dumps,
    "json with bom": lambda e: json.dumps(e, ensure_ascii=False).encode("utf-8-sig"),
    "json in utf-16": lambda e: json.dumps(e, ensure_ascii=False).encode("utf-16"),
    "json in a wrapper": lambda e: json.dumps({"alerts": e}),
    "json with NaN": lambda e: json.dumps(e).replace('"rate": null', '"rate": NaN'),
    "json without nulls": lambda e: json.dumps([{k: v for k, v in x.items() if v is not None} for x in e]),
    "ndjson": as_ndjson,
    "ndjson with crlf and gaps": lambda e: as_ndjson(e).replace("\n", "\r\n\r\n"),
    "ndjson with changing case": lambda e: as_ndjson(e[:-1]) + as_ndjson(respelt(e[-1:], str.upper)),
    "pretty objects": lambda e: as_ndjson(e, indent=2),
    "parquet": as_parquet,
    "gzip": lambda e: gzip.compress(as_csv(e).encode()),
    "joined gzip": lambda e: (
        gzip.compress(as_ndjson(e[:1]).encode()) + gzip.compress(as_ndjson(e[1:]).encode())
    ),
}


def read(content, media_type=None):
    return read_table(content.encode() if isinstance(content, str) else content, media_type)


@pytest.mark.parametrize("copies", [1, 3000], ids=["small", "large"])
@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_same_table(form, copies):
    table = read(SAVED[form](EVENTS * copies))

    assert sorted(map(str.lower, table.names)) == sorted(EVENTS[0])
    assert table.values("id") == ["007", "008", "009"] * copies
    assert table.strings("note") == [event["note"] for event in EVENTS] * copies
    codes, labels = table.categories("proto")
    assert (codes.tolist(), labels) == ([0, 1, 0] * copies, ["tcp", "udp"])
    assert table.categories("bytes")[1] == ["1200", "2500000", "64"]
    np.testing.assert_array_equal(table.numbers(["bytes"]).ravel(), [1200, 2500000, 64] * copies)
    np.testing.assert_array_equal(
        table.numbers(["rate", "bytes"]), [[0.5, 1200], [-1234.25, 2500000], [np.nan, 64]] * copies
    )


@pytest.mark.parametrize(
    "media_type", ["application/json", "text/plain", "application/x-www-form-urlencoded"]
)
def test_the_content_decides_the_format(media_type):
    assert read("a,b\n1,2\n", media_type).values("b") == [2]


def test_broken_json_is_not_read_as_csv():
    with pytest.raises(UnreadableError, match="JSON is not valid at line 1"):
        read("events: [1]", "application/json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04rest", "Excel"),
        (b"\x28\xb5\x2f\xfdrest", "other than gzip"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        ("a,b\n1,2\n".encode("utf-16-le"), "byte-order mark"),
        (gzip.compress(gzip.compress(b"a\n1\n")), "twice"),
    ],
)
def test_other_formats_are_named(data, cause):
    with pytest.raises(UnsupportedError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"a\n1\n")[:12], "gzip data is damaged"),
        (as_parquet(EVENTS)[:-20], "Parquet file is damaged"),
        (b'// alerts\n[{"a": 1}]', "comment"),
        (b'```json\n{"a": 1}\n```', "code fence"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_names_the_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(data)


def read_or_refuse(data):
    """Use every field in every way. Anything but a Spotcheck error is a fault."""
    try:
        table = read(data)
        for name in table.names:
            assert len(table.categories(name)[0]) == len(table.strings(name)) == len(table)
            json.dumps([table.values(name), table.is_timestamp(name)], allow_nan=False)
            if table.is_numeric(name):
                assert table.numbers([name]).shape == (len(table), 1)
    except SpotcheckError:
        pass


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(
    st.sampled_from(list(SAVED)),
    st.integers(0, 2000),
    st.integers(0, 9),
    st.text(',;\t"\n\r{}[]:#1.\0é', max_size=4),
)
def test_damaged_input_is_read_or_refused(form, position, removed, added):
    data = SAVED[form](EVENTS)
    data = data.encode() if isinstance(data, str) else data
    position %= len(data)
    read_or_refuse(data[:position] + added.encode() + data[position + removed :])


def test_no_damage_to_a_parquet_footer_ends_the_process():
    data = as_parquet([{"n": 1, "text": "a"}])
    for position in range(len(data)):
        read_or_refuse(data[:position] + b"\0" + data[position + 1 :])
