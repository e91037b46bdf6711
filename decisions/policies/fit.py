"""Fits a standing policy to a reference batch."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from core import calls
from core.errors import InvalidError
from core.progress import Progress, no_progress
from decisions.batch.plan import summarize
from decisions.batch.warnings import warnings_about
from decisions.game import Batch, set_up
from decisions.options import REPLY_OPTIONS
from decisions.policies.budgeting import (
    FEWEST_EVENTS,
    Budgeted,
    budget_share,
    costs_of,
    solve_for_fresh_traffic,
)
from decisions.policies.limits.pacing import band_edges
from decisions.policies.loaded import settings_of
from decisions.policies.options import UNUSED_OPTIONS, PolicyOptions
from decisions.policies.policy import Policy
from decisions.policies.refit import chosen_options
from decisions.stores import Stores
from ingest import Table
from models.model import Model
from models.registry import Identity


def fit_policy(
    events: Table, options: PolicyOptions, stores: Stores, progress: Progress = no_progress
) -> Policy:
    return fit_with_model(events, options, *stores.models.open(options.model), progress)


def fit_with_model(
    events: Table,
    options: PolicyOptions,
    model: Model | None,
    identity: Identity | None,
    progress: Progress = no_progress,
) -> Policy:
    if not len(events):
        raise InvalidError("There are no events. Fit the policy on a batch that has some.", field="events")
    batch = set_up(options, events, model)
    if batch.space is None:
        raise InvalidError(
            "None of the records is an alert. Fit the policy on a log that has some.", field="events"
        )
    progress("Solving", 0.0)
    fit = solve_for_fresh_traffic(
        batch.game,
        calibrate=options.calibrate,
        recurring=_recurring_share(batch),
        time_limit=options.time_limit,
        presolve=options.presolve,
        progress=lambda done: progress("Checking the budget on held-out events", done),
        on_solve=calls.note_solve,
    )
    policy = Policy.fit(batch.space, fit.game, fit.solution, fit.fresh_rule)
    edges = band_edges(
        fit.game.scores * fit.game.attack_value,
        fit.solution.inspection,
        expect_higher=isinstance(options.attack_value, str)
        or bool(options.always_inspect or batch.reading.harm),
    )
    return replace(
        policy,
        settings=settings_of(batch, model, options.limit, edges),
        card={"model": identity, **_card(batch, fit, policy, options)},
    )


def _recurring_share(batch: Batch) -> float | None:
    """The share of the cases in the batch's later half that its earlier half has too. None without cases.

    Logs are in order of time, so a short burst of one alert does not pass for a case that comes back.
    """
    if batch.cases is None or not batch.options.groups_events:
        return None
    cases = batch.cases.of_event
    earlier, later = np.array_split(cases[cases >= 0], 2)
    return float(np.isin(np.unique(later), earlier).mean()) if len(later) else 0.0


def _card(batch: Batch, fit: Budgeted, policy: Policy, options: PolicyOptions) -> dict[str, Any]:
    solved = replace(batch, game=fit.game)
    planned, expected = budget_share(batch.game), fit.expected
    in_force = asdict(batch.options)
    return {
        "limit": in_force.pop("limit"),
        "planned_rate": planned,
        "expected_rate": expected and expected.mean,
        "expected_range": expected and expected.interval,
        "expected_error": expected and expected.error,
        "matching_threshold": _threshold_at(fit, expected.mean if expected else planned),
        "features": [{"name": each.name, "kind": each.kind} for each in policy.space.schema.features],
        "options": {
            name: value
            for name, value in in_force.items()
            if name not in UNUSED_OPTIONS and value not in (None, ())
        },
        "given_options": chosen_options(asdict(options)),
        "summary": summarize(solved, fit.solution) | {"events_kept": len(policy.standing.reference)},
        "warnings": warnings_about(batch, fit.as_asked) + _warnings(fit, planned, options),
    }


def _threshold_at(fit: Budgeted, rate: float) -> float:
    costs = costs_of(fit.game)
    weights = costs if costs.any() else None
    return float(np.quantile(fit.game.scores, max(1 - rate, 0.0), weights=weights, method="inverted_cdf"))


def _warnings(fit: Budgeted, planned: float, options: PolicyOptions) -> list[str]:
    warnings = []
    if fit.expected is None:
        warnings.append(
            f"The rate on fresh traffic is unknown, since checking it takes {FEWEST_EVENTS} or more events "
            "that cost something to inspect. Fit on a few thousand."
        )
    elif fit.expected.interval[0] > planned + 1e-9:
        remedy = "Fit on more events" if options.calibrate else "Switch `calibrate` on"
        warnings.append(
            f"Fresh traffic is expected to spend {fit.expected.mean:.1%} where {planned:.1%} was asked. "
            f"{remedy}, or set a `limit`."
        )
    elif fit.solution.budget_price and fit.expected.mean < 0.75 * planned:
        warnings.append(
            f"Events unlike those of the reference batch are expected to spend only {fit.expected.mean:.1%} "
            f"where {planned:.1%} was asked. Fit on more events, or leave out `features` that never repeat."
        )
    if options.never_inspect:
        warnings.append(
            "An attack that matches `never_inspect` always passes, so the policy promises nothing against an "
            "attacker who can set those fields."
        )
    if options.gap:
        warnings.append("A policy is always solved to the optimum, so `gap` was not used.")
    if unused := [name for name in REPLY_OPTIONS if getattr(options, name) != getattr(PolicyOptions, name)]:
        names = ", ".join(f"`{name}`" for name in unused)
        warnings.append(f"A policy does not store {names}. The options of a reply go with each call.")
    return warnings
