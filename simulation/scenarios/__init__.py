"""Scenarios: the games that adversaries play."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from core.arrays import Floats
from simulation.loop import Defender, Producer

CHOICES = 5


@dataclass(frozen=True)
class Scenario:
    """A set of attacks, and a way to make a producer and a defender for a group of players.

    features       what an adversary sees of each attack
    start          takes the number of players, the number of trials and their randomness
    longest_round  in trials, if the secret changes
    facts          for the reply
    """

    features: Floats
    start: Callable[[int, int, np.random.Generator], tuple[Producer, Defender]]
    choices: int = CHOICES
    longest_round: int | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
