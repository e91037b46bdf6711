"""A command starts quickly only if it leaves alone the libraries that it does not need."""

import subprocess
import sys

import pytest

from api.cli import COMMANDS
from ingest.tools import PRESETS
from models.options import PRESET_NAMES
from simulation.baselines import BASELINES
from simulation.evaluations.options import BASELINE_NAMES
from tests.support.processes import ROOT, SPOTCHECK, spotcheck_env

FOR_LEARNING = {"sklearn", "skops", "pandas", "scipy.stats"}
NEVER_NEEDED = FOR_LEARNING | {"alembic", "flask", "obstore", "onnxruntime", "psycopg", "redis"}
FOR_SOLVING = {"numba", "pyarrow", "scipy.optimize"}
FOR_ARRAYS = FOR_SOLVING | {"numpy", "scipy"}


def imported_by(*command, data_dir):
    command = [sys.executable, "-v", *command]
    done = subprocess.run(
        command, cwd=ROOT, env=spotcheck_env(data_dir=data_dir), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.split("'")[1] for line in done.stderr.splitlines() if line.startswith("import '")}


def test_help_imports_nothing_heavy(tmp_path):
    imported = imported_by(SPOTCHECK, "--help", data_dir=tmp_path)
    assert {f"api.cli.commands.{name}" for name in COMMANDS} <= imported
    assert not imported & (NEVER_NEEDED | FOR_ARRAYS | {"sqlalchemy", "rich"})


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("models list", FOR_ARRAYS),
        ("models show demo", FOR_ARRAYS),
        ("policies list", FOR_SOLVING),
        ("queues report demo", FOR_SOLVING),
        ("decide examples/eve.json --preset suricata --budget-total 3", {"simulation.warmup"}),
    ],
)
def test_a_command_imports_only_what_it_needs(server, line, unwanted):
    imported = imported_by(SPOTCHECK, *line.split(), data_dir=server.data_dir)
    assert "decisions.stores" in imported
    assert not imported & (NEVER_NEEDED | unwanted)


def test_a_trained_model_scores_without_scikit_learn(server):
    line = "decide examples/mail.csv --model demo --budget-total 3"
    imported = imported_by(SPOTCHECK, *line.split(), data_dir=server.data_dir)
    assert "models.archive" in imported
    assert not imported & {"sklearn", "skops"}


def test_a_server_imports_the_rest_before_it_forks(tmp_path):
    script = "from api.service import Settings, Stores, prepare; prepare(Stores(Settings.from_env()))"
    late = FOR_ARRAYS | FOR_LEARNING | {"models.archive", "decisions.rules", "sqlalchemy.dialects.sqlite"}
    assert late <= imported_by("-c", script, data_dir=tmp_path)


def test_the_names_that_schemas_offer_are_those_that_exist():
    assert (tuple(PRESETS), tuple(BASELINES)) == (PRESET_NAMES, BASELINE_NAMES)
