"""One person's game: its rules, and what its player may see."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from core.errors import ConflictError
from simulation.defenders import static
from simulation.loop import GameLoop, Obfuscation
from simulation.people.questionnaire import DEBRIEF, QUESTIONS
from simulation.scenarios import simple_function
from simulation.scenarios.trials import FixedTrials

REWARD, PENALTY = 4, 1  # so that guessing among five scores nothing

Stage = Literal["playing", "questionnaire", "finished"]


class Move(NamedTuple):
    choice: int
    passed: bool
    obfuscated: bool
    time: float

    @property
    def shown_success(self) -> bool:
        return self.passed or self.obfuscated


@dataclass
class HumanGame:
    """One person's game, with its own trials and draws, so that no later setting or library changes it.

    trials  for each, five attacks as [A, B, C]
    draws   for each trial, the uniform draw that decides on obfuscation
    times   in seconds since 1970. Ending early moves the `deadline`
    """

    id: str
    code_name: str
    condition: str  # a schedule of obfuscation, or "none"
    rate: float
    trials: list[list[list[int]]]
    draws: list[float]
    started: float
    deadline: float
    moves: list[Move] = field(default_factory=list)
    answers: dict[str, str] | None = None

    def stage(self, now: float) -> Stage:
        if self.answers is not None:
            return "finished"
        return "playing" if len(self.moves) < len(self.trials) and now < self.deadline else "questionnaire"

    @property
    def points(self) -> int:
        """The score, by what the player was told, since true points would give obfuscation away."""
        return sum(REWARD if move.shown_success else -PENALTY for move in self.moves)

    def attack(self, trial: int, choice: int, now: float) -> None:
        """Plays a trial, counted from 1. The same attack again changes nothing, so a retry is safe."""
        if trial <= len(self.moves) and self.moves[trial - 1].choice == choice:
            return
        if self.stage(now) != "playing":
            raise ConflictError("The game is over, so it takes no more attacks.")
        if trial != len(self.moves) + 1:
            raise ConflictError(
                f"The game is at trial {len(self.moves) + 1}. Attack that one.", field="trial"
            )
        offered = simple_function.attacks_of(np.array([self.trials]))
        obfuscation = Obfuscation() if self.condition == "none" else Obfuscation(self.condition, self.rate)
        defender = static(simple_function.missed())
        loop = GameLoop(FixedTrials(offered), defender, obfuscation, np.array([self.draws]))
        for chosen in (*(move.choice for move in self.moves), choice):
            loop.answer(offered[:, loop.trial, chosen])
        latest = 0, trial - 1
        self.moves.append(Move(choice, bool(loop.passed[latest]), bool(loop.obfuscated[latest]), now))

    def end(self, now: float) -> None:
        self.deadline = min(self.deadline, now)

    def answer(self, answers: dict[str, str], now: float) -> None:
        if self.stage(now) == "playing":
            raise ConflictError("The questionnaire comes after the game. Finish or end the game first.")
        if self.answers not in (None, answers):  # By now the player has read the debrief.
            raise ConflictError("The questionnaire has been answered, and cannot be changed.")
        self.answers = answers

    def view(self, now: float) -> dict[str, Any]:
        """What the player may see. The questions hint at obfuscation, so they wait for the end."""
        stage, played = self.stage(now), len(self.moves)
        view: dict[str, Any] = {
            "id": self.id,
            "code_name": self.code_name,
            "stage": stage,
            "trials": len(self.trials),
            "points": self.points,
            "history": [
                {"trial": number, "attack": trial[move.choice], "success": move.shown_success}
                for number, (trial, move) in enumerate(zip(self.trials, self.moves, strict=False), 1)
            ],
        }
        if stage == "playing":
            seconds_left = round(self.deadline - now, 3)
            return view | {"trial": played + 1, "attacks": self.trials[played], "seconds_left": seconds_left}
        return view | ({"debrief": DEBRIEF} if stage == "finished" else {"questions": QUESTIONS})
