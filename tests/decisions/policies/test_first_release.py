"""Policies that the first release fitted with a preset, and what that release decided with them."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from decisions.policies.archive import unpack_policy
from decisions.policies.loaded import LoadedPolicy
from ingest import table_from_json


@pytest.mark.parametrize("preset", ["suricata", "wazuh", "zeek", "triage"])
def test_scores_cases_and_probabilities_stay_the_same(preset):
    folder = Path(__file__).parent / "first_release" / preset
    expected = json.loads((folder / "expected.json").read_text())
    standing = LoadedPolicy.of(unpack_policy(lambda name: (folder / name).read_bytes()), None)
    batch, inspection = standing.apply(table_from_json(expected["events"]))
    rows = np.arange(len(batch.table))
    assert batch.scores.tolist() == expected["scores"]
    assert batch.of_events(batch.leads, rows, otherwise=rows).tolist() == expected["groups"]
    assert batch.of_events(inspection, rows, otherwise=0.0) == approx(expected["inspection"])
    assert [key.hex() for key in batch.case_hashes(bytes(32))] == expected[
        "keys"
    ]  # A limit's counts hold them.
