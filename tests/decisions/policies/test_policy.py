"""Policies as they are stored: fitted, packed, unpacked, and then used on events as users send them."""

import math
from itertools import product
from pathlib import Path

import numpy as np
import orjson
import pytest

from decisions.policies.archive import pack_policy, unpack_policy
from decisions.policies.attacks.moves import CandidateMoves
from decisions.policies.attacks.search import best_attack
from decisions.policies.budgeting import solve_for_fresh_traffic
from decisions.policies.policy import Policy
from ingest import table_from_json
from models.demo import demo_events
from models.features.distances import Space
from models.options import TrainingOptions
from models.training.train import train
from solver.game import Game
from solver.solve import solve


def inspection_by(policy, events, *terms):
    return policy.standing.inspection(policy.space.features(events), *terms)


def stored(space, game, solution):
    return unpack_policy(pack_policy(Policy.fit(space, game, solution)).__getitem__)


class SmallGame:
    """Every input over a few two-valued features, with arbitrary scores, and a policy for some of them."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        width = int(rng.integers(2, 9))
        self.names = [f"f{number}" for number in range(width)]
        self.inputs = np.array(list(product([0, 1], repeat=width)))
        self.table = table_from_json(self.inputs.tolist(), self.names)
        self.scores = rng.choice([rng.random(2**width), rng.choice([0.1, 0.5, 0.9], 2**width)])
        self.chosen = np.append(rng.integers(0, 2**width, rng.integers(2, 40)), [0, 2**width - 1])
        costs = dict(zip(self.names, rng.choice([0, 0.5, 1, 1, 2, math.inf], width), strict=True))
        reference = self.table.take(self.chosen)
        space = Space.fit(
            reference,
            features=self.names,
            feature_costs={name: cost for name, cost in costs.items() if cost < math.inf},
            fixed_features=[name for name, cost in costs.items() if cost == math.inf],
        )
        self.value, rate = rng.choice([1.0, 10.0]), rng.choice([0.05, 0.3, 2.0])
        budget = rng.choice([0.1, 0.3, 0.6]) * len(reference)
        game = Game(
            space.features(reference), self.scores[self.chosen], budget, self.value, evasion_cost=rate
        )
        self.solution = solve(game)
        self.policy = stored(space, game, self.solution)
        self.inspection = self.defend(self.table)[1]
        differs = self.inputs[:, None] != self.inputs
        self.retained = np.exp(-rate * np.where(differs, list(costs.values()), 0).sum(axis=2))

    def defend(self, events):
        places = events.numbers(self.names) @ 2 ** np.arange(len(self.names))[::-1]
        scores = self.scores[places.astype(int)]
        return scores, inspection_by(self.policy, events, scores, self.value)


def test_over_all_inputs_no_reference_attacker_beats_the_promise():
    for seed in range(100):
        game = SmallGame(seed)
        np.testing.assert_allclose(game.inspection[game.chosen], game.solution.inspection, atol=1e-6)
        best = (game.retained * (1 - game.inspection)).max(axis=1)
        assert np.all(best[game.chosen] <= game.solution.responses.success + 2e-6)


def test_an_exact_attack_equals_the_best_of_all_inputs_and_a_bounded_one_is_no_better():
    kinds = set()
    for seed in range(50):
        game = SmallGame(seed)
        menu = CandidateMoves.of(game.policy.space, game.policy.space.schema, (), lambda *_: False)
        best = (game.retained * (1 - game.inspection)).max(axis=1)
        for row, effort in product(np.random.default_rng(seed).integers(len(best), size=2), (10, 256)):
            found = best_attack(game.policy, game.defend, menu, game.table.take([row]), effort=effort)
            kinds.add((effort, found.is_exact))
            assert found.success <= best[row] + 1e-9
            assert not found.is_exact or found.success == pytest.approx(best[row], abs=1e-8)
    assert kinds == {(10, False), (10, True), (256, True)}


def test_a_policy_keeps_no_value_that_only_unneeded_events_had():
    events = [{"user": f"user-{row}", "port": 7000 + row, "size": row % 7} for row in range(60)]
    table, scores = table_from_json(events), np.linspace(0.01, 0.99, 60)
    space = Space.fit(table, features=["user", "port", "size"], categorical=["port"])
    game = Game(space.features(table), scores, 10, adaptive_share=0)
    files = pack_policy(Policy.fit(space, game, solve(game)))
    assert not any(word in files["space.json"] for word in (b"user-", b"700"))


def test_text_is_attacked_word_by_word():
    words = {"phishing": "Verify your password NOW, {}", "legitimate": "Minutes of the meeting, {}"}
    events = [
        {"subject": words[event["label"]].format(event["attachment"]), "label": event["label"]}
        for event in demo_events(300)
    ]
    table = table_from_json(events)
    model = train(table, TrainingOptions(malicious=["phishing"], text_features=["subject"]))
    space = Space.fit(table, model.schema)
    game = Game(space.features(table), model.score(table), 90, 5.0)
    policy = stored(space, game, solve(game))

    def threshold(events):
        return model.score(events), (model.score(events) >= 0.5) * 1.0

    event = table_from_json([{"subject": "Verify your password NOW, Bob"}])
    found = best_attack(
        policy, threshold, CandidateMoves.of(space, model.schema, (), lambda *_: False), event, effort=500
    )
    assert found.changes["subject"].count("Bob") == 1
    assert model.score(table_from_json([found.changes]))[0] < 0.5
    assert found.success == pytest.approx(math.exp(-policy.standing.evasion_cost * found.distance))


def test_calibration_removes_the_overspend_on_fresh_events():
    rng = np.random.default_rng(0)
    weights, names = rng.normal(size=24), [f"f{number}" for number in range(24)]

    def traffic(count):
        flags = rng.integers(0, 2, (count, 24))
        return table_from_json(flags.tolist(), names), 1 / (1 + np.exp(1 - (flags - 0.5) @ weights))

    rates, covered = [], 0
    for _ in range(6):
        (table, scores), fresh = traffic(300), traffic(5000)
        space = Space.fit(table)
        game = Game(space.features(table), scores, 90, 10.0, adaptive_share=1)
        fits = [solve_for_fresh_traffic(game, calibrate=calibrate) for calibrate in (False, True)]
        policies = [stored(space, fit.game, fit.solution) for fit in fits]
        rates.append([inspection_by(policy, *fresh, 10.0).mean() for policy in policies])
        low, high = fits[1].expected.interval
        covered += low <= rates[-1][1] <= high
    plain, calibrated = np.mean(rates, axis=0)
    assert abs(calibrated - 0.3) < 0.01 < plain - 0.3
    assert covered >= 5


@pytest.mark.parametrize("sample", ["stored", "stored_1_tied", "stored_2_tied"])
def test_a_stored_policy_of_each_format_keeps_its_probabilities(sample):
    folder = Path(__file__).with_name(sample)
    policy = unpack_policy(lambda file: (folder / file).read_bytes())
    recorded = orjson.loads((folder / "expected.json").read_bytes())
    events, terms = table_from_json(recorded["events"]), recorded.get("terms", [])
    for opened in (policy, unpack_policy(pack_policy(policy).__getitem__)):
        inspection = inspection_by(opened, events, np.array(recorded["scores"]), *terms)
        assert inspection == pytest.approx(recorded["inspection"], abs=1e-9)
