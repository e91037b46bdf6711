"""Weights and `base_rate`, which both make a sample stand for other events than it holds."""

import numpy as np
import pytest
from scipy.special import logit

from core.errors import InvalidError
from ingest import table_from_json
from models.demo import demo_events
from models.options import ALGORITHMS, TrainingOptions
from models.training.train import train

EVENTS = demo_events(600)
TABLE = table_from_json(EVENTS)
PHISHING = np.array([event["label"] == "phishing" for event in EVENTS])


def options(**given):
    return TrainingOptions(malicious=["phishing"], **given)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_weights_undo_a_biased_sample(algorithm, calibrate):
    """Each kind of event is half attacks in the sample, but a benign `quiet` one stands for nine."""
    events = [
        {"kind": kind, "size": row % 15, "label": label}
        for kind in ("quiet", "loud")
        for label in ("phishing", "fine")
        for row in range(150)
    ]
    weights = np.repeat([1.0, 9, 1, 1], 150)
    table = table_from_json(events)
    chosen = options(algorithm=algorithm, calibrate=calibrate, adaptive_share=0, attacker_step=0)
    model = train(table, chosen, weights=weights)
    scores, quality = model.score(table), model.card["quality"]
    if (algorithm, calibrate) == ("dalvi", False):
        # Its binary features count a category twice, as present and as the other's absence. So it is
        # too sure on any sample, and the right scores are those that repeated events give.
        repeated = table.take(np.repeat(np.arange(600), weights.astype(int)))
        assert scores == pytest.approx(train(repeated, chosen).score(table), abs=0.01)
        return
    assert np.average(scores[:300], weights=weights[:300]) == pytest.approx(0.1, abs=0.05)
    assert scores[300:].mean() == pytest.approx(0.5, abs=0.1)
    bands = quality["reliability"]
    assert quality["held_out_events"] == sum(band["events"] for band in bands) == 600
    assert quality["brier"] < 0.2  # Unweighted, no scores could do much better than 0.25.


def test_only_the_ratios_of_weights_matter():
    plain, weighted = train(TABLE, options()), train(TABLE, options(), weights=np.full(600, 250.0))
    assert weighted.score(TABLE) == pytest.approx(plain.score(TABLE))
    assert weighted.card == plain.card


def test_weights_stay_with_their_events_when_some_are_left_out():
    weights = np.random.default_rng(0).uniform(1, 20, 600)
    extra = [EVENTS[0] | {"label": None}, EVENTS[1] | {"label": "phishing"}]
    padded = train(table_from_json(extra + EVENTS), options(), weights=np.append([5, 0], weights))
    assert padded.score(TABLE) == pytest.approx(train(TABLE, options(), weights=weights).score(TABLE))


@pytest.mark.parametrize("weights", [np.ones(3), np.full(600, -1.0), np.full(600, np.inf)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InvalidError, match="one finite weight"):
        train(TABLE, options(), weights=weights)


@pytest.mark.parametrize("calibrate", [True, False])
def test_base_rate_multiplies_every_events_odds_alike(calibrate):
    plain, rare = (train(TABLE, options(calibrate=calibrate, base_rate=rate)) for rate in (None, 0.02))
    shifts = logit(rare.score(TABLE)) - logit(plain.score(TABLE))
    assert np.median(shifts) == pytest.approx(logit(0.02) - logit(PHISHING.mean()))
    assert rare.card["quality"]["auc"] == plain.card["quality"]["auc"]


def test_with_base_rate_the_scores_of_a_balanced_sample_hold_in_service():
    events = demo_events(30_000, seed=1)
    attacks = [event for event in events if event["label"] == "phishing"]
    benign = [event for event in events if event["label"] != "phishing"]
    model = train(table_from_json(attacks[:3000] + benign[:3000]), options(base_rate=0.01))
    in_service = table_from_json(attacks[-200:] + benign[-19_800:])
    assert model.score(in_service).mean() == pytest.approx(0.01, rel=0.2)
    lowest = model.card["quality"]["reliability"][0]
    assert lowest["mean_score"] == pytest.approx(lowest["malicious_share"], rel=0.3)
