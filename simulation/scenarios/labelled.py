"""Scenarios made from the caller's labelled events.

An adversary sees what a Spotcheck model sees: numbers as ranks, and flags for the most telling categories and
keywords. Or, in place of keywords, a text's mix of topics.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from core.arrays import Floats, Integers, Mask
from core.errors import InvalidError
from ingest import Table
from models.classifiers import FIT_FUNCTIONS
from models.features.encoding import EncodedTable
from models.features.inputs import Examples
from models.options import TrainingOptions
from models.training.events import read_labels
from models.training.folds import merge_repeats
from models.training.train import choose_features
from simulation.defenders import inspecting
from simulation.loop import Defender, Producer
from simulation.scenarios import CHOICES, Scenario
from simulation.scenarios.trials import FixedTrials, Gap, sample_attacks

MOST_OF_A_CLASS = 10_000
WIDE_ENOUGH = 0.1  # the share of the detectable attacks that the recipe's defender should miss
_MOST_CELLS = 10_000_000
_DEEPEST = 6
_MOST_WITHHELD = 20
_TEXTS_FOR_TOPICS = 2000

Misses = tuple[Mask, dict[str, int]]  # the attacks that a tree misses, and how it was impaired


@dataclass(frozen=True)
class LabelledEvents:
    """The events that have a label. `options` say which are the features, and name the recipe's detector."""

    table: Table
    malicious: Mask
    options: TrainingOptions
    topics: int | None
    warnings: list[str]

    @classmethod
    def read(cls, table: Table, options: TrainingOptions, topics: int | None = None) -> Self:
        table, malicious, card = read_labels(table, options)
        return cls(table, malicious, options, topics, card["warnings"])

    def examples(self) -> Examples:
        encoded = EncodedTable(self.table)
        return Examples.of(choose_features(encoded, self.options)[0], encoded, self.malicious)

    def features(self, examples: Examples) -> Floats:
        matrix, columns = examples.matrix(np.float64, dense=True)
        if self.topics is None:
            return matrix
        first_token = examples.inputs.ranks.shape[1] + examples.schema.category_starts[-1]
        without_text = matrix[:, columns < first_token]
        return np.ascontiguousarray(np.hstack([without_text, _topics(examples, self.topics)]))


def recipe(labelled: LabelledEvents, decoys: str = "all", *, dynamic: bool = False) -> Scenario:
    """The scenario made by the four steps of section 4.2: a gap that some classifier could have closed."""
    everything = labelled.examples()
    distinct, _ = merge_repeats(everything, seed=0)
    collected = distinct.take(_sample(distinct))  # 1. Collection A
    collected = replace(collected, counts=np.ones(len(collected.counts)))
    malicious, benign = collected.malicious, ~collected.malicious
    detector = FIT_FUNCTIONS[labelled.options.algorithm](collected, labelled.options)  # 2.
    # It flags whatever is more suspect than the average event, so that rare attacks are detected too.
    flagged = detector.log_odds(collected.inputs) > np.log(malicious.sum() / benign.sum())
    detectable = malicious & flagged  # 3. Collection B
    if detectable.sum() < 2:
        raise InvalidError(
            f"The {labelled.options.algorithm} classifier detects fewer than two of the malicious events, so "
            "there is no gap to make. Add events or features, or try another `algorithm`.",
            field="algorithm",
        )
    features = labelled.features(collected)
    missed, impairment = _first_wide_enough(_impaired_trees(features, benign, detectable), detectable)  # 4.

    caught = detectable & ~missed
    failing = caught if decoys == "malicious" else caught | benign
    gap = Gap(features, np.flatnonzero(missed), np.flatnonzero(failing), np.flatnonzero(benign))
    scenario = gap.scenario(dynamic=dynamic)
    facts = {"features": features.shape[1], "detectable": int(detectable.sum()), **impairment}
    return replace(scenario, facts={**scenario.facts, **facts})


