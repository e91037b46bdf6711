"""Made-up inbound mail, so that a new installation has a model to try."""

from typing import Any

import numpy as np

from ingest import table_from_json
from models.model import Model
from models.options import TrainingOptions
from models.registry import ModelRegistry
from models.training.train import train

NAME = "demo"
PHISHING_SHARE = 0.2


def demo_events(count: int = 4000, seed: int = 0) -> list[dict[str, Any]]:
    """Each has an `id`, six features, and a `label` that is "phishing" or "legitimate"."""
    rng = np.random.default_rng(seed)
    phishing = rng.random(count) < PHISHING_SHARE

    def shady() -> Any:
        """Drawn afresh for each feature: phishing often looks normal in some ways, and real mail odd."""
        return rng.random(count) < np.where(phishing, 0.7, 0.06)

    def amount(usual: float, suspect: float, spread: float) -> Any:
        return (np.where(shady(), suspect, usual) * rng.lognormal(0, spread, count)).astype(int)

    def choice(labels: list[str], usual: list[float], suspect: list[float]) -> Any:
        return np.where(shady(), rng.choice(labels, count, p=suspect), rng.choice(labels, count, p=usual))

    columns = {
        "id": np.array([f"mail-{number}" for number in range(1, count + 1)]),
        "domain_age_days": np.minimum(amount(2200, 20, 1.0), 12_000),
        "links": 1 + amount(2, 5, 0.7),
        "url_length": 15 + amount(30, 90, 0.5),
        "has_ip": (rng.random(count) < np.where(shady(), 0.3, 0.005)).astype(int),
        "spf": choice(["pass", "none", "fail"], [0.93, 0.06, 0.01], [0.25, 0.3, 0.45]),
        "attachment": choice(["none", "pdf", "office", "zip"], [0.7, 0.2, 0.09, 0.01], [0.4, 0.1, 0.2, 0.3]),
        "label": np.where(phishing, "phishing", "legitimate"),
    }
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def train_demo() -> Model:
    return train(table_from_json(demo_events()), TrainingOptions(malicious=["phishing"], ignore=["id"]))


def ensure_demo(store: ModelRegistry) -> None:
    """Train the model `demo` unless there is one. Replicas that start together store it once."""
    if store.versions.all(NAME):
        return
    store.save(NAME, train_demo(), idempotency_key="the built-in demo")
