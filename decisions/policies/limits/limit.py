"""A standing policy's cap on inspections across calls."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limit:
    count: int
    per_seconds: float
    burst: float = 0.5
