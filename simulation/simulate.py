"""Runs a simulation: sets up its scenario, lets the adversaries play, and reports."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from core import calls
from core.progress import Progress, no_progress
from core.settings import usable_cores
from decisions.options import GameOptions
from decisions.policies.loaded import open_policy
from decisions.stores import Stores
from decisions.values import own_scores
from ingest import Table
from simulation.defenders import threshold_at
from simulation.machines.findings import run_experiment
from simulation.request import SimulationOptions
from simulation.scenarios import CHOICES, Scenario, labelled, mastermind, sequence, simple_function


def simulate(
    table: Table | None, options: SimulationOptions, stores: Stores, progress: Progress = no_progress
) -> dict[str, Any]:
    progress("Setting the scene", 0.0)
    events = None if table is None else labelled.LabelledEvents.read(table, options.labelling, options.topics)
    scenario = _built_in(options) if events is None else _from_events(stores, options, events)
    progress("Playing", 0.0)
    findings = run_experiment(
        scenario, options.experiment, cores=usable_cores(), progress=lambda share: progress("Playing", share)
    )
    return {
        "scenario": options.scenario,
        "defender": options.defender,
        **asdict(options.experiment),
        **findings,
        "setting": scenario.facts,
        "warnings": [*(events.warnings if events else ()), *_warnings(scenario, options)],
    }


def _built_in(options: SimulationOptions) -> Scenario:
    dynamic = options.defender == "dynamic"
    match options.scenario:
        case "mastermind":
            return mastermind.scenario(dynamic=dynamic)
        case "sequence":
            return sequence.scenario(options.sequences)
    return simple_function.gap(options.decoys).scenario(dynamic=dynamic)


def _from_events(stores: Stores, options: SimulationOptions, events: labelled.LabelledEvents) -> Scenario:
    if options.scenario == "recipe":
        return labelled.recipe(events, options.decoys, dynamic=options.defender == "dynamic")

    rate, source = options.inspection_rate, {}
    if options.policy is not None:
        version, loaded = open_policy(stores, options.policy)
        scores, inspection = loaded.assess(events.table)
        rate = float(inspection.mean()) if rate is None else rate
        events = _hiding(events, loaded.options.scores)
        source = {"policy": version.ref}
    elif options.model is not None:
        version, model = stores.models.open_version(options.model)
        scores = model.score(events.table)
        source = {"model": version.ref}
    else:
        scores = own_scores(events.table, GameOptions(scores=options.scores), None)
        events = _hiding(events, options.scores)
    if source:
        calls.audit(**source)
    if options.defender == "threshold":
        inspection = threshold_at(scores, options.threshold, rate)

    scenario = labelled.traffic(events, inspection)
    return replace(scenario, facts={**scenario.facts, **source})


def _hiding(events: labelled.LabelledEvents, scores: object) -> labelled.LabelledEvents:
    """A field of the defender's scores is nothing that an adversary sees, unless `features` says so."""
    if not (isinstance(scores, str) and events.table.find(scores) and events.options.features is None):
        return events
    return replace(events, options=replace(events.options, ignore=[*events.options.ignore, scores]))


def _warnings(scenario: Scenario, options: SimulationOptions) -> Iterator[str]:
    trials = options.experiment.trials
    decks = ("gap", trials, "attacks in the gap"), ("attacks", CHOICES * trials, "attacks")
    for fact, needed, kind in decks:
        if (count := scenario.facts.get(fact, needed)) < needed:
            yield (
                f"There are only {count:,} {kind}, so an adversary is offered some again and can win by "
                "memory. Send more events, or lower `trials`."
            )
