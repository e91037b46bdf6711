"""What a caller can say about a simulation. Light to import, so that schemas and help texts can use it."""

from dataclasses import dataclass

from core.settings import MAX_TRIALS as MAX_TRIALS
from core.settings import REPORT_RATE as REPORT_RATE
from core.settings import SCHEDULES as SCHEDULES

ADVERSARIES = ("random", "logistic", "tree", "neighbours", "svm")
DECOYS = ("all", "malicious")
DEFENDERS = ("static", "dynamic", "threshold", "policy")
SCENARIOS = {  # and the defenders that each takes, the usual one first
    "simple-function": ("static", "dynamic"),
    "recipe": ("static", "dynamic"),
    "traffic": ("threshold", "policy"),
    "mastermind": ("static", "dynamic"),
    "sequence": ("static",),
}

MAX_ADVERSARIES = 10_000


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Who attacks, for how long, and how the defender lies. The defaults are those of the report."""

    adversary: str = "logistic"
    adversaries: int = 300
    trials: int = 100
    obfuscation: str = "fixed"
    obfuscation_rate: float = 0.0
    seed: int = 0
