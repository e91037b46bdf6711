"""The best disguise of each event against a stored policy, or against a threshold on its classifier."""

import statistics
import time
from typing import Any

import numpy as np

from core import calls
from core.arrays import Floats
from core.errors import InvalidError, SpotcheckError, TooLargeError
from core.progress import Progress, no_progress
from decisions.options import AMOUNTS
from decisions.policies.attacks.moves import CandidateMoves
from decisions.policies.attacks.search import Defence, best_attack
from decisions.policies.loaded import LoadedPolicy, open_policy
from decisions.policies.options import AttackOptions
from decisions.rules import matching_values
from decisions.stores import Stores
from ingest import Table
from ingest.table.columns import ListColumn
from ingest.table.overlay import Overlay
from models.registry import name_of

MAX_EVENTS = 1000
MAX_CELLS = 50_000_000  # moves × features


def attack_policy(
    ref: str, table: Table, options: AttackOptions, stores: Stores, progress: Progress = no_progress
) -> dict[str, Any]:
    version, loaded = open_policy(stores, ref)
    report = find_attacks(loaded, table, options, progress)
    calls.audit(policy=version.ref, attacked=len(table))
    named = {"name": version.name, "version": version.number}
    return report | {"policy": named, "model": name_of(loaded.policy.card["model"])}


def find_attacks(
    loaded: LoadedPolicy, table: Table, options: AttackOptions, progress: Progress = no_progress
) -> dict[str, Any]:
    deadline = time.monotonic() + options.time_limit
    if len(table) > MAX_EVENTS:
        raise TooLargeError(f"One call attacks at most {MAX_EVENTS:,} events. Send a sample.", field="events")
    table = loaded.complete(table)
    threshold = _threshold(loaded, options)
    defence = loaded.assess if threshold is None else _threshold_defence(loaded, threshold)
    scores, inspection = defence(table)
    menu = _menu(loaded, table.take([0]))
    values = loaded.attack_values(table)
    id_field = options.id_field or loaded.options.id_field

    attacks: list[dict[str, Any]] = []
    hurried = 0
    for row in range(len(table)):
        progress("Searching", row / len(table))
        now = time.monotonic()
        due = now + (deadline - now) / (len(table) - row)
        found = best_attack(
            loaded.policy, defence, menu, table.take([row]), effort=options.effort, deadline=due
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


def _threshold(loaded: LoadedPolicy, options: AttackOptions) -> float | None:
    if loaded.model is None:
        raise InvalidError(
            "This policy takes its scores from the events, so nothing says what a disguise would score. Fit "
            "it with a `model`, or use `best_response` in a decision, which looks within the batch.",
            field="policy",
        )
    if options.against == "policy":
        return None
    return loaded.policy.card["matching_threshold"] if options.threshold is None else options.threshold


def _threshold_defence(loaded: LoadedPolicy, threshold: float) -> Defence:
    def defend(table: Table) -> tuple[Floats, Floats]:
        assert loaded.model is not None
        scores = loaded.model.score(table)
        return scores, (scores >= threshold).astype(np.float64)

    return defend


def _menu(loaded: LoadedPolicy, event: Table) -> CandidateMoves:
    """An attacker may leave out only a field that real events sometimes lack, and cannot change a value."""

    def accepts(name: str, value: Any) -> bool:
        if value is None and name not in loaded.optional_fields:
            return False
        try:
            loaded.assess(Overlay(event, {name: ListColumn([value])}))
        except SpotcheckError:
            return False
        return True

    assert loaded.model is not None
    space, options = loaded.policy.space, loaded.options
    fields = (given for name in AMOUNTS if isinstance(given := getattr(options, name), str))
    held = {feature.name for name in fields if (feature := space.schema.find(name))}
    menu = CandidateMoves.of(
        space, loaded.model.schema, held, accepts, [*map(matching_values, options.never_inspect)]
    )
    if len(menu.values) * len(space.names) > MAX_CELLS:
        raise TooLargeError(
            f"An attacker has {len(menu.values):,} moves on {len(space.names):,} features, and the "
            f"search takes at most {MAX_CELLS:,} moves × features. Fit with fewer `features`.",
            field="policy",
        )
    return menu
