import uuid

import numpy as np
import orjson
import pytest

from core.errors import InvalidError
from ingest import table_from_json
from models.features.schema import Schema, infer_schema

MANY = range(60)
UUIDS = [str(uuid.uuid5(uuid.NAMESPACE_DNS, str(row))) for row in MANY]
PROSE = [f"please call number {row} to claim the prize that we hold for you" for row in MANY]


def role(name, values, **options):
    schema, left_out = infer_schema(table_from_json([{name: value} for value in values]), **options)
    return left_out.get(name) or schema.features[0].kind


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("id", ["a", "a", "b"], "id"),
        ("_id", [1, 2, 3], "id"),
        ("uid", ["C6ce9q3x"], "id"),
        ("flow_id", [9285320, 9285320, 4300974], "id"),
        ("alertId", ["x", "y"], "id"),
        ("event_id", [1, 2, 3], "id"),
        ("Unnamed: 0", [0, 1, 2], "id"),
        ("order_id", list(MANY), "id"),
        ("reference", UUIDS, "id"),
        ("ts", [22.3, 30.0], "timestamp"),
        ("time", [1642723347, 1642723352], "timestamp"),
        ("createdAt", [1642723347000, 1642723352000], "timestamp"),
        ("when", ["2024-03-01T10:00:00Z", "2024-03-01T10:00:05Z"], "timestamp"),
        ("note", [None, ""], "empty"),
        ("Flow Duration", [4, 1_642_723_347, 83], "number"),
        ("response_time", [0.2, 0.4, 1.5], "number"),
        ("bytes", [1_642_723_347, 1_642_723_352], "number"),
        ("entropy", np.linspace(0, 8, 60).tolist(), "number"),
        ("size", list(MANY), "number"),
        ("valid", [1, 0, 1], "number"),
        ("Google_Index", [1, -1, 1], "number"),
        ("dst_host_same_src_port_rate", [0, 1, 0.5], "number"),
        ("packets_per_port", [3, 9, 27], "number"),
        ("alert.signature_id", [2001219 + row for row in MANY], "category"),
        ("rule.id", ["5710", "5715", "31101"], "category"),
        ("EventID", [4624, 4625, 4624, 4688], "category"),
        ("user_id", ["ann", "bob", "cy"], "category"),
        ("uid", [0, 1000, 1001], "category"),
        ("id.resp_p", [80, 443, 22], "category"),
        ("Destination Port", [80.0, 443.0, 22.0], "category"),
        ("http.status", [200, 404, 500], "category"),
        ("src_ip", [f"10.0.0.{row}" for row in MANY], "category"),
        ("host", ["web1", "db2", "mail3"], "category"),
        ("message", PROSE[:3], "category"),
        ("message", PROSE, "text"),
    ],
)
def test_a_field_is_judged_by_its_name_and_values(name, values, expected):
    assert role(name, values) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([f"https://example.com/login/{row}" for row in MANY], "text"),
        (PROSE[:3], "text"),
        (PROSE[:3] * 10, "category"),
        ([f"fe80::1cf4:44d2:{row:x}" for row in MANY], "category"),
    ],
)
def test_training_reads_varied_strings_of_several_words_as_text(values, expected):
    assert role("field", values, for_training=True) == expected


def test_what_the_caller_names_is_never_second_guessed():
    assert role("id", UUIDS, features=["ID "]) == "category"
    assert role("ts", [1.5, 2.5], features=["ts"]) == "number"
    assert role("size", [1, 2, 3], categorical=["size"]) == "category"
    assert role("host", ["a", "b"], text=["host"]) == "text"


def test_an_option_that_names_an_absent_field_is_refused():
    with pytest.raises(InvalidError, match=r"`features` names 'sise'.*size"):
        role("size", [1], features=["sise"])


def test_one_stray_word_does_not_turn_a_quantity_into_categories():
    with pytest.raises(InvalidError, match=r"row 60 has '1O5'.*categorical_features"):
        role("size", [*MANY, "1O5"])
    assert role("size", [*MANY, "1O5"], categorical=["size"]) == "category"


def test_a_schema_survives_json_with_its_infinities():
    events = [{"rate": rate, "proto": "TCP", "body": "Win £5"} for rate in (1, 1, "Infinity", None)]
    schema, _ = infer_schema(table_from_json(events), text=["body"])
    rate, proto, body = Schema.from_json(orjson.loads(orjson.dumps(schema.to_json()))).features
    assert rate.ranks.values.tolist() == [1, np.finfo(float).max]
    assert rate.ranks.up_to.tolist() == [2, 3]
    assert proto.categories == ("tcp",)
    assert body.vocabulary == ("5", "win", "£")
