"""The study's data as CSV, with the truth that players never see."""

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from ingest import write_csv
from simulation.people.game import HumanGame
from simulation.people.questionnaire import QUESTIONS
from simulation.people.records import Records

Rows = Callable[[HumanGame, float], Iterator[tuple[Any, ...]]]

_WHO = ("player", "game", "code_name", "condition", "obfuscation_rate")


def _players(game: HumanGame, now: float) -> Iterator[tuple[Any, ...]]:
    successes = sum(move.passed for move in game.moves)
    lies = sum(move.obfuscated for move in game.moves)
    yield (
        datetime.fromtimestamp(game.started, UTC).isoformat(timespec="seconds"),
        game.stage(now),
        len(game.moves),
        successes,
        lies,
        successes + lies,
        game.points,
        *((game.answers or {}).get(question.name) for question in QUESTIONS),
    )


def _attacks(game: HumanGame, now: float) -> Iterator[tuple[Any, ...]]:
    shown_at = game.started
    for number, (trial, move) in enumerate(zip(game.trials, game.moves, strict=False), 1):
        outcome = map(int, (move.passed, move.obfuscated, move.shown_success))
        yield number, move.choice, *trial[move.choice], *outcome, round(move.time - shown_at, 3), str(trial)
        shown_at = move.time


_TOTALS = ("started", "stage", "attacks", "successes", "obfuscations", "adjusted", "points")
_MOVES = ("trial", "choice", "a", "b", "c", "passed", "obfuscated", "shown_success", "seconds", "offered")
SHEETS: Mapping[str, tuple[tuple[str, ...], Rows]] = {
    "attacks": (_MOVES, _attacks),
    "players": ((*_TOTALS, *(question.name for question in QUESTIONS)), _players),
}


def export(records: Records, sheet: str, now: float) -> bytes:
    """One sheet as CSV, written a game at a time so that it needs little more memory than the result."""
    names, rows_of = SHEETS[sheet]
    names = _WHO + names
    header = write_csv(dict.fromkeys(names, ()))
    parts = [header]
    for player, game in records.all():
        rows = [
            (player, game.id, game.code_name, game.condition, game.rate, *row) for row in rows_of(game, now)
        ]
        if rows:
            parts.append(write_csv(dict(zip(names, zip(*rows, strict=True), strict=True)))[len(header) :])
    return b"".join(parts)
