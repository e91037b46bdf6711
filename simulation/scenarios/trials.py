"""Trials that are dealt beforehand from a fixed set of attacks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Integers, Mask
from simulation.defenders import Dynamic, Static
from simulation.loop import Defender, Producer
from simulation.scenarios import CHOICES, Scenario

KNOWN_BENIGN = 200  # the benign events that a dynamic defender holds


@dataclass(frozen=True)
class FixedTrials:
    """`attacks` is (players, trials, choices)."""

    attacks: Integers

    def offer(self, trial: int) -> Integers:
        return self.attacks[:, trial]

    def advance(self, attacks: Integers, outcomes: Floats) -> Mask:
        return np.zeros(len(attacks), np.bool_)

    def tallies(self) -> dict[str, Integers]:
        return {}


def sample_attacks(deck: Integers, trials: int, each: int, rng: np.random.Generator) -> Integers:
    """(trials, each) from the deck. Nothing comes twice until the deck has run out."""
    needed = trials * each
    if needed <= len(deck):
        return rng.choice(deck, (trials, each), replace=False)
    decks = np.tile(deck, (needed // len(deck) + 1, 1))
    return rng.permuted(decks, axis=1).ravel()[:needed].reshape(trials, each)


@dataclass(frozen=True)
class Gap:
    """A defence with a hole. Each trial hides one of `winners` among four `decoys`, all rows of `features`.

    `is_unfit` marks the trials, of some (trials, choices), that must be dealt again.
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
            dealt = np.hstack(
                [
                    sample_attacks(self.winners, count, 1, rng),
                    sample_attacks(self.decoys, count, CHOICES - 1, rng),
                ]
            )
            if self.is_unfit:
                dealt = dealt[~self.is_unfit(dealt)]
            if len(dealt) >= trials:
                return rng.permuted(dealt[:trials], axis=1)
            spare += trials // 10 + 1

    def scenario(self, *, dynamic: bool) -> Scenario:
        missed = np.zeros(len(self.features), np.bool_)
        missed[self.winners] = True

        def start(players: int, trials: int, rng: np.random.Generator) -> tuple[Producer, Defender]:
            producer = FixedTrials(np.stack([self.draw_trials(trials, rng) for _ in range(players)]))
            if not dynamic:
                return producer, Static(missed)
            # The same for every cohort, or players would differ by more than chance.
            known = np.random.default_rng(0).choice(self.benign, min(KNOWN_BENIGN, len(self.benign)), False)
            return producer, Dynamic(missed, self.features, known, players, trials)

        return Scenario(self.features, start, facts={"gap": len(self.winners), "decoys": len(self.decoys)})
