"""The game loop that machines and people both play, after section 3.3 of the Sandia report.

    producer ── trial ──▶ adversary ── attack ──▶ defender ── verdict ──▶ obfuscation
                              ▲                                              │
                              └───────────────── feedback ◀──────────────────┘

Each part serves several players at once, so every array starts with the players' axis. An attack is a number:
its row among the scenario's features.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Integers, Mask

SUCCESS = 1.0  # the verdict on an attack that gets through. A failure is 0, or a hint below 1
WITHHELD = -1  # in a trial, a place that holds no attack
RECENT = 10  # the attacks that an adaptive rate of obfuscation looks back on

Defender = Callable[[Integers], Floats]  # gives the true verdict on each player's attack, and may learn


class Feedback(NamedTuple):
    """What each adversary is told about its attack. A new round has a new secret."""

    outcomes: Floats
    new_round: Mask


class Producer(ABC):
    """The source of the attacks that players choose from. By default a game is one round."""

    @abstractmethod
    def offer(self, trial: int) -> Integers:
        """The attacks on offer, of shape (players, choices)."""

    def advance(self, attacks: Integers, outcomes: Floats) -> Mask:
        """Takes the outcomes as they were reported, and says whose round they end."""
        return np.zeros(len(attacks), np.bool_)

    def tallies(self) -> dict[str, Integers]:
        """What the scenario counts besides successes."""
        return {}


@dataclass(frozen=True)
class Obfuscation:
    """How often a failed attack is reported as a success. Every schedule is centred on `rate`."""

    schedule: str = "fixed"
    rate: float = 0.0

    def chance(self, passed: Mask, trials: int) -> Floats | float:
        """The chance in the next trial, given the true successes, of shape (players, trials so far)."""
        if self.schedule == "adaptive":
            return 2 * self.rate * passed[:, -RECENT:].sum(axis=1) / RECENT
        is_early = 2 * passed.shape[1] < trials
        return self.rate * {"fixed": 1, "early": 2 * is_early, "late": 2 * (not is_early)}[self.schedule]


class GameLoop:
    """Answers attacks a trial at a time. `draws` has a uniform random number for each player and trial."""

    def __init__(self, producer: Producer, judge: Defender, obfuscation: Obfuscation, draws: Floats) -> None:
        self.producer, self._judge, self._obfuscation, self._draws = producer, judge, obfuscation, draws
        self.trial, self.trials = 0, draws.shape[1]
        self.passed = np.zeros(draws.shape, np.bool_)
        self.obfuscated = np.zeros(draws.shape, np.bool_)

    def answer(self, attacks: Integers) -> Feedback:
        trial = self.trial
        verdicts = self._judge(attacks)
        chance = self._obfuscation.chance(self.passed[:, :trial], self.trials)
        self.passed[:, trial] = verdicts == SUCCESS
        self.obfuscated[:, trial] = (verdicts < SUCCESS) & (self._draws[:, trial] < chance)
        self.trial += 1
        outcomes = np.where(self.obfuscated[:, trial], SUCCESS, verdicts)
        return Feedback(outcomes, self.producer.advance(attacks, outcomes))
