"""Decisions from a standing policy: probabilities with no solve, a draw, and then the cap."""

from dataclasses import replace
from typing import Any

import numpy as np
from blake3 import blake3

from api import calls
from api.bodies import Body
from api.decisions.batch import Batch
from api.decisions.decide import luck
from api.decisions.plan import Columns, Decision, decision_columns, echo_columns
from api.policies.cap import Claim, Grant
from api.policies.describing import model_of
from api.policies.options import CallOptions, CallSchema
from api.policies.pacing import TOP_BAND, Limit, bands_of
from api.policies.standing import Standing, open_policy
from api.policies.watch import Traffic
from api.services import Services
from models.policies.budgeting import costs_of
from solver.arrays import Floats, Integers, Mask
from solver.draw import draw

_SCHEMA = CallSchema()


def decide(services: Services, ref: str, body: Body, *, idempotency_key: str | None = None) -> Decision:
    version, standing = open_policy(services, ref)
    options, table = standing.read(body, _SCHEMA)
    batch, inspection = standing.apply(table, options.id_field)
    digest = f"{version.name} {body.digest()}" if idempotency_key else ""
    rng, costs = luck(services, digest, options.seed, idempotency_key), costs_of(batch.game)
    drawn = draw(inspection, costs, rng)
    cases = _case_keys(batch, services.secret)

    charged, marks, grant = drawn, {"inspect": drawn}, None
    if standing.limit:
        claim = _claim(standing, batch, rng.permutation(np.flatnonzero(drawn)), cases)
        if idempotency_key:
            claim = replace(claim, retry_key=_keyed([digest, idempotency_key], services.secret).hex())
        grant = services.cap.charge(version.name, standing.limit, claim)
        charged, repeats = (_cases_of(batch, rows) for rows in (grant.charged, grant.repeats))
        marks = {"inspect": charged | repeats, "capped": drawn & ~charged & ~repeats}
        marks |= {} if cases is None else {"repeat": repeats}

    held_back = int(np.count_nonzero(marks["capped"])) if grant else 0
    summary = {
        "events": len(table),
        "cases": len(inspection),
        "budget_used": float(inspection @ costs),
        "inspected": int(np.count_nonzero(charged)),
    }
    report: dict[str, Any] = {
        "summary": summary,
        "policy": {"name": version.name, "version": version.number},
        "model": model_of(standing.policy.card),
        "warnings": [],
    }
    if grant and standing.limit:
        summary["held_back"] = held_back
        report |= _limit_report(standing.limit, grant, held_back)
    if not (grant and grant.is_retry):
        traffic = Traffic(len(table), inspection, costs, cases, int(summary["inspected"]), held_back)
        services.watch.add(version, traffic)
    calls.audit(**summary, policy=version.ref, seeded=options.seed is not None)
    return Decision(_columns(batch, inspection, marks, charged, options), report)


def _claim(standing: Standing, batch: Batch, drawn: Integers, cases: list[bytes] | None) -> Claim:
    """`drawn` is shuffled, so that among equals an event's place in the call gives it no advantage."""
    game = batch.game
    values = game.scores * game.attack_value
    bands = bands_of(values, standing.band_edges)
    if game.always_inspect is not None:
        values[game.always_inspect], bands[game.always_inspect] = np.inf, TOP_BAND
    drawn = drawn[np.argsort(-values[drawn], kind="stable")]
    keys = [cases[case].hex() for case in drawn.tolist()] if cases else []
    return Claim(batch.leads[drawn], bands[drawn], keys)


def _case_keys(batch: Batch, secret: bytes) -> list[bytes] | None:
    """What makes each case the same in another call. None if the policy does not group events."""
    options = batch.options
    if not options.groups_events:
        return None
    if batch.space is None:
        return []
    leads, schema = batch.table.take(batch.leads), batch.space.schema
    names = list(options.group_by or [feature.name for feature in schema.categories + schema.texts])
    columns: list[list[Any]] = []
    for codes, labels in map(leads.categories, names):
        columns.append(np.array([*labels, None], object)[codes].tolist())
    if not options.group_by:
        numbers = np.column_stack([leads.numbers(schema.number_names), batch.game.scores.round(12)]) + 0.0
        columns.append([repr(row) for row in numbers.tolist()])
    return [_keyed([names, values], secret) for values in zip(*columns, strict=True)]


def _keyed(parts: list[Any], secret: bytes) -> bytes:
    """So that neither Redis nor a file holds an address, or anything that one could be guessed from."""
    return blake3(ascii(parts).encode(), key=secret).digest(16)


def _cases_of(batch: Batch, rows: list[int]) -> Mask:
    marked = np.zeros(len(batch.table), bool)
    marked[rows] = True
    return marked if batch.cases is None else batch.cases.any(marked)


def _limit_report(limit: Limit, grant: Grant, held_back: int) -> dict[str, Any]:
    warning = grant.failure
    if held_back and not warning:
        cause = "is pacing its inspections, or keeping room for events of higher value"
        warning = (
            f"The limit of {limit.count:,} in {limit.per_seconds:g} seconds "
            f"{cause if grant.remaining else 'is reached'}. It held back {held_back:,} of this call's "
            "inspections, marked `capped`, and the policy's promise does not hold for those."
        )
    return {
        "budget_remaining": grant.remaining,
        "capped": bool(warning),
        "warnings": [warning] * bool(warning),
    }


def _columns(
    batch: Batch, inspection: Floats, marks: dict[str, Mask], charged: Mask, options: CallOptions
) -> Columns:
    rows = batch.leads[charged] if options.only else np.arange(len(batch.table))
    columns: Columns = {"index": rows} if options.only else {}
    columns |= decision_columns(batch, inspection, rows)
    columns |= {name: batch.of_events(mark, rows, otherwise=0).astype(bool) for name, mark in marks.items()}
    return columns | echo_columns(batch, options.echo_fields, rows)
