"""Trials that are drawn beforehand from a fixed set of attacks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Integers, Mask
from simulation.defenders import Dynamic, static
from simulation.loop import Defender, Producer
from simulation.scenarios import CHOICES, Scenario

KNOWN_BENIGN = 200  # the benign events that a dynamic defender holds


@dataclass(frozen=True)
class FixedTrials(Producer):
    """Offers trials that were drawn beforehand. `attacks` is (players, trials, choices)."""

    attacks: Integers

    def offer(self, trial: int) -> Integers:
        return self.attacks[:, trial]


def sample_attacks(pool: Integers, trials: int, each: int, rng: np.random.Generator) -> Integers:
    """Draws (trials, each) attacks from the pool. None comes twice until the pool has run out."""
    needed = trials * each
    if needed <= len(pool):
        return rng.choice(pool, (trials, each), replace=False)
    copies = np.tile(pool, (needed // len(pool) + 1, 1))
    return rng.permuted(copies, axis=1).ravel()[:needed].reshape(trials, each)


@dataclass(frozen=True)
class Gap:
    """A defence that misses some attacks. Each trial offers one of those `winners` among four `decoys`.

    All are rows of `features`. `is_unfit` marks the trials that must be drawn again.
    """

    features: Floats
    winners: Integers
    decoys: Integers
    benign: Integers
    is_unfit: Callable[[Integers], Mask] | None = None

    def draw_trials(self, trials: int, rng: np.random.Generator) -> Integers:
        spare = 0
        while True:
            count = trials + spare
            winners = sample_attacks(self.winners, count, 1, rng)
            drawn = np.hstack([winners, sample_attacks(self.decoys, count, CHOICES - 1, rng)])
            if self.is_unfit:
                drawn = drawn[~self.is_unfit(drawn)]
            if len(drawn) >= trials:
                return rng.permuted(drawn[:trials], axis=1)
            spare += trials // 10 + 1

    def scenario(self, *, dynamic: bool) -> Scenario:
        missed = np.zeros(len(self.features), np.bool_)
        missed[self.winners] = True

        def start(players: int, trials: int, rng: np.random.Generator) -> tuple[Producer, Defender]:
            producer = FixedTrials(np.stack([self.draw_trials(trials, rng) for _ in range(players)]))
            if not dynamic:
                return producer, static(missed)
            # The same for every cohort, or players would differ by more than chance.
            known = np.random.default_rng(0).choice(self.benign, min(KNOWN_BENIGN, len(self.benign)), False)
            return producer, Dynamic(missed, self.features, known, players, trials).judge

        return Scenario(self.features, start, facts={"gap": len(self.winners), "decoys": len(self.decoys)})
