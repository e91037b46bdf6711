"""The data sets that the studies of standing policies share, and a way to fit one on a split."""

import csv
import gzip
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from api.option_texts import load_options
from api.schemas.policies import PolicySchema
from benchmarks import harness
from decisions.policies.fit import fit_with_model
from decisions.policies.loaded import LoadedPolicy
from ingest import Table, table_from_json
from models.model import Model
from models.options import TrainingOptions
from models.training.train import train

SETTINGS: dict[str, dict[str, float]] = {
    "0.1": {"budget_fraction": 0.1},
    "0.3": {"budget_fraction": 0.3},
    "0.3, agile": {"budget_fraction": 0.3, "attack_value": 10, "adaptive_share": 1},
}
_FILES = {
    "Spambase, binarised": ("spambase.csv", "spam", lambda label: label == "1"),
    "Spambase": ("spambase.csv", "spam", lambda label: label == "1"),
    "Phishing": ("phishing.csv", "Result", lambda label: label == "-1"),
    "NSL-KDD": ("nsl-kdd-test.csv.gz", "label", lambda label: label != "normal"),
}
DATA_SETS = tuple(_FILES)
_MOST_EVENTS = 12_000


@dataclass(frozen=True)
class Split:
    """A third of the events trains the model, a third is the reference batch, and a third is fresh."""

    model: Model
    reference: Table
    fresh: Table
    is_attack: np.ndarray  # of the fresh events

    def fit(self, **given: Any) -> LoadedPolicy:
        options = load_options(PolicySchema(), {"model": "study"} | given)
        return LoadedPolicy.of(fit_with_model(self.reference, options, self.model, None), self.model)


def split(name: str, seed: int, *, repeats_apart: bool = True) -> Split:
    """With `repeats_apart`, equal events stay in one third, so that no fresh event has been seen."""
    table, is_attack, kinds = _load(name)
    rng = np.random.default_rng(seed)
    thirds = rng.permutation(kinds.max() + 1)[kinds] % 3 if repeats_apart else rng.permutation(len(kinds)) % 3
    training, reference, fresh = (np.flatnonzero(thirds == third) for third in range(3))
    model = train(table.take(training), TrainingOptions(malicious=[True]))
    return Split(model, table.take(reference), table.take(fresh), is_attack[fresh])


def is_covered(rate: float, card: dict[str, Any]) -> bool:
    """Whether a sample's rate is in the policy's interval, widened by √2 for a sample as small as its own."""
    expected = card["expected_rate"]
    low, high = (expected + 2**0.5 * (end - expected) for end in card["expected_range"])
    return bool(low - 1e-9 <= rate <= high + 1e-9)


@cache
def _load(name: str) -> tuple[Table, np.ndarray, np.ndarray]:
    file, label, is_malicious = _FILES[name]
    data = (harness.data_folder() / file).read_bytes()
    header, *rows = csv.reader(
        (gzip.decompress(data) if file.endswith(".gz") else data).decode().splitlines()
    )
    cells, place = np.array(rows[:_MOST_EVENTS]), header.index(label)
    is_attack, cells = np.array([*map(is_malicious, cells[:, place])]), np.delete(cells, place, axis=1)
    columns = [_typed(column) for column in cells.T]
    if name.endswith("binarised"):  # Is the word there? The three run lengths are cut at their medians.
        columns = [(column > (np.median(column) if column.min() else 0)) * 1 for column in columns]
    events = [list(event) for event in zip(*(column.tolist() for column in columns), strict=True)]
    numbers: dict[tuple[Any, ...], int] = {}
    kinds = np.array([numbers.setdefault(tuple(event), len(numbers)) for event in events])
    labelled = [[*event, attack] for event, attack in zip(events, is_attack.tolist(), strict=True)]
    return table_from_json(labelled, [*header[:place], *header[place + 1 :], "label"]), is_attack, kinds


def _typed(column: np.ndarray) -> np.ndarray:
    try:
        return column.astype(float)
    except ValueError:
        return column
