import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from core.errors import ConflictError, DamagedError, NotFoundError
from simulation.people.export import export
from simulation.people.records import Records
from simulation.people.study import Study

STORED = Path(__file__).with_name("stored")


def study(stores, **settings):
    usual = {"trials": 20, "seconds": 60, "conditions": ["none"], "rate": 0.5, "max_games": 500}
    return Study(Records(stores.database), lambda: b"secret", **usual | settings)


def execute(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_the_deadline_is_the_servers(stores):
    game, _ = study(stores).enrol("Heron", now=100)
    game.attack(1, 0, now=159)
    assert game.view(159)["seconds_left"] == 1
    with pytest.raises(ConflictError, match="over"):
        game.attack(2, 0, now=160)
    assert "attacks" not in game.view(160)


def test_a_late_schedule_lies_to_a_person_in_the_second_half_only(stores):
    game, _ = study(stores, conditions=["late"]).enrol("Heron", now=0)
    for trial in range(1, 21):
        game.attack(trial, 0, now=trial)
    assert not any(move.obfuscated for move in game.moves[:10])
    assert all(move.shown_success for move in game.moves[10:])


def test_a_full_study_takes_nobody_and_exports_everybody(stores, monkeypatch):
    monkeypatch.setattr("storage.records.games._PAGE", 2)
    full = study(stores, max_games=5)
    assert export(full.records, "players", now=0).count(b"\n") == 1
    for number in range(5):
        full.enrol(f"player {number}", now=0)
    with pytest.raises(ConflictError, match="full"):
        full.enrol("one more", now=0)
    assert export(full.records, "players", now=0).count(b"\n") == 6


def test_format_1_opens_whole_and_can_be_played_on(stores):
    execute(stores.settings.data_dir / "games.sqlite", (STORED / "games-1.sql").read_text())
    records = Records(stores.database)
    (_, finished), (_, unfinished) = records.all()
    assert (finished.code_name, finished.answers, finished.points) == ("Heron", {"experience": "no"}, 3)
    assert [move[:3] for move in finished.moves] == [(1, True, False), (0, False, False)]

    with records.changing(unfinished.id, "token") as game:
        game.attack(1, 0, now=1010)
    assert records.get(unfinished.id, "token").moves == [(0, False, True, 1010)]


def test_a_later_format_or_a_damaged_file_is_refused_and_left_alone(stores):
    execute(path := stores.settings.data_dir / "games.sqlite", "PRAGMA user_version = 2")
    for content, message in ((path.read_bytes(), "format 2"), (b"not a database" * 100, "move it away")):
        path.write_bytes(content)
        with pytest.raises(DamagedError, match=message):
            stores.database.open()
        assert path.read_bytes() == content


def test_players_who_enrol_at_once_fill_the_conditions_evenly_and_no_further(stores):
    small = study(stores, conditions=["none", "fixed"], max_games=6)
    with ThreadPoolExecutor(10) as pool:
        for _ in range(10):
            pool.submit(small.enrol, "any\0name", 0)
    assert sorted(game.condition for _, game in small.records.all()) == ["fixed"] * 3 + ["none"] * 3


def test_a_withdrawn_players_number_is_not_used_again(stores):
    running = study(stores)
    running.records.delete(running.enrol("Heron", 0)[0].id)
    running.enrol("Egret", 0)
    assert [player for player, _ in running.records.all()] == [2]
    with pytest.raises(NotFoundError):
        running.records.get("no\0such", "token")
