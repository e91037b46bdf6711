"""Games in one SQLite file. It holds plain numbers, text and JSON, and no player's address or token."""

import errno
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

import orjson

from core.errors import DamagedError, NotFoundError, UnavailableError
from simulation.people.game import HumanGame, Move

FORMAT = 1
_WAIT_SECONDS = 10
_PAGE = 200  # games read at a time, so that an export keeps no player waiting
_TABLES = (
    """CREATE TABLE games (
        player INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        token_sha256 TEXT NOT NULL,
        code_name TEXT NOT NULL,
        condition TEXT NOT NULL,
        rate REAL NOT NULL,
        started REAL NOT NULL,
        deadline REAL NOT NULL,
        answers TEXT,
        trials TEXT NOT NULL,
        luck TEXT NOT NULL
    )""",
    "CREATE INDEX games_by_condition ON games (condition)",
    """CREATE TABLE moves (
        player INTEGER NOT NULL REFERENCES games ON DELETE CASCADE,
        trial INTEGER NOT NULL,
        choice INTEGER NOT NULL,
        passed INTEGER NOT NULL,
        obfuscated INTEGER NOT NULL,
        time REAL NOT NULL,
        PRIMARY KEY (player, trial)
    ) WITHOUT ROWID""",
)


class Records:
    """Each call opens its own connection, so threads, workers and replicas can share the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch(mode=0o600)
        with self._transaction(write=True) as database:
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise DamagedError(f"{path} has format {found}, from a later release. Upgrade Spotcheck.")
            if found == 0:
                for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                    database.execute(statement)

    def add(self, make: Callable[[Mapping[str, int]], HumanGame], token: str) -> HumanGame:
        """`make` gets the number of games in each condition, which cannot change until it returns."""
        with self._transaction(write=True) as database:
            game = make(dict(database.execute("SELECT condition, count(*) FROM games GROUP BY condition")))
            database.execute(
                """INSERT INTO games
                (id, token_sha256, code_name, condition, rate, started, deadline, trials, luck)
                VALUES (:id, :token, :code_name, :condition, :rate, :started, :deadline, :trials, :luck)""",
                vars(game)
                | {"token": _digest(token), "trials": _json(game.trials), "luck": _json(game.draws)},
            )
        return game

    def get(self, game_id: str, token: str) -> HumanGame:
        with self._transaction() as database:
            return _read(database, _find(database, game_id, token))

    @contextmanager
    def changing(self, game_id: str, token: str) -> Iterator[HumanGame]:
        """Keeps the game's new moves, deadline and answers, unless the block raises."""
        with self._transaction(write=True) as database:
            row = _find(database, game_id, token)
            game = _read(database, row)
            stored = len(game.moves)
            yield game
            database.executemany(
                "INSERT INTO moves VALUES (?, ?, ?, ?, ?, ?)",
                [(row["player"], trial, *move) for trial, move in enumerate(game.moves[stored:], stored + 1)],
            )
            database.execute(
                "UPDATE games SET deadline = ?, answers = ? WHERE player = ?",
                (game.deadline, None if game.answers is None else _json(game.answers), row["player"]),
            )

    def delete(self, game_id: str) -> None:
        with self._transaction(write=True) as database:
            if not database.execute("DELETE FROM games WHERE id = ?", (game_id,)).rowcount:
                raise NotFoundError("There is no such game. The export's column `game` lists them.")

    def all(self) -> Iterator[tuple[int, HumanGame]]:
        """Each game with its player's number, oldest first."""
        last = 0
        while True:
            with self._transaction() as database:
                query = "SELECT * FROM games WHERE player > ? ORDER BY player LIMIT ?"
                rows = database.execute(query, (last, _PAGE)).fetchall()
                games = [(row["player"], _read(database, row)) for row in rows]
            if not games:
                return
            yield from games
            last = games[-1][0]

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """With SQLite's default journal, since a write-ahead log cannot be shared between machines."""
        try:
            with closing(sqlite3.connect(self._path, _WAIT_SECONDS, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                database.execute("PRAGMA foreign_keys = ON")
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield database
                database.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.DatabaseError) -> Exception:
        match error.sqlite_errorcode & 0xFF:  # The low byte is the kind of error.
            case sqlite3.SQLITE_FULL:
                return OSError(errno.ENOSPC, str(error))
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
                return DamagedError(f"{self._path.name} is damaged ({error}). Restore it from a backup.")
        return UnavailableError(f"The games cannot be reached just now ({error}). Try again.")


def _find(database: sqlite3.Connection, game_id: str, token: str) -> sqlite3.Row:
    query = "SELECT * FROM games WHERE id = ? AND token_sha256 = ?"
    if row := database.execute(query, (game_id, _digest(token))).fetchone():
        return row
    raise NotFoundError("No game has this id and token. Send the game's own token in X-Game-Token.")


def _read(database: sqlite3.Connection, row: sqlite3.Row) -> HumanGame:
    query = "SELECT choice, passed, obfuscated, time FROM moves WHERE player = ? ORDER BY trial"
    moves = database.execute(query, (row["player"],))
    return HumanGame(
        **{name: row[name] for name in ("id", "code_name", "condition", "rate", "started", "deadline")},
        **{name: orjson.loads(row[name] or "null") for name in ("trials", "answers")},
        draws=orjson.loads(row["luck"]),
        moves=[
            Move(choice, bool(passed), bool(obfuscated), time) for choice, passed, obfuscated, time in moves
        ],
    )


def _digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
