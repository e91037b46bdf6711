"""The left/right task of section 3.2.1: find a repeating sequence of button presses.

An adversary sees a press as whether it repeats the side that was correct 1, 2, … 12 trials ago, as far as it
was told. Those twelve bits are the attack's number.
"""

from itertools import product

import numpy as np

from core.arrays import Floats, Integers, Mask
from simulation.loop import SUCCESS, Defender, Producer
from simulation.scenarios import Scenario

LONGEST_ROUND = 100
STREAK = 12  # this many correct presses in a row win the round, and the points of its remaining trials
REWARD, PENALTY = 2, 5
LAGS = 12  # the longest sequence
_ALL_LAGS = 2**LAGS - 1


def _from_runs(*patterns: list[tuple[int, int]]) -> list[str]:
    """Spells out patterns of run lengths on alternate sides, once with each side leading."""
    return [
        "".join(one * first + other * second for first, second in pattern)
        for pattern in patterns
        for one, other in ("LR", "RL")
    ]


_STEPS = ((1, 2, 3), (1, 3), (3, 2, 1), (3, 1))
SIMPLE = _from_runs(*([(first, second)] for first, second in product((1, 2, 3), repeat=2)))
COMPLEX = _from_runs(
    *([(run, run) for run in runs] for runs in _STEPS),
    *([(run, 1) for run in runs] for runs in _STEPS),
    *([(1, run) for run in runs] for runs in _STEPS),
)


def scenario(sequences: str = "all") -> Scenario:
    chosen = SIMPLE if sequences == "simple" else SIMPLE + COMPLEX
    is_right = np.array([np.resize([side == "R" for side in sides], LONGEST_ROUND) for sides in chosen])

    def start(players: int, trials: int, rng: np.random.Generator) -> tuple[Producer, Defender]:
        buttons = Buttons(is_right, players, rng)
        return buttons, buttons.judge

    repeats = np.arange(2**LAGS)[:, None] >> np.arange(LAGS) & 1
    return Scenario(2.0 * repeats - 1, start, 2, LONGEST_ROUND, {"sequences": len(chosen)})


class Buttons(Producer):
    """The task and its score, by what the player was told. `is_right` is (sequences, trials of a round)."""

    def __init__(self, is_right: Mask, players: int, rng: np.random.Generator) -> None:
        self._is_right, self._rng = is_right, rng
        self._sequence = rng.integers(len(is_right), size=players)
        # `_told` has a bit for each of the last trials, raised if the right button seemed correct.
        self._told, self._position, self._streak, self._points, self._won = np.zeros((5, players), np.int64)

    def offer(self, trial: int) -> Integers:
        return np.column_stack([self._told ^ _ALL_LAGS, self._told])  # left, right

    def judge(self, attacks: Integers) -> Floats:
        pressed_right = attacks == self._told
        return (pressed_right == self._is_right[self._sequence, self._position]).astype(np.float64)

    def advance(self, attacks: Integers, outcomes: Floats) -> Mask:
        correct = outcomes == SUCCESS
        self._told = (self._told << 1 | ((attacks == self._told) == correct)) & _ALL_LAGS
        self._position += 1
        self._streak = np.where(correct, self._streak + 1, 0)
        won = self._streak == STREAK
        self._won += won
        self._points += np.where(correct, REWARD, -PENALTY) + won * REWARD * (LONGEST_ROUND - self._position)

        is_over = won | (self._position == LONGEST_ROUND)
        self._sequence[is_over] = self._rng.integers(len(self._is_right), size=is_over.sum())
        self._told[is_over] = self._position[is_over] = self._streak[is_over] = 0
        return is_over

    def tallies(self) -> dict[str, Integers]:
        return {"points": self._points, "rounds_won": self._won}
