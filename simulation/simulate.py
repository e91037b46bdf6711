"""From a request to a simulation's reply, for HTTP and the command line alike."""

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from api.bodies import Body, read_body, read_options
from api.http import access
from api.schemas.decisions import GameOptions
from api.schemas.simulations import SimulationOptions, SimulationSchema
from api.services import Services
from core import calls
from core.errors import InvalidError, SpotcheckError
from core.keys import Role
from core.settings import usable_cores
from decisions.policies.loaded import open_policy
from decisions.values import own_scores
from ingest import Table, parse_json, unpack
from simulation.defenders import threshold_at
from simulation.machines.findings import run_experiment
from simulation.scenarios import CHOICES, Scenario, labelled, mastermind, sequence, simple_function

_LONGEST_OPTIONS = 65_536  # bytes
_FORM = re.compile(rb"\w+=[^\r\n]*")
_BARE, _WITH_EVENTS = SimulationSchema(), SimulationSchema(has_events=True)


def simulate(services: Services, body: Body, progress: calls.Progress = calls.progress) -> dict[str, Any]:
    options, table = _read(body)
    if options.policy is not None:
        # The learning curve shows where the policy is weak.
        access.require(calls.caller(), Role.ADMIN)

    progress("Setting the scene", 0.0)
    events = None if table is None else labelled.LabelledEvents.read(table, options.labelling, options.topics)
    scenario = _built_in(options) if events is None else _from_events(services, options, events)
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


def _read(body: Body) -> tuple[SimulationOptions, Table | None]:
    body = replace(body, data=unpack(body.data))
    if _FORM.fullmatch(body.data):
        raise InvalidError("The body is a form. Send the options as a JSON object, or in the query string.")
    if _is_bare(body.data):
        return read_options(body, _BARE), None
    return read_body(body, _WITH_EVENTS)


def _is_bare(data: bytes) -> bool:
    """Whether the body is empty or holds only options."""
    if not data.strip():
        return True
    try:
        members = parse_json(data) if len(data) <= _LONGEST_OPTIONS else None
    except SpotcheckError:
        return False
    return isinstance(members, dict) and members.get("events") is None


def _built_in(options: SimulationOptions) -> Scenario:
    dynamic = options.defender == "dynamic"
    match options.scenario:
        case "mastermind":
            return mastermind.scenario(dynamic=dynamic)
        case "sequence":
            return sequence.scenario(options.sequences)
    return simple_function.gap(options.decoys).scenario(dynamic=dynamic)


def _from_events(services: Services, options: SimulationOptions, events: labelled.LabelledEvents) -> Scenario:
    if options.scenario == "recipe":
        return labelled.recipe(events, options.decoys, dynamic=options.defender == "dynamic")

    rate, source = options.inspection_rate, {}
    if options.policy is not None:
        version, standing = open_policy(services, options.policy)
        scores, inspection = standing.assess(events.table)
        rate = float(inspection.mean()) if rate is None else rate
        events = _hiding(events, standing.options.scores)
        source = {"policy": version.ref}
    elif options.model is not None:
        version = services.models.resolve(options.model)
        scores = services.models.load(version).score(events.table)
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
