"""What identifies a record, and whom it concerns."""

import json
from typing import NamedTuple

import numpy as np
import pytest

from ingest import read_table, table_from_json
from ingest.tools import recognise
from ingest.tools.keys import steady_fields
from ingest.tools.repeats import fingerprints, ids_of
from tests.support.alerts import eve, wazuh


class Identity(NamedTuple):
    id: str
    content: int


def identify(*events, id_field=None, secret=bytes(32)):
    table = read_table("\n".join(map(json.dumps, events)).encode(), lenient=True)
    ids = ids_of(table, recognised := recognise("auto", table), id_field)
    hashes = fingerprints(table, recognised, ids, secret).tolist()
    assert list(map(bool, ids)) == list(map(bool, hashes))
    return [Identity(own, hash) if own else None for own, hash in zip(ids, hashes, strict=True)]


def test_an_identity_depends_on_the_record_alone():
    event = eve(0, files=[{"name": "a", "hash": None}], size=2)
    shipped = {"@timestamp": "now", "log": {"offset": 7}, "source_type": "file"} | dict(
        reversed(event.items())
    )
    crowd = [eve(n, files=[{"name": "b", "hash": "c"}], size=0.5) for n in range(1, 3000)]
    assert identify(event)[0] == identify(wazuh(0), shipped)[1] == identify(*crowd, event)[-1]
    assert identify(event)[0].id == event["timestamp"]


@pytest.mark.parametrize("change", [{"rule": 2}, {"severity": 1}, {"src_port": 1}, {"EventRecordID": 5}])
def test_any_change_to_the_content_shows(change):
    first, second = identify(eve(0), eve(0, **change))
    assert first.id == second.id
    assert first.content != second.content


def test_values_that_change_places_show_and_so_does_the_secret():
    records = {"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 12}, {"a1": 2}
    assert len(set(identify(*(eve(0, **more) for more in records)))) == len(records)
    assert identify(eve(0)) != identify(eve(0), secret=b"s" * 32)


def test_a_fingerprint_is_what_queues_have_stored():
    assert identify({"ref": "a1", "size": 2}, id_field="ref") == [("a1", -8065617270435863844)]


def test_a_placeholder_or_a_rough_time_is_no_id():
    events = [{"ref": ref} for ref in (" a1 ", "-", "", None, "N/A")]
    assert [each and each.id for each in identify(*events, id_field="ref")] == ["a1", *[None] * 4]
    assert identify(eve(0, timestamp="2026-03-01T10:00:00Z"), {"id": 1}) == [None, None]
    assert identify(wazuh(3))[0].id == "1772359200.3"


def test_entities_leave_out_ports_placeholders_and_what_all_share():
    logon = {"win": {"eventdata": {"ipAddress": "::1", "targetUserName": "SYSTEM", "subjectUserName": "Ann"}}}
    finding = {
        "class_uid": 2004,
        "evidences": [{"src_endpoint": {"ip": "[fd00::9]:22"}}, {"user": {"name": "-"}}],
    }
    events = [
        eve(0, src_ip="0.0.0.0"),
        wazuh(0, data=logon | {"srcip": "192.0.2.1:443"}),
        finding,
        {"user": "x"},
    ]
    recognised = recognise("auto", table_from_json(events))
    assert recognised.entities([3, 2, 1, 0]) == [[], ["fd00::9"], ["192.0.2.1", "Ann"], ["10.0.0.5"]]
    assert recognised.entities([3], ["user"]) == [["x"]]


def test_steady_fields_reach_beyond_the_key():
    table = table_from_json([eve(0, http={"url": "/a", "length": 7}), {"door": "B", "pid": 4}])
    fields = {
        each.name: each.labels for each in steady_fields(table, recognise("auto", table), np.ones(2, bool))
    }
    assert (fields["http_url"], fields["http_length"], fields["door"]) == (["/a"], ["7"], ["b"])
    assert not fields.keys() & {"timestamp", "flow_id", "src_port", "pid"}
