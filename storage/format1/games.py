"""Games in format 1: a SQLite file with the tables `games` and `moves`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import orjson
import sqlalchemy as sa

from core.errors import DamagedError
from storage.records.counters import counters
from storage.records.games import PLAYERS, games

_KEPT = ("player", "id", "token_sha256", "code_name", "condition", "rate", "started", "deadline")
_MOVES = "SELECT choice, passed, obfuscated, time FROM moves WHERE player = ? ORDER BY trial"


def import_games(path: Path, connection: sa.Connection) -> None:
    if not path.exists():
        return
    try:
        with closing(sqlite3.connect(path)) as old:
            old.row_factory = sqlite3.Row
            (found,) = old.execute("PRAGMA user_version").fetchone()
            if found > 1:
                raise DamagedError(f"{path} has format {found}, which this release does not know.")
            if found:
                _copy(old, connection)
    except sqlite3.DatabaseError as error:
        raise DamagedError(
            f"{path} cannot be read ({error}). Restore it from a backup, or move it away to go on without it."
        ) from error


def _copy(old: sqlite3.Connection, connection: sa.Connection) -> None:
    for (last,) in old.execute("SELECT seq FROM sqlite_sequence WHERE name = 'games'"):
        connection.execute(counters.insert().values(name=PLAYERS, value=last))
    for row in old.execute("SELECT * FROM games"):
        moves = old.execute(_MOVES, [row["player"]])
        game = {name: row[name] for name in _KEPT} | {
            "trials": orjson.loads(row["trials"]),
            "draws": orjson.loads(row["luck"]),
            "answers": orjson.loads(row["answers"] or "null"),
            "moves": [[choice, bool(passed), bool(lied), time] for choice, passed, lied, time in moves],
        }
        connection.execute(games.insert(), game)
