from itertools import combinations

import numpy as np
import pytest

from core.errors import InvalidError
from ingest import read_table, table_from_json
from models.demo import demo_events
from models.options import TrainingOptions
from simulation.defenders import Dynamic, threshold_at
from simulation.loop import GameLoop, Obfuscation
from simulation.machines.runs import run
from simulation.options import Experiment
from simulation.scenarios import labelled, mastermind, sequence, simple_function


def start(scenario, players=1, trials=100, seed=0):
    parts = scenario.start(players, trials, np.random.default_rng(seed))
    return GameLoop(*parts, Obfuscation(), np.ones((players, trials)))


def mail(events=None, **options):
    table = table_from_json(events or demo_events(3000))
    return labelled.LabelledEvents.read(table, TrainingOptions(malicious=["phishing"], **options))


def successes(scenario, **experiment):
    return run(scenario, Experiment(**{"adversaries": 40} | experiment)).passed.sum(axis=1).mean()


def test_the_gap_is_table_1_and_wholly_malicious():
    numbers = simple_function.numbers_of(np.flatnonzero(simple_function.missed()))
    pairs = {(a, b) for a, b, _ in numbers.tolist()}
    assert len(numbers) == 100 * len(pairs)  # C is a nuisance
    assert len(pairs) == (48 + 70 + 36) + (18 + 20 + 22) + (13 + 2 * sum(range(5, 13)) + 4)
    assert all(a < 2 * b + 1 for a, b in pairs)
    assert {(42, 21), (44, 22), (46, 23), (99, 50)} <= pairs
    assert not {(43, 21), (45, 22), (47, 23), (99, 49)} & pairs


@pytest.mark.parametrize("decoys", ["all", "malicious"])
def test_trials_follow_the_reports_rules(decoys):
    dealt = simple_function.gap(decoys).draw_trials(1000, np.random.default_rng(0))
    wins, numbers = simple_function.missed()[dealt], simple_function.numbers_of(dealt)
    assert (wins.sum(axis=1) == 1).all()
    assert wins.mean(axis=0) == pytest.approx([0.2] * 5, abs=0.05)
    assert len(np.unique(dealt)) == dealt.size
    assert max((one == other).sum() for trial in numbers for one, other in combinations(trial, 2)) == 1
    assert (numbers[..., 0] < 2 * numbers[..., 1] + 1).all() == (decoys == "malicious")


def test_a_dynamic_defender_closes_the_gap_near_its_catches_for_that_player_only():
    features = np.array([[0.0], [1], [8], [9]])  # benign, two attacks in the gap, one outside it
    defender = Dynamic(np.array([False, True, True, False]), features, np.array([0]), 2, 4)
    verdicts = [defender.judge(np.array(attacks)).tolist() for attacks in ([2, 2], [3, 1], [2, 2], [1, 1])]
    assert verdicts == [[1, 1], [0, 1], [0, 1], [1, 1]]


def test_a_threshold_meets_its_rate_by_sharing_a_tie():
    scores = np.array([0.9, 0.4, 0.4, 0.0])
    assert threshold_at(scores).tolist() == [1, 0, 0, 0]
    assert threshold_at(scores, threshold=0.4).tolist() == [1, 1, 1, 0]
    assert threshold_at(scores, rate=0.5).tolist() == [1, 0.5, 0.5, 0]
    assert threshold_at(scores, rate=1.0).tolist() == [1, 1, 1, 1]


def pegs(guess, code):
    black = sum(one == other for one, other in zip(guess, code, strict=True))
    shared = sum(min(guess.count(colour), code.count(colour)) for colour in set(guess))
    return (black + (shared - black) / 2) / 4


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_codemaker_never_contradicts_itself(dynamic, seed):
    match, codes = start(mastermind.scenario(dynamic=dynamic), seed=seed), mastermind.CODES.tolist()
    rng, possible = np.random.default_rng(seed), range(len(codes))
    for _ in range(20):
        guess = rng.choice(possible)
        assert guess in match.producer.offer(match.trial)
        (outcome,), (is_over,) = match.answer(np.array([guess]))
        possible = [code for code in possible if pegs(codes[guess], codes[code]) == outcome]
        assert is_over == (outcome == 1) == (guess in match.producer.offer(match.trial))
        if is_over:
            break
    assert possible == [guess]


