"""What a caller can say about a simulation. Light to import, so that schemas and help texts can use it."""

from dataclasses import dataclass

ADVERSARIES = ("random", "logistic", "tree", "neighbours", "svm")
SCHEDULES = ("fixed", "early", "late", "adaptive")
CONDITIONS = ("none", *SCHEDULES)  # of a study with people
DECOYS = ("all", "malicious")
DEFENDERS = ("static", "dynamic", "threshold", "policy")
SCENARIOS = {  # and the defenders that each takes, the usual one first
    "simple-function": ("static", "dynamic"),
    "recipe": ("static", "dynamic"),
    "traffic": ("threshold", "policy"),
    "mastermind": ("static", "dynamic"),
    "sequence": ("static",),
}

REPORT_RATE = 0.05  # how often the report's defender lied
MAX_ADVERSARIES = 10_000
MAX_TRIALS = 1200  # twelve full rounds of the sequence task


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """Who attacks, for how long, and how the defender lies. The defaults are those of the report."""

    adversary: str = "logistic"
    adversaries: int = 300
    trials: int = 100
    obfuscation: str = "fixed"
    obfuscation_rate: float = 0.0
    seed: int = 0
