"""The best disguise of each event against a stored policy, or against a threshold on its classifier."""

import statistics
import time
from typing import Any

import numpy as np

from api.bodies import Body
from api.schemas.decisions import AMOUNTS
from api.schemas.policies import AttackOptions, AttackSchema
from api.services import Services
from core import calls
from core.arrays import Floats
from core.errors import InvalidError, SpotcheckError, TooLargeError
from decisions.policies.attacks.moves import CandidateMoves
from decisions.policies.attacks.search import Defence, best_attack
from decisions.policies.loaded import Standing, open_policy
from decisions.rules import matching_values
from decisions.scoring_model import name_of
from ingest import Table
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay

MAX_EVENTS = 1000
MAX_CELLS = 50_000_000  # moves × features

_SCHEMA = AttackSchema()


def attack(
    services: Services, ref: str, body: Body, progress: calls.Progress = calls.progress
) -> dict[str, Any]:
    version, standing = open_policy(services, ref)
    options, table = standing.read(body, _SCHEMA)
    report = find_attacks(standing, table, options, progress)
    calls.audit(policy=version.ref, attacked=len(table))
    named = {"name": version.name, "version": version.number}
    return report | {"policy": named, "model": name_of(standing.policy.card["model"])}


def find_attacks(
    standing: Standing, table: Table, options: AttackOptions, progress: calls.Progress = calls.progress
) -> dict[str, Any]:
    deadline = time.monotonic() + options.time_limit
    if len(table) > MAX_EVENTS:
        raise TooLargeError(f"One call attacks at most {MAX_EVENTS:,} events. Send a sample.", field="events")
    table = standing.complete(table)
    threshold = _threshold(standing, options)
    defence = standing.assess if threshold is None else _threshold_defence(standing, threshold)
    scores, inspection = defence(table)
    menu = _menu(standing, table.take([0]))
    values = standing.attack_values(table)
    id_field = options.id_field or standing.options.id_field

    attacks: list[dict[str, Any]] = []
    hurried = 0
    for row in range(len(table)):
        progress("Searching", row / len(table))
        now = time.monotonic()
        due = now + (deadline - now) / (len(table) - row)
        found = best_attack(
            standing.policy, defence, menu, table.take([row]), effort=options.effort, deadline=due
        )
        hurried += not found.is_exact and found.tried < options.effort and time.monotonic() > due
        attacks.append(
            ({"id": table.ids(id_field, [row])[0]} if id_field else {})
            | {
                "changes": found.changes,
                "distance": found.distance,
                "payoff": float(values[row] * found.success),
                "score": float(found.score),
                "inspection_probability": float(found.inspection),
                "search": "exact" if found.is_exact else "bounded",
                "tried": found.tried,
                "undisguised": {
                    "payoff": float(values[row] * (1 - inspection[row])),
                    "score": float(scores[row]),
                    "inspection_probability": float(inspection[row]),
                },
            }
        )
    summary = {
        "against": options.against,
        "threshold": threshold,
        "mean_payoff": statistics.fmean(each["payoff"] for each in attacks),
        "exact": sum(each["search"] == "exact" for each in attacks),
        "events": len(table),
    }
    warning = f"Time ran short for {hurried:,} of the searches. Raise `time_limit`, or send fewer events."
    return {"attacks": attacks, "summary": summary, "warnings": [warning] if hurried else []}


def _threshold(standing: Standing, options: AttackOptions) -> float | None:
    if standing.model is None:
        raise InvalidError(
            "This policy takes its scores from the events, so nothing says what a disguise would score. Fit "
            "it with a `model`, or use `best_response` in a decision, which looks within the batch.",
            field="policy",
        )
    if options.against == "policy":
        return None
    return standing.policy.card["matching_threshold"] if options.threshold is None else options.threshold


def _threshold_defence(standing: Standing, threshold: float) -> Defence:
    def defend(table: Table) -> tuple[Floats, Floats]:
        assert standing.model is not None
        scores = standing.model.score(table)
        return scores, (scores >= threshold).astype(np.float64)

    return defend


def _menu(standing: Standing, event: Table) -> CandidateMoves:
    """An attacker may leave out only a field that real events sometimes lack, and cannot change a value."""

    def accepts(name: str, value: Any) -> bool:
        if value is None and name not in standing.optional_fields:
            return False
        try:
            standing.assess(Overlay(event, {name: ListColumn([value])}))
        except SpotcheckError:
            return False
        return True

    assert standing.model is not None
    space, options = standing.policy.space, standing.options
    fields = (given for name in AMOUNTS if isinstance(given := getattr(options, name), str))
    held = {feature.name for name in fields if (feature := space.schema.find(name))}
    menu = CandidateMoves.of(
        space, standing.model.schema, held, accepts, [*map(matching_values, options.never_inspect)]
    )
    if len(menu.values) * len(space.names) > MAX_CELLS:
        raise TooLargeError(
            f"An attacker has {len(menu.values):,} moves on {len(space.names):,} features, and the "
            f"search takes at most {MAX_CELLS:,} moves × features. Fit with fewer `features`.",
            field="policy",
        )
    return menu
