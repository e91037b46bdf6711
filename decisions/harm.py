"""The `attack_value` that a preset sets, since a severity says how much harm an attack does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Floats

# A case's stake is its score times its value. Inspecting a severe case gains at least the static attackers'
# half of its stake. While as much budget is left as such cases take, the last unit spent elsewhere gains less
# than the adaptive half plus one lesser stake, and this factor makes that stake too small to matter.
_PRECEDENCE = 30.0


@dataclass(frozen=True)
class Harm:
    """Values rise with the square of the severity's score. Cases `above` a score have at least `stake`."""

    above: float = 1.0
    stake: float = 0.0

    @classmethod
    def fit(cls, severities: Floats, costs: Floats, budget: float) -> Self:
        """Gives precedence to as many of the highest severities as fit, whole, in half the budget."""
        levels, level = np.unique(severities, return_inverse=True)
        from_the_top = np.bincount(level, costs)[::-1].cumsum()[::-1]
        crowded = levels[from_the_top > budget / 2 * (1 + 1e-9)]
        if not len(crowded):
            return cls()
        above, highest = crowded[-1], levels[-1]
        return cls(float(above), float(max(_PRECEDENCE * above * _value(above), highest * _value(highest))))

    def attack_values(self, severities: Floats) -> Floats:
        least = np.where(severities > self.above, self.stake / np.maximum(severities, 1e-6), 0.0)
        return np.maximum(_value(severities), least)


def _value(severities: Floats) -> Floats:
    return np.maximum((10 * severities) ** 2, 1.0)
