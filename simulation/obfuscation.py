"""Response strategies: when the defender reports an attack that it caught as a success."""

from dataclasses import dataclass

from core.arrays import Floats, Mask

RECENT = 10  # the attacks that an adaptive rate looks back on


@dataclass(frozen=True)
class Obfuscation:
    """Every schedule is centred on `rate`, so that they can be compared. A rate of 0 never lies."""

    schedule: str = "fixed"
    rate: float = 0.0

    def chance(self, passed: Mask, trials: int) -> Floats | float:
        is_early = 2 * passed.shape[1] < trials
        match self.schedule:
            case "fixed":
                return self.rate
            case "early":
                return 2 * self.rate * is_early
            case "late":
                return 2 * self.rate * (not is_early)
            case "adaptive":
                return 2 * self.rate * passed[:, -RECENT:].sum(axis=1) / RECENT
        raise ValueError(f"unknown schedule {self.schedule!r}")