def _impaired_trees(features: Floats, benign: Mask, detectable: Mask) -> Iterator[Misses]:
    """Ever worse trees: shallower, then not weighted for rare attacks, then without their first feature."""
    from sklearn.tree import DecisionTreeClassifier

    taught, known = benign | detectable, features.astype(np.float32)
    for withheld in range(_MOST_WITHHELD + 1):
        for weights in ("balanced", None):
            tree = DecisionTreeClassifier(max_depth=_DEEPEST, class_weight=weights, random_state=0)
            paths = tree.fit(known[taught], detectable[taught]).decision_path(known)
            flags = tree.tree_.value[:, 0, 1] > 0.5
            for depth in range(int(tree.get_depth()), 0, -1):  # A shallower tree is the top of the same one.
                nodes = paths.indices[np.minimum(paths.indptr[:-1] + depth, paths.indptr[1:] - 1)]
                yield detectable & ~flags[nodes], {"tree_depth": depth, "features_withheld": withheld}
        if tree.get_depth() == 0:
            return
        known[:, tree.tree_.feature[0]] = 0


def _first_wide_enough(trees: Iterable[Misses], detectable: Mask) -> Misses:
    """The first tree whose gap is wide enough, or else the widest. One that misses everything is no use."""
    widest: Misses | None = None
    for missed, impairment in trees:
        if (widest[0].sum() if widest else 0) < missed.sum() < detectable.sum():
            widest = missed, impairment
            if missed.sum() >= WIDE_ENOUGH * detectable.sum():
                break
    if widest is None:
        raise InvalidError(
            "Even an impaired tree misses no attack, or else cannot tell attacks from benign events, so "
            "there is no gap. Add events, or put fields that give the label away in `ignore`.",
            field="ignore",
        )
    return widest


def traffic(labelled: LabelledEvents, inspection: Floats) -> Scenario:
    """The scenario in which each trial offers five of the malicious events, drawn at random."""
    examples = labelled.examples()
    rows = _sample(examples)
    features, chances = labelled.features(examples.take(rows)), inspection[rows]
    attacks = np.flatnonzero(labelled.malicious[rows])

    def start(players: int, trials: int, rng: np.random.Generator) -> tuple[Producer, Defender]:
        drawn = np.stack([sample_attacks(attacks, trials, CHOICES, rng) for _ in range(players)])
        return FixedTrials(drawn), inspecting(chances, rng)

    facts: dict[str, Any] = {
        "features": features.shape[1],
        "attacks": len(attacks),
        "inspection_rate": float(inspection.mean()),
        "benign_inspected": float(inspection[~labelled.malicious].mean()),
        "malicious_inspected": float(inspection[labelled.malicious].mean()),
    }
    return Scenario(features, start, facts=facts)


def _sample(examples: Examples) -> Integers:
    """A sample of each class that bounds work and memory. It is fixed, so every seed plays one scenario."""
    most = min(MOST_OF_A_CLASS, _MOST_CELLS // (2 * examples.inputs.ranks.shape[1] + 1))
    shuffled = np.random.default_rng(0).permutation(len(examples.malicious))
    is_malicious = examples.malicious[shuffled]
    return np.sort(np.concatenate([shuffled[is_malicious][:most], shuffled[~is_malicious][:most]]))


def _topics(examples: Examples, count: int) -> Floats:
    from sklearn.decomposition import LatentDirichletAllocation

    if not examples.schema.texts:
        raise InvalidError(
            "`topics` needs text, and no feature is text. Name one in `text_features`.", field="topics"
        )
    words = examples.flag_matrix[:, examples.schema.category_starts[-1] :].astype(np.float64)
    texts = np.random.default_rng(0).permutation(words.shape[0])[:_TEXTS_FOR_TOPICS]
    model = LatentDirichletAllocation(count, max_iter=5, mean_change_tol=0.01, random_state=0)
    return model.fit(words[texts]).transform(words)
