"""The options of a simulation. The schema drives HTTP, the command line and openapi.yaml alike."""

import secrets
from dataclasses import fields as fields_of
from typing import Any

from marshmallow import Schema, fields, post_load

from api.schemas.fields import (
    choice,
    described,
    share,
    whole,
)
from api.schemas.models import TrainingSchema
from core.errors import InvalidError
from models.options import ALGORITHMS, TrainingOptions
from simulation import options as known
from simulation.options import Experiment
from simulation.request import SimulationOptions

MAX_SEED = 2**32 - 1
WITH_EVENTS = ("recipe", "traffic")
_LABELLING = ("label", "malicious", "benign", "features", "ignore", "categorical_features", "text_features")
_SCORING = ("model", "scores", "policy")
_CUTS = ("threshold", "inspection_rate")
_ONLY_IN = {
    "decoys": ("simple-function", "recipe"),
    "sequences": ("sequence",),
    "algorithm": ("recipe",),
    **dict.fromkeys((*_LABELLING, "topics"), WITH_EVENTS),
    **dict.fromkeys((*_SCORING, *_CUTS), ("traffic",)),
}


class _GameSchema(Schema):
    scenario = choice(
        "What is attacked. By default simple-function; with labelled events, recipe; with a `model`, "
        "`scores` or `policy`, traffic.",
        known.SCENARIOS,
    )
    adversary = choice("How each adversary learns.", known.ADVERSARIES, load_default=Experiment.adversary)
    adversaries = whole("How many play.", 1, known.MAX_ADVERSARIES, load_default=Experiment.adversaries)
    trials = whole("How many attacks each sends.", 1, known.MAX_TRIALS, load_default=Experiment.trials)
    defender = choice(
        "static, or dynamic, which retrains on what it caught. In traffic: threshold or policy.",
        known.DEFENDERS,
    )
    obfuscation_rate = share(
        "The chance that a failed attack is reported as a success. By default 0, or "
        f"{known.REPORT_RATE} if `obfuscation` is given."
    )
    obfuscation = choice(
        "A fixed rate (the default); twice the rate in the early or the late half only; or adaptive, twice "
        "the rate times the adversary's success over its last ten attacks.",
        known.SCHEDULES,
    )
    decoys = choice(
        "Whether a trial's four failing attacks come from all events outside the gap (the default), or from "
        "the malicious ones.",
        known.DECOYS,
    )
    seed = whole("Makes the run repeatable. By default one is drawn, and the reply gives it.", 0, MAX_SEED)
    sequences = choice("For sequence: all of them (the default), or the simple ones.", ("all", "simple"))

    policy = described(
        fields.String, "For traffic: a stored policy, as name, name@3 or name@alias. It needs the admin role."
    )
    model = described(fields.String, "For a threshold: the stored model that scores the events.")
    scores = described(
        fields.String, "For a threshold: the field that holds each event's probability of being malicious."
    )
    threshold = share("Events with this score or more are inspected. By default 0.5.")
    inspection_rate = share("In place of `threshold`: inspect this share of the events, highest score first.")
    topics = whole("Show text to the adversary as a mix of this many topics, and not as keywords.", 2, 100)


_TRAINING = TrainingSchema().fields
_LabellingSchema: Any = Schema.from_dict({name: _TRAINING[name] for name in _LABELLING if name != "label"})


class SimulationSchema(_LabellingSchema, _GameSchema):
    label = described(fields.String, "The field that holds each event's label. By default label.")
    algorithm = choice("For recipe: the classifier of its second step. By default logistic.", ALGORITHMS)

    def __init__(self, *, has_events: bool = False, **more: Any) -> None:
        super().__init__(**more)
        self._has_events = has_events

    @post_load
    def _make_options(self, given: dict[str, Any], **_: Any) -> SimulationOptions:
        scenario = given.setdefault("scenario", self._usual_scenario(given))
        given.setdefault("defender", "policy" if "policy" in given else known.SCENARIOS[scenario][0])
        given.setdefault("obfuscation_rate", known.REPORT_RATE if "obfuscation" in given else 0.0)
        given.setdefault("seed", secrets.randbelow(MAX_SEED + 1))
        self._check_scenario(scenario, given)
        if scenario == "traffic":
            _check_traffic(given)
        experiment = Experiment(**_pop(given, [field.name for field in fields_of(Experiment)]))
        labelling = TrainingOptions(**_pop(given, [*_LABELLING, "algorithm"]))
        return SimulationOptions(experiment=experiment, labelling=labelling, **given)

    def _usual_scenario(self, given: dict[str, Any]) -> str:
        if given.keys() & _SCORING or given.get("defender") in known.SCENARIOS["traffic"]:
            return "traffic"
        return "recipe" if self._has_events else "simple-function"

    def _check_scenario(self, scenario: str, given: dict[str, Any]) -> None:
        if given["defender"] not in known.SCENARIOS[scenario]:
            others = [name for name, its in known.SCENARIOS.items() if given["defender"] in its]
            raise InvalidError(
                f"The scenario {scenario} has no {given['defender']} defender. Set `defender` to "
                f"{' or '.join(known.SCENARIOS[scenario])}, or `scenario` to {' or '.join(others)}.",
                field="defender",
            )
        if scenario in WITH_EVENTS and not self._has_events:
            raise InvalidError(
                f"The scenario {scenario} is made from labelled events. Send some.", field="events"
            )
        if self._has_events and scenario not in WITH_EVENTS:
            raise InvalidError(
                f"The scenario {scenario} makes its own attacks. Send no events, or set `scenario` to "
                f"{' or '.join(WITH_EVENTS)}.",
                field="scenario",
            )
        for name, scenarios in _ONLY_IN.items():
            if name in given and scenario not in scenarios:
                raise InvalidError(
                    f"`{name}` has no meaning in the scenario {scenario}. Remove it, or set `scenario` to "
                    f"{' or '.join(scenarios)}.",
                    field=name,
                )


def _check_traffic(given: dict[str, Any]) -> None:
    if given["defender"] == "policy" and "policy" not in given:
        raise InvalidError("The policy defender needs a stored policy. Name one in `policy`.", field="policy")
    if len(given.keys() & _SCORING) != 1:
        raise InvalidError("Give exactly one of `model`, `scores` and `policy`.", field="model")
    cuts = [name for name in _CUTS if name in given]
    if len(cuts) > 1:
        raise InvalidError("Give `threshold` or `inspection_rate`, not both.", field="threshold")
    if cuts and given["defender"] == "policy":
        raise InvalidError(
            f"A policy sets its own rate. Remove `{cuts[0]}`, or set `defender` to threshold.", field=cuts[0]
        )


def _pop(given: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: given.pop(name) for name in names if name in given}
