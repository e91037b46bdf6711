import csv
import gzip
import io
import json
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.schemas.decisions import DecisionSchema
from tests.support.decisions import column, to_csv

QUERY = {"scores": "risk", "id_field": "id", "budget_total": 10}
CURL = {"Content-Type": "application/x-www-form-urlencoded"}


def to_ndjson(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


BODIES = {
    "csv": to_csv,
    "tsv": lambda events: to_csv(events, "\t"),
    "ndjson": to_ndjson,
    "ndjson with a field named events": lambda events: to_ndjson(e | {"events": [1]} for e in events),
    "ndjson without line breaks": lambda events: to_ndjson(events).replace(b"\n", b""),
    "search reply": lambda events: json.dumps({"hits": {"hits": [{"_source": e} for e in events]}}),
    "hits as events": lambda events: json.dumps({"events": [{"_source": e} for e in events]}),
    "array": json.dumps,
    "object": lambda events: json.dumps({"events": events}, indent=2),
    "object with a byte order mark": lambda events: json.dumps({"events": events}).encode("utf-8-sig"),
    "object in utf-16": lambda events: json.dumps({"events": events}).encode("utf-16"),
    "gzip": lambda events: gzip.compress(to_csv(events)),
}


@pytest.mark.parametrize("headers", [{}, CURL, {"Content-Type": "application/json"}], ids=str)
@pytest.mark.parametrize("name", BODIES)
def test_every_format_gives_the_same_policy(client, decide, events, name, headers):
    reply = client.post("/v1/decisions", params=QUERY, content=BODIES[name](events), headers=headers)
    assert reply.status_code == 200, reply.text
    assert column(reply.json()) == pytest.approx(column(decide()))


@pytest.mark.parametrize("name", ["csv", "tsv"])
def test_a_file_without_its_line_breaks_gets_the_remedy(client, events, name):
    stripped = BODIES[name](events).translate(None, b"\r\n")
    reply = client.post("/v1/decisions", params=QUERY, content=stripped, headers=CURL)
    assert reply.status_code == 400
    assert "--data-binary" in reply.json()["detail"]


def test_a_form_upload_gets_the_remedy(client, events):
    reply = client.post("/v1/decisions", params=QUERY, files={"file": to_csv(events)})
    assert reply.status_code == 415
    assert "--data-binary" in reply.json()["detail"]


def test_a_broken_request_is_not_mistaken_for_ndjson(client):
    reply = client.post("/v1/decisions", content='{"events": [{"a": 1} {"a": 2}], "scores": "a"}')
    assert reply.status_code == 400
    assert "column 22" in reply.json()["detail"]


@pytest.mark.parametrize("params", [{}, QUERY])
@pytest.mark.parametrize(
    "pack", [bytes, lambda data: gzip.compress(data + bytes(9))[:-12]], ids=["plain", "gzip"]
)
def test_a_cut_request_is_an_error(client, events, params, pack):
    cut = b'{"seed": 1, "events": [\n' + to_ndjson(events).replace(b"\n", b",\n")
    assert client.post("/v1/decisions", params=params, content=pack(cut)).status_code == 400


def test_a_line_that_is_left_out_is_named_in_the_reply(client, events):
    reply = client.post("/v1/decisions", params=QUERY, content=to_ndjson(events)[:-9]).json()
    assert len(reply["decisions"]) == 59
    assert "line 60" in reply["warnings"][0]


def test_columns_name_the_fields_of_a_csv_without_a_header(client, decide, events):
    header, _, rows = to_csv(events).decode().partition("\n")
    reply = client.post("/v1/decisions", params=QUERY | {"columns": header.strip()}, content=rows)
    assert column(reply.json()) == pytest.approx(column(decide()))


def test_the_same_events_packed_another_way_get_the_same_draw(client, events):
    data = to_csv(events)
    packed = [
        ("identity", data),
        ("gzip", gzip.compress(data, mtime=1)),
        ("gzip", gzip.compress(data, mtime=2)),
        ("deflate", zlib.compress(data)),
        ("Deflate", zlib.compress(data, wbits=-15)),
    ]
    draws = set()
    for coding, content in packed:
        headers = {"Idempotency-Key": "packed", "Content-Encoding": coding}
        reply = client.post("/v1/decisions", params=QUERY, content=content, headers=headers)
        draws.add(tuple(column(reply.json(), "inspect")))
    assert len(draws) == 1


@pytest.mark.parametrize(("coding", "status"), [("br", 415), ("gzip, zstd", 415), ("deflate", 400)])
def test_an_encoding_that_cannot_be_read_is_named(client, coding, status):
    reply = client.post(
        "/v1/decisions", params=QUERY, content=b"risk\n1\n", headers={"Content-Encoding": coding}
    )
    assert reply.status_code == status
    assert coding.split()[-1] in reply.json()["detail"]


EMPTY = [b"", b"[]", b'{"events": []}', b"id,risk\n", b'{"took": 1, "hits": {"hits": []}}']


@pytest.mark.parametrize("content", EMPTY)
@pytest.mark.parametrize("path", ["/v1/evaluations", "/v1/frontiers"])
def test_a_study_refuses_an_empty_batch(client, path, content):
    reply = client.post(
        path, params={"scores": "risk"} | ({} if "frontier" in path else QUERY), content=content
    )
    assert (reply.status_code, reply.json()["field"]) == (422, "events")


def test_an_empty_batch_is_decided_but_not_learnt_from_or_attacked(client, events):
    assert client.post("/v1/policies/quiet/versions", json=QUERY | {"events": events}).status_code == 201
    for content in EMPTY:
        for path, params in [("decisions", QUERY), ("policies/quiet/decisions", {})]:
            reply = client.post(f"/v1/{path}", params=params, content=content)
            assert (reply.status_code, reply.json().get("decisions")) == (200, []), reply.text
        for path, params in [
            ("policies/quiet/versions", QUERY),
            ("policies/quiet/attacks", {}),
            ("models/quiet/versions", {"label": "risk"}),
        ]:
            reply = client.post(f"/v1/{path}", params=params, content=content)
            assert (reply.status_code, reply.json()["field"]) == (422, "events"), reply.text
    client.delete("/v1/policies/quiet")


def test_the_query_string_takes_lists_maps_and_numbers(client, decide, events):
    options = {"features": ["size", "proto", "flag0"], "feature_costs": {"size": 3}, "attack_value": 2}
    query = QUERY | {
        "features": ["size, proto", "flag0"],
        "feature_costs": '{"size": 3}',
        "attack_value": "2",
    }
    reply = client.post("/v1/decisions", params=query | {"evasion_cost": "auto"}, content=to_csv(events))
    assert column(reply.json()) == pytest.approx(column(decide(**options)))


def test_a_bare_array_of_rows_takes_its_columns_from_the_query(client, decide, events):
    query = QUERY | {"columns": ",".join(events[0])}
    reply = client.post("/v1/decisions", params=query, json=[list(event.values()) for event in events])
    assert column(reply.json()) == pytest.approx(column(decide()))


def test_one_line_of_ndjson_is_one_event(client, events):
    reply = client.post("/v1/decisions", params=QUERY, content=to_ndjson(events[:1]))
    assert column(reply.json(), "id") == ["e0"]


@pytest.mark.parametrize("query", ["seed=1&seed=2", "budget_total=3", "feature_costs={size:3}"])
def test_an_unclear_query_is_refused(client, events, query):
    reply = client.post(f"/v1/decisions?{query}", json=QUERY | {"events": events})
    assert (reply.status_code, reply.json()["field"]) == (422, query.partition("=")[0])


@pytest.mark.parametrize(
    ("options", "field", "row", "words"),
    [
        ({"budget": 3}, "budget", None, "Did you mean `budget_total`"),
        ({"budget_total": None}, "budget_fraction", None, "exactly one"),
        ({"budget_fraction": 0.1}, "budget_fraction", None, "exactly one"),
        ({"budget_total": None, "budget_fraction": 10}, "budget_fraction", None, "0.1 for a tenth"),
        ({"budget_total": "NaN"}, "budget_total", None, "not permitted"),
        ({"scores": None}, "model", None, "Give `model`"),
        ({"model": "demo"}, "scores", None, "one of the two"),
        ({"scores": "rsk"}, "scores", None, "risk"),
        ({"scores": "size"}, "scores", 0, "`score_map`"),
        ({"scores": "proto"}, "proto", 0, "`score_map`"),
        ({"scores": [0.5]}, "scores", None, "1 numbers for 60 events"),
        ({"scores": [0.5] * 59 + [None]}, "scores", 59, "`default_score`"),
        ({"scores": "proto", "score_map": {"tcp": 0.5}}, "score_map", 1, "'udp'"),
        ({"scores": "proto", "score_map": {"tcp": 2}}, "score_map", None, "'tcp'"),
        ({"attack_value": -1}, "attack_value", None, "from 0"),
        ({"inspection_cost": [1] * 59 + ["Infinity"]}, "inspection_cost", 59, "from 1e-15"),
        ({"inspection_cost": 1e-320}, "inspection_cost", None, "from 1e-15"),
        ({"distance": "euclid"}, "distance", None, "mixed, hamming, manhattan"),
        ({"evasion_cost": "high"}, "evasion_cost", None, "`auto`"),
        ({"id_field": "uuid"}, "id_field", None, "no event has"),
        ({"group_by": ["hots"]}, "group_by", None, "no event has"),
        ({"fixed_features": ["hots"]}, "fixed_features", None, "hots"),
        ({"always_inspect": {"hots": 1}}, "always_inspect", None, "no event has"),
        ({"never_inspect": {"agent": {"name": "a"}}}, "never_inspect", None, "path"),
        ({"never_inspect": [{"size": 1}] * 1001}, "never_inspect", None, "a single rule"),
        ({"echo_fields": ["size"] * 101}, "echo_fields", None, "100"),
        ({"events": None}, "events", None, "array of objects"),
        ({"events": [[1, 2]]}, "columns", None, "`columns`"),
    ],
)
def test_an_error_names_the_field_the_row_and_the_remedy(post, options, field, row, words):
    reply = post(**options)
    problem = reply.json()
    assert (reply.status_code, reply.headers["Content-Type"]) == (422, "application/problem+json")
    assert (problem["field"], problem.get("row")) == (field, row)
    assert words in problem["detail"]


def test_csv_and_ndjson_replies_hold_what_json_does(post):
    options = {"seed": 1, "best_response": True, "echo_fields": ["proto"]}
    whole = post(**options).json()
    as_lines, as_csv = (post({"Accept": kind}, **options) for kind in ("application/x-ndjson", "text/csv"))
    rows = list(csv.DictReader(io.StringIO(as_csv.text)))
    assert [json.loads(line) for line in as_lines.text.splitlines()] == whole["decisions"]
    assert [float(row["inspection_probability"]) for row in rows] == column(whole)
    assert [row["event.proto"] for row in rows] == ["tcp", "udp"] * 30
    assert [json.loads(row["best_response.changes"]) for row in rows] == [
        response["changes"] for response in column(whole, "best_response")
    ]
    assert json.loads(as_csv.headers["Spotcheck-Report"])["summary"] == whole["summary"]


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("text/html,*/*;q=0.8", "application/json"),
        ("text/csv; charset=UTF-8", "text/csv"),
        ("application/json;q=0.5, application/jsonl", "application/x-ndjson"),
        ("application/xml", "application/problem+json"),
    ],
)
def test_accept_chooses_the_format(post, accept, media_type):
    assert post({"Accept": accept}).headers["Content-Type"].startswith(media_type)