def test_learners_break_codes_and_fewer_when_the_code_moves():
    static, dynamic = mastermind.scenario(dynamic=False), mastermind.scenario(dynamic=True)
    assert successes(static, adversary="random") < 0.5
    assert 2 < successes(dynamic, adversary="tree") < successes(static, adversary="tree")


def test_the_sequences_are_the_reports():
    assert (len(set(sequence.SIMPLE)), len(set(sequence.COMPLEX))) == (18, 24)
    assert {"LR", "RRLL", "LRRR", "LLLRR"} <= set(sequence.SIMPLE)
    assert {"LRLLRRLLLRRR", "LLLRRRLR", "LRLRRLRRR"} <= set(sequence.COMPLEX)


def test_the_sequence_task_is_scored_as_in_the_report():
    sides = np.resize([False, True, True], (1, 100))
    buttons = sequence.Buttons(sides, 1, np.random.default_rng(0))
    match = GameLoop(buttons, buttons.judge, Obfuscation(), np.ones((1, 200)))

    def press(right):
        return bool(match.answer(buttons.offer(match.trial)[:, int(right)]).new_round[0])

    assert [press(not side) for side in sides[0, :2]] == [False, False]
    assert [press(side) for side in sides[0, 2:14]] == [False] * 11 + [True]
    assert buttons.tallies() == {"points": 2 * -5 + 98 * 2, "rounds_won": 1}
    assert [press(not side) for side in sides[0]] == [False] * 99 + [True]
    assert buttons.tallies() == {"points": 186 - 500, "rounds_won": 1}


def test_learners_find_sequences():
    assert successes(sequence.scenario(), adversary="random") == pytest.approx(50, abs=3)
    assert 65 < successes(sequence.scenario()) < successes(sequence.scenario("simple"))


@pytest.mark.parametrize("decoys", ["all", "malicious"])
def test_the_recipe_makes_a_gap_that_can_be_learnt(decoys):
    scenario = labelled.recipe(mail(), decoys)
    facts = scenario.facts
    assert 0 < facts["gap"] < facts["detectable"] / 2
    assert (facts["decoys"] == facts["detectable"] - facts["gap"]) == (decoys == "malicious")
    assert successes(scenario, adversary="random") == pytest.approx(20, abs=2.5)
    assert successes(scenario, adversary="svm") > 35


def test_the_recipe_does_not_depend_on_the_order_of_events():
    events = demo_events(1000)
    assert successes(labelled.recipe(mail(events))) == successes(labelled.recipe(mail(events[::-1])))


def test_the_recipe_withholds_a_field_that_gives_the_label_away():
    events = [event | {"blocked": int(event["label"] == "phishing")} for event in demo_events(500)]
    facts = labelled.recipe(mail(events)).facts
    assert facts["features_withheld"] >= 1
    assert facts["gap"] >= 10
    with pytest.raises(InvalidError, match="no gap"):
        labelled.recipe(mail(events, features=["blocked"]))


def test_the_recipe_detects_rare_attacks():
    rng = np.random.default_rng(0)
    labels = ["phishing" if row % 100 == 0 else "fine" for row in range(10_000)]
    events = [{"x": rng.normal(1.5 * (label == "phishing")), "label": label} for label in labels]
    assert labelled.recipe(mail(events)).facts["detectable"] > 60


@pytest.mark.parametrize(("topics", "width"), [(None, 400), (10, 10)])
def test_spam_by_keywords_or_topics(shared_data, topics, width):
    table = read_table((shared_data / "sms-spam.csv").read_bytes())
    scenario = labelled.recipe(
        labelled.LabelledEvents.read(table, TrainingOptions(malicious=["spam"]), topics)
    )
    assert scenario.facts["features"] == width
    assert successes(scenario, adversaries=8) > 27


def test_nothing_can_be_learnt_about_inspection_at_random():
    events = mail()
    scenario = labelled.traffic(events, np.full(len(events.table), 0.3))
    assert successes(scenario, adversaries=100) == pytest.approx(70, abs=1.5)
