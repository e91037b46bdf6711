import csv
import json

import pytest
from click.testing import CliRunner

from api.cli import main
from tests.support.decisions import to_csv


def rounded(text):
    return json.loads(text, parse_float=lambda digits: round(float(digits), 9))


@pytest.fixture
def spotcheck(server, mail):
    def run(line, status=0):
        env = {"SPOTCHECK_DATA_DIR": str(server.data_dir), "SPOTCHECK_REDIS_URL": "", "COLUMNS": "200"}
        words = [*line.split(), "--model", "demo", "--budget-fraction", "0.1", "--attack-value", "3"]
        result = CliRunner().invoke(main, words, to_csv(mail), env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.mark.parametrize(("command", "resource"), [("evaluate", "evaluations"), ("frontier", "frontiers")])
def test_a_command_answers_as_http_does(spotcheck, ask, command, resource):
    printed, served = spotcheck(f"{command} --label label").stdout, json.dumps(ask(resource, label="label"))
    assert rounded(printed) | {"cached": None} == rounded(served) | {"cached": None}


def test_the_table_states_the_gain_over_top_k(spotcheck, ask):
    text, policies = spotcheck("evaluate --format table").stdout, ask("evaluations")["policies"]
    gain = 100 * (policies["optimal"]["adaptive"] - policies["ranking"]["adaptive"])
    assert f"{gain:+.1f} points if attackers adapt" in text
    assert "had you known" in text


def test_a_frontier_as_a_table_and_as_csv(spotcheck, ask):
    line = "frontier --budget-totals 5,30 --baselines ranking --format"
    kept = ask("frontiers", budget_totals=[5, 30], baselines=["ranking"])["points"][1]["policies"]["ranking"]
    rows = list(csv.DictReader(spotcheck(f"{line} csv").stdout.splitlines()))
    assert [float(row["budget_total"]) for row in rows] == [5, 30]
    assert float(rows[1]["ranking.adaptive"]) == pytest.approx(kept["adaptive"])
    assert f"{kept['mixed']:.1%}" in spotcheck(f"{line} table").stdout


def test_an_error_names_the_flag(spotcheck):
    assert "Give --label too" in spotcheck("evaluate --malicious phishing", status=1).stderr
