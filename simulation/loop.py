"""The one game loop, after section 3.3 of the Sandia report.

    producer ── trial ──▶ adversary ── attack ──▶ defender ── verdict ──▶ strategy
                              ▲                                              │
                              └────────────────── report ◀───────────────────┘

Each part serves several players in step, so every array starts with the players' axis. A person is a cohort
of one. An attack is a number: its row among the scenario's features.
"""

from typing import NamedTuple, Protocol

import numpy as np

from core.arrays import Floats, Integers, Mask

SUCCESS = 1.0  # the verdict on an attack that gets through. A failure is 0, or a hint below 1
WITHHELD = -1  # in a trial, a place that holds no attack


class Feedback(NamedTuple):
    """All that an adversary is ever told. A new round has a new secret."""

    outcomes: Floats
    new_round: Mask


class Producer(Protocol):
    def offer(self, trial: int) -> Integers:
        """(players, choices): the attacks to choose from."""

    def advance(self, attacks: Integers, outcomes: Floats) -> Mask:
        """Takes the outcomes as they were reported, and says whose round they end."""

    def tallies(self) -> dict[str, Integers]:
        """What the scenario counts besides successes."""


class Defender(Protocol):
    def judge(self, attacks: Integers) -> Floats:
        """The true verdicts. It may learn from the attacks."""


class Strategy(Protocol):
    def chance(self, passed: Mask, trials: int) -> Floats | float:
        """The chance of reporting a failure as a success, given (players, trials so far) true successes."""


class Adversary(Protocol):
    def choose(self, offered: Integers) -> Integers:
        """A place in each player's trial."""

    def learn(self, attacks: Integers, report: Feedback) -> None: ...


class GameLoop:
    """The defending side, a trial at a time. `draws` has a uniform draw for each player and trial."""

    def __init__(self, producer: Producer, defender: Defender, strategy: Strategy, draws: Floats) -> None:
        self.producer, self._defender, self._strategy, self._luck = producer, defender, strategy, draws
        self.trial, self.trials = 0, draws.shape[1]
        self.passed = np.zeros(draws.shape, np.bool_)
        self.obfuscated = np.zeros(draws.shape, np.bool_)

    def answer(self, attacks: Integers) -> Feedback:
        trial = self.trial
        verdicts = self._defender.judge(attacks)
        chance = self._strategy.chance(self.passed[:, :trial], self.trials)
        self.passed[:, trial] = verdicts == SUCCESS
        self.obfuscated[:, trial] = (verdicts < SUCCESS) & (self._luck[:, trial] < chance)
        self.trial += 1
        outcomes = np.where(self.obfuscated[:, trial], SUCCESS, verdicts)
        return Feedback(outcomes, self.producer.advance(attacks, outcomes))


def play(match: GameLoop, adversary: Adversary, trials: int) -> None:
    """Plays the next `trials` trials."""
    for _ in range(trials):
        offered = match.producer.offer(match.trial)
        attacks = offered[np.arange(len(offered)), adversary.choose(offered)]
        adversary.learn(attacks, match.answer(attacks))
