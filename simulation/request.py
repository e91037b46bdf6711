"""What a caller asks of a simulation."""

from dataclasses import dataclass

from models.options import TrainingOptions
from simulation.options import Experiment


@dataclass(frozen=True, kw_only=True)
class SimulationOptions:
    scenario: str
    defender: str
    experiment: Experiment
    labelling: TrainingOptions
    decoys: str = "all"
    sequences: str = "all"
    topics: int | None = None
    model: str | None = None
    scores: str | None = None
    policy: str | None = None
    threshold: float | None = None
    inspection_rate: float | None = None