def test_event_text_stays_text_in_a_csv_reply_and_its_headers(post):
    hostile = [{"id": "=cmd()", "risk": 0.9, "é\r\nX-Evil: 1 alert_id": "a", "x": 1}]
    reply = post({"Accept": "text/csv"}, events=hostile)
    assert reply.text.splitlines()[1].startswith("'=cmd()")
    assert "é\r\nX-Evil" in json.loads(reply.headers["Spotcheck-Report"])["warnings"][0]


def test_a_large_reply_is_whole(decide, events):
    assert column(decide(events=events * 150), "id") == [event["id"] for event in events] * 150


def test_one_long_value_cannot_blow_up_the_best_responses(post):
    events = [{"id": 0, "risk": 0, "note": "x" * 10**6}] + [{"id": 1, "risk": 1, "note": "y"}] * 600
    options = {"events": events, "budget_total": 600, "adaptive_share": 0}
    assert post(**options).status_code == 200
    assert post(**options, best_response=True).status_code == 413


def _refuse(constant):
    raise AssertionError(f"The reply holds {constant}")


NUMBERS = st.sampled_from([0, 1, -1, 0.5, 1e-300, 1e15, 1e308, 2**64, 10**400, float("nan"), float("inf")])
NAMES = st.sampled_from(["a", "b", "a.b", "", "auto", "triage", "zeek", "inspected", "hamming", "manhattan"])
VALUES = st.recursive(
    NUMBERS | NAMES | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    batch=st.lists(st.fixed_dictionaries({"a": VALUES, "b": NUMBERS}), min_size=1, max_size=3),
    options=st.dictionaries(st.sampled_from(list(DecisionSchema().fields)), VALUES, max_size=2),
)
def test_no_input_gives_a_500_or_a_number_that_is_none(client, batch, options):
    scores = [0.9, 0.1, 0.5][: len(batch)]
    body = {"events": batch, "scores": scores, "budget_total": 1, "best_response": True} | options
    reply = client.post("/v1/decisions", content=json.dumps(body))
    assert reply.status_code < 500
    content = json.loads(reply.text, parse_constant=_refuse)
    if reply.status_code == 200:
        assert None not in [*content["summary"].values(), *column(content)]
        assert all(None not in d.get("best_response", {}).values() for d in content["decisions"])
