import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from core.errors import ConflictError, DamagedError
from simulation.people.export import export
from simulation.people.records import Records
from simulation.people.study import Study

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.sqlite"


def study(path, **settings):
    usual = {"seed": 1, "trials": 20, "seconds": 60, "conditions": ["none"], "rate": 0.5, "max_games": 500}
    return Study(Records(path), **usual | settings)


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_the_deadline_is_the_servers(path):
    game, _ = study(path).enrol("Heron", now=100)
    game.attack(1, 0, now=159)
    assert game.view(159)["seconds_left"] == 1
    with pytest.raises(ConflictError, match="over"):
        game.attack(2, 0, now=160)
    assert "attacks" not in game.view(160)


def test_a_late_schedule_lies_to_a_person_in_the_second_half_only(path):
    game, _ = study(path, conditions=["late"]).enrol("Heron", now=0)
    for trial in range(1, 21):
        game.attack(trial, 0, now=trial)
    assert not any(move.obfuscated for move in game.moves[:10])
    assert all(move.shown_success for move in game.moves[10:])


def test_a_full_study_takes_nobody_and_exports_everybody(path, monkeypatch):
    monkeypatch.setattr("simulation.people.records._PAGE", 2)
    full = study(path, max_games=5)
    assert export(full.records, "players", now=0).count(b"\n") == 1
    for number in range(5):
        full.enrol(f"player {number}", now=0)
    with pytest.raises(ConflictError, match="full"):
        full.enrol("one more", now=0)
    assert export(full.records, "players", now=0).count(b"\n") == 6


def test_format_1_opens_whole_and_can_be_played_on(path):
    execute(path, (STORED / "games-1.sql").read_text())
    records = Records(path)
    (_, finished), (_, unfinished) = records.all()
    assert (finished.code_name, finished.answers, finished.points) == ("Heron", {"experience": "no"}, 3)
    assert [move[:3] for move in finished.moves] == [(1, True, False), (0, False, False)]

    with records.changing(unfinished.id, "token") as game:
        game.attack(1, 0, now=1010)
    assert records.get(unfinished.id, "token").moves == [(0, False, True, 1010)]


def test_a_later_format_or_a_damaged_file_is_refused_and_left_alone(path):
    execute(path, "PRAGMA user_version = 2")
    for content, message in ((path.read_bytes(), "later release"), (b"not a database" * 100, "damaged")):
        path.write_bytes(content)
        with pytest.raises(DamagedError, match=message):
            Records(path)
        assert path.read_bytes() == content
