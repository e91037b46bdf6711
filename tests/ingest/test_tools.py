"""What the presets make of a record does not depend on its batch, its format or its placeholders."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest import read_table, table_from_json
from ingest.tools import recognise
from ingest.tools.keys import keys_of
from ingest.tools.values import message_words, steady_messages

PIECES = [
    *("mar  1 10:00:00", "2026-03-01t10:00:00.5", "10:00:00", "[812]", "pid=7", "1700000000.1:9", "0xff"),
    *("from 10.0.0.1", "user é\v", "port 22", "fe80::1", "deadbeef01", "٣", "é", " ", "\n", ":", "x"),
]


@pytest.mark.parametrize("placeholder", ["n/a", "N/A", "-", "none", "?"])
@pytest.mark.parametrize(("preset", "field"), [("wazuh", "rule.level"), ("suricata", "alert.severity")])
def test_a_placeholder_for_a_severity_is_as_unrated_as_null(preset, field, placeholder):
    known = recognise(preset, table_from_json([{field: placeholder}, {field: None}, {field: 3}]))
    listed, defaults = known.scores()
    assert (np.isnan(listed) & np.isnan(defaults)).tolist() == [True, True, False]


@pytest.mark.parametrize("level", ["unknown", 17])
def test_a_level_that_wazuh_does_not_have_is_unrated(level):
    assert np.isnan(recognise("wazuh", table_from_json([{"rule.level": level}])).scores()).all()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10), st.sampled_from(["", " "]))
def test_a_message_is_cleaned_alike_alone_and_in_a_batch(pieces, joint):
    line = joint.join(pieces).strip()
    for clean in steady_messages, message_words:
        assert clean([line]) == clean([line, "x" * 2000])[:1]


@pytest.mark.parametrize("odd", [[], [""], [" ", "a"], [None, "a"], None, "a,b", [1, True], [{"b": 1}]])
def test_a_key_with_lists_is_the_same_alone_and_in_a_large_log(odd):
    kinds = [{"rule": {"level": 5, "id": "1", "groups": groups}} for groups in (["a", "b"], ["A"], odd)]
    alone = [keys_of(recognise("wazuh", table_from_json([event])))[0] for event in kinds]
    table = read_table("\n".join(map(json.dumps, kinds * 3000)).encode())
    assert keys_of(recognise("wazuh", table)) == alone * 3000
    assert table.values("rule.groups", [8997, 8999]) == [["a", "b"], odd]
