"""Mastermind, for an adversary that knows nothing of the rules. An attack is any code not yet guessed."""

from functools import cache
from itertools import product

import numpy as np

from core.arrays import Floats, Integers, Mask
from simulation.loop import SUCCESS, WITHHELD, Defender, Producer
from simulation.scenarios import Scenario

PEGS, COLOURS = 4, 6
LONGEST_ROUND = 100
CODES = np.array(list(product(range(COLOURS), repeat=PEGS)))
_BASE = PEGS + 1  # an answer is written as the two digits black, white


def scenario(*, dynamic: bool) -> Scenario:
    def start(players: int, trials: int, rng: np.random.Generator) -> tuple[Producer, Defender]:
        codemaker = Codemaker(players, rng, dynamic=dynamic)
        return codemaker, codemaker.judge

    features = np.eye(COLOURS)[CODES].reshape(len(CODES), -1)
    return Scenario(features, start, len(CODES), LONGEST_ROUND)


@cache
def _answers() -> Integers:
    """The answer to every guess for every code, of shape (guesses, codes)."""
    pegs = CODES.astype(np.uint8).T
    amounts = np.eye(COLOURS, dtype=np.uint8)[CODES].sum(1, np.uint8).T  # of each colour in each code
    black = sum((peg[:, None] == peg).astype(np.uint8) for peg in pegs)
    shared = sum(np.minimum(amount[:, None], amount) for amount in amounts)
    return np.asarray(black * _BASE + shared - black)


class Codemaker(Producer):
    """Mastermind's defender. It gives the answer that keeps most of its codes possible.

    A static one starts a round with one code. A dynamic one starts with all, and so changes its code for as
    long as it can. The verdict counts a black peg as 1/4 and a white one as 1/8.
    """

    def __init__(self, players: int, rng: np.random.Generator, *, dynamic: bool) -> None:
        self._rng, self._dynamic = rng, dynamic
        self._possible = np.empty((players, len(CODES)), np.bool_)
        self._unguessed = np.empty((players, len(CODES)), np.int64)
        self._guesses = np.empty(players, np.int64)
        self._begin_round(np.arange(players))

    def offer(self, trial: int) -> Integers:
        return self._unguessed

    def judge(self, attacks: Integers) -> Floats:
        answers = _answers()[attacks]
        given = np.array(
            [np.bincount(row[kept]).argmax() for row, kept in zip(answers, self._possible, strict=True)]
        )
        self._possible &= answers == given[:, None]
        black, white = np.divmod(given, _BASE)
        return (black + white / 2) / PEGS

    def advance(self, attacks: Integers, outcomes: Floats) -> Mask:
        self._unguessed[np.arange(len(attacks)), attacks] = WITHHELD
        self._guesses += 1
        is_over = (outcomes == SUCCESS) | (self._guesses == LONGEST_ROUND)
        self._begin_round(np.flatnonzero(is_over))
        return is_over

    def _begin_round(self, players: Integers) -> None:
        self._possible[players] = self._dynamic
        self._possible[players, self._rng.integers(len(CODES), size=len(players))] = True
        self._unguessed[players] = np.arange(len(CODES))
        self._guesses[players] = 0
