"""Decisions from a standing policy: probabilities with no solve, a draw, and then the cap."""

import random
from typing import Any, NamedTuple

import numpy as np

from api.bodies import Body
from api.schemas.policies import CallOptions, CallSchema
from api.services import Services
from core import calls
from core.arrays import Floats, Integers, Mask
from decisions.batch.decide import luck
from decisions.batch.plan import Columns, Decision, decision_columns, echo_columns
from decisions.case_keys import case_keys, keyed
from decisions.game import Batch
from decisions.policies.budgeting import costs_of
from decisions.policies.limits.charging import Claim, Grant
from decisions.policies.limits.pacing import UNPACED, Limit, bands_of
from decisions.policies.loaded import Standing, open_policy
from decisions.policies.observed_rate import Traffic
from decisions.scoring_model import name_of
from solver.draw import draw

_SCHEMA = CallSchema()
_SYSTEM = random.SystemRandom()


class _Outcome(NamedTuple):
    """The masks have an entry for each case."""

    ordered: Mask  # the inspections that this call orders
    marks: dict[str, Mask]  # columns of the reply
    held_back: int = 0
    grant: Grant | None = None


def decide(services: Services, ref: str, body: Body, *, idempotency_key: str | None = None) -> Decision:
    version, standing = open_policy(services, ref)
    options, table = standing.read(body, _SCHEMA, may_be_empty=True)
    batch, inspection = standing.apply(table, options.id_field)
    costs, cases = costs_of(batch.game), case_keys(batch, services.secret)

    # Under the policy's name and not its version, so that a retry is known also after an alias has moved.
    digest = f"{version.name} {body.digest()}" if idempotency_key else ""
    if len(inspection) == 1 and options.seed is None and not idempotency_key:
        drawn = inspection > _SYSTEM.random()  # Seeding a generator would take longer than the search.
        queue = drawn.nonzero()[0]
    else:
        rng = luck(services, digest, options.seed, idempotency_key)
        drawn = draw(inspection, costs, rng)
        queue = rng.permutation(drawn.nonzero()[0])

    outcome = _Outcome(drawn, {"inspect": drawn})
    if standing.limit:
        retry_key = keyed([digest, idempotency_key], services.secret).hex() if idempotency_key else None
        claim = _claim(standing, batch, queue, cases, retry_key)
        outcome = _under_cap(batch, drawn, services.cap.charge(version.name, standing.limit, claim))

    inspected, spent = int(np.count_nonzero(outcome.ordered)), float(inspection @ costs)
    is_retry = bool(outcome.grant and outcome.grant.is_retry)
    if not is_retry:
        traffic = Traffic(len(table), inspection, costs, cases, inspected, outcome.held_back)
        services.watch.add(version, traffic)
    summary = {"events": len(table), "cases": len(inspection), "budget_used": spent, "inspected": inspected}
    report = {
        "summary": summary,
        "policy": {"name": version.name, "version": version.number},
        "model": name_of(standing.policy.card["model"]),
        "warnings": [*batch.warnings],
    }
    if standing.limit and outcome.grant:
        summary["held_back"] = outcome.held_back
        limited = _limit_report(standing.limit, outcome.grant, outcome.held_back)
        report |= limited | {"warnings": [*limited["warnings"], *batch.warnings]}
    calls.audit(**summary, policy=version.ref, seeded=options.seed is not None, retry=is_retry)
    return Decision(_columns(batch, inspection, outcome, options), report)


def _claim(
    standing: Standing, batch: Batch, drawn: Integers, cases: list[bytes] | None, retry_key: str | None
) -> Claim:
    """`drawn` is shuffled, so that among equals an event's place in the call gives it no advantage."""
    game = batch.game
    values = game.scores * game.attack_value
    bands = bands_of(values, standing.band_edges)
    if game.always_inspect is not None:
        values[game.always_inspect], bands[game.always_inspect] = np.inf, UNPACED
    drawn = drawn[np.argsort(-values[drawn], kind="stable")]
    keys = [cases[case].hex() for case in drawn.tolist()] if cases else []
    return Claim(batch.leads[drawn], bands[drawn], keys, retry_key)


def _under_cap(batch: Batch, drawn: Mask, grant: Grant) -> _Outcome:
    charged, repeats = _cases_of(batch, grant.charged), _cases_of(batch, grant.repeats)
    inspect = charged | repeats
    marks = {"inspect": inspect, "capped": drawn & ~inspect}
    if batch.options.groups_events:
        marks["repeat"] = repeats
    return _Outcome(charged, marks, int(np.count_nonzero(marks["capped"])), grant)


def _cases_of(batch: Batch, rows: list[int]) -> Mask:
    marked = np.zeros(len(batch.table), bool)
    marked[rows] = True
    return marked if batch.cases is None else batch.cases.any(marked)


def _limit_report(limit: Limit, grant: Grant, held_back: int) -> dict[str, Any]:
    warnings = [grant.failure] if grant.failure else []
    if held_back and not warnings:
        cause = "is pacing its inspections, or keeping room for events of higher value"
        warnings.append(
            f"The limit of {limit.count:,} in {limit.per_seconds:g} seconds "
            f"{cause if grant.remaining else 'is reached'}. It held back {held_back:,} of this call's "
            "inspections, marked `capped`, and the policy's promise does not hold for those."
        )
    return {"budget_remaining": grant.remaining, "capped": bool(warnings), "warnings": warnings}


def _columns(batch: Batch, inspection: Floats, outcome: _Outcome, options: CallOptions) -> Columns:
    rows = batch.leads[outcome.ordered] if options.only else np.arange(len(batch.table))
    columns: Columns = {"index": rows} if options.only else {}
    columns |= decision_columns(batch, inspection, rows)
    for name, mark in outcome.marks.items():
        columns[name] = batch.of_events(mark, rows, otherwise=0).astype(bool)
    return columns | echo_columns(batch, options.echo_fields, rows)
