"""Events inside a search reply are read as the events themselves."""

import json

import pytest

from ingest import read_table

EVENTS = [{"user": {"name": "ann"}, "risk": 0.1}, {"user": {"name": "bo"}, "risk": 0.7}]
NAMES = ["user.name", "risk"]
COLUMNS = [{"name": name, "type": "any"} for name in NAMES]


def rows(events):
    return [[event["user"]["name"], event["risk"]] for event in events]


def hits(events):
    return [{"_index": "a", "_id": "x", "_score": 1, "_source": event} for event in events]


def search(found, **more):
    return {"took": 1, "hits": {"total": {"value": len(found), "relation": "eq"}, "hits": found}} | more


def read(*objects, **style):
    return read_table("\n".join(json.dumps(item, **style) for item in objects).encode())


REPLIES = {
    "elasticsearch": lambda e: [search(hits(e))],
    "pages": lambda e: [search(hits(e[:1])), search(hits(e[1:]))],
    "fields": lambda e: [
        search([{"_id": "x", "fields": {"user.name": [name], "risk": [risk]}} for name, risk in rows(e)])
    ],
    "multi-search": lambda e: [{"took": 1, "responses": [search(hits(e))]}],
    "async search": lambda e: [{"is_partial": False, "response": search(hits(e))}],
    "elasticdump": hits,
    "array of hits": lambda e: [hits(e)],
    "bulk": lambda e: [line for event in e for line in ({"index": {"_index": "a"}}, event)],
    "es|ql": lambda e: [{"took": 1, "columns": COLUMNS, "values": rows(e)}],
    "opensearch sql": lambda e: [{"schema": COLUMNS, "datarows": rows(e), "total": len(e), "status": 200}],
    "splunk export": lambda e: [*({"preview": False, "result": x} for x in e), {"lastrow": True}],
    "splunk results": lambda e: [{"preview": False, "init_offset": 0, "messages": [], "results": e}],
    "splunk rows": lambda e: [{"preview": False, "init_offset": 0, "fields": NAMES, "rows": rows(e)}],
    "splunk raw": lambda e: [{"preview": False, "result": {"_raw": json.dumps(x), "_cd": "1"}} for x in e],
    "hec": lambda e: [{"time": 1, "sourcetype": "ids", "event": x} for x in e],
    "graph": lambda e: [{"@odata.context": "x", "value": e}],
    "graph hunting": lambda e: [{"schema": COLUMNS, "results": e}],
    "defender": lambda e: [{"Stats": {}, "Schema": [{"Name": "risk", "Type": "Double"}], "Results": e}],
    "log analytics": lambda e: [
        {
            "tables": [
                {
                    "name": "PrimaryResult",
                    "columns": [{"name": "user", "type": "dynamic"}, {"name": "risk", "type": "real"}],
                    "rows": [[json.dumps(x["user"]), x["risk"]] for x in e],
                }
            ]
        }
    ],
    "cloudtrail files": lambda e: [{"Records": [x | {"eventVersion": "1.08"}]} for x in e],
    "cloudtrail lookup": lambda e: [
        {"Events": [{"EventId": "x", "CloudTrailEvent": json.dumps(x)} for x in e]}
    ],
    "cloudwatch": lambda e: [
        {"events": [{"timestamp": 1, "message": json.dumps(x)} for x in e], "nextForwardToken": "f"}
    ],
    "security hub": lambda e: [{"Findings": e, "NextToken": None}],
    "wazuh": lambda e: [{"data": {"affected_items": e, "total_affected_items": len(e)}, "error": 0}],
    "cloud logging": lambda e: [{"entries": e, "nextPageToken": ""}],
}


@pytest.mark.parametrize(("copies", "indent"), [(1, None), (1, 2), (3000, None)])
@pytest.mark.parametrize("tool", REPLIES)
def test_the_events_are_read(tool, copies, indent):
    table = read(*REPLIES[tool](EVENTS * copies), indent=indent)
    assert set(NAMES) <= set(table.names)
    assert table.values("user.name") == ["ann", "bo"] * copies
    assert table.numbers(["risk"]).ravel().tolist() == [0.1, 0.7] * copies
    assert not table.warnings


@pytest.mark.parametrize("tool", REPLIES)
def test_no_hits_is_an_empty_batch(tool):
    assert len(read(*REPLIES[tool]([]))) == 0


def test_a_field_also_answers_to_its_path_in_the_file():
    table = read(*hits(EVENTS))
    assert (table.values("_source.risk"), table.values("_id")) == ([0.1, 0.7], ["x", "x"])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"hits": {"total": {"value": 9000}, "hits": hits(EVENTS)}}, "2 of the 9,000"),
        ({"hits": {"total": 3, "hits": hits(EVENTS)}}, "2 of the 3"),
        (search(hits(EVENTS), timed_out=True), "ended early"),
        ({"value": EVENTS, "@odata.nextLink": "https://example.com"}, "one page of more"),
        ({"Findings": EVENTS, "NextToken": "t"}, "one page of more"),
    ],
)
def test_one_page_of_more_is_said(reply, words):
    (warning,) = read(reply).warnings
    assert words in warning


def test_joined_pages_that_reach_the_end_need_no_warning():
    table = read({"value": EVENTS, "@odata.nextLink": "x"}, {"@odata.context": "x", "value": EVENTS})
    assert (len(table), table.warnings) == (4, [])


def test_previews_give_way_to_final_results():
    table = read({"preview": True, "result": EVENTS[0]}, *REPLIES["splunk export"](EVENTS))
    assert table.values("risk") == [0.1, 0.7]
    assert "line 1" in table.warnings[0]


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize(
    "event",
    [
        {"id": 1, "value": EVENTS},
        {"id": 1, "result": EVENTS[0]},
        {"id": 1, "preview": False, "result": EVENTS[0]},
        {"id": 1, "results": EVENTS},
        {"id": 1, "results": []},
        {"id": 1, "event": EVENTS[0], "host": "a"},
        {"id": 1, "_id": "x", "fields": {"env": "test"}},
        {"id": 1, "message": json.dumps(EVENTS[0]), "timestamp": 1, "user": "a"},
        {"id": 1, "_raw": "plain text"},
        {"event": {"id": 1}, "host": {"name": "a"}},
        {"event": {"kind": "alert", "severity": 73}},
    ],
    ids=lambda event: " ".join(event),
)
def test_an_ordinary_event_is_not_unwrapped(event, copies):
    table = read(*[event] * copies)
    assert len(table) == copies
    assert {name.partition(".")[0] for name in table.names} == event.keys()
