"""Decisions from a standing policy: probabilities with no solve, a draw, and then the cap."""

from typing import Any, NamedTuple

import numpy as np

from core import calls
from core.arrays import Floats, Integers, Mask
from core.retry import Retry
from decisions.draw import draw_cases, seed_for
from decisions.game import Batch
from decisions.hashing import keyed_hash
from decisions.options import ReplyOptions
from decisions.policies.budgeting import costs_of
from decisions.policies.limits.charging import Claim, Grant, charge
from decisions.policies.limits.limit import Limit
from decisions.policies.limits.pacing import UNPACED, bands_of
from decisions.policies.loaded import LoadedPolicy, open_policy
from decisions.reply import Columns, Decision, decision_columns
from decisions.stores import Stores
from ingest import Table
from models.registry import name_of
from storage.records.rates import Cases, Tally


class _Outcome(NamedTuple):
    """The masks have an entry for each case."""

    ordered: Mask  # the inspections that this call orders
    marks: dict[str, Mask]  # columns of the reply
    held_back: int = 0
    grant: Grant | None = None


def decide_by_policy(
    ref: str, events: Table, options: ReplyOptions, stores: Stores, *, retry: Retry | None = None
) -> Decision:
    version, loaded = open_policy(stores, ref)
    batch, inspection = loaded.apply(events, options.id_field)
    costs, cases = costs_of(batch.game), batch.case_hashes(stores.secret)

    # Under the policy's name and not its version, so that a retry is known also after an alias has moved.
    retry = retry and retry._replace(digest=f"{version.name} {retry.digest}")
    queue = draw_cases(inspection, costs, seed_for(options.seed, retry, stores.secret))
    drawn = np.zeros(len(inspection), bool)
    drawn[queue] = True

    outcome = _Outcome(drawn, {"inspect": drawn})
    if loaded.limit:
        retry_key = keyed_hash([retry.digest, retry.key], stores.secret).hex() if retry else None
        claim = _claim(loaded, batch, queue, cases, retry_key)
        outcome = _under_cap(batch, drawn, charge(stores.limits, version.name, loaded.limit, claim))

    inspected, spent = int(np.count_nonzero(outcome.ordered)), float(inspection @ costs)
    is_retry = bool(outcome.grant and outcome.grant.is_retry)
    if not is_retry:
        tally = Tally(len(events), inspected=inspected, held_back=outcome.held_back)
        if cases:
            stores.rates.add(version.ref, tally, Cases(b"".join(cases), costs, inspection * costs))
        else:
            stores.rates.add(version.ref, tally.plus(Tally(0, len(costs), float(costs.sum()), spent)))
    summary = {"events": len(events), "cases": len(inspection), "budget_used": spent, "inspected": inspected}
    report = {
        "summary": summary,
        "policy": {"name": version.name, "version": version.number},
        "model": name_of(loaded.policy.card["model"]),
        "warnings": [*batch.warnings],
    }
    if loaded.limit and outcome.grant:
        summary["held_back"] = outcome.held_back
        limited = _limit_report(loaded.limit, outcome.grant, outcome.held_back)
        report |= limited | {"warnings": [*limited["warnings"], *batch.warnings]}
    calls.audit(**summary, policy=version.ref, seeded=options.seed is not None, retry=is_retry)
    return Decision(_columns(batch, inspection, outcome, options), report)


def _claim(
    loaded: LoadedPolicy, batch: Batch, drawn: Integers, cases: list[bytes] | None, retry_key: str | None
) -> Claim:
    """`drawn` is shuffled, so that among equals an event's place in the call gives it no advantage."""
    if not len(drawn):
        return Claim(drawn, drawn, (), retry_key)
    game = batch.game
    values = game.scores * game.attack_value
    bands = bands_of(values, loaded.band_edges)
    if game.always_inspect is not None:
        values[game.always_inspect], bands[game.always_inspect] = np.inf, UNPACED
    drawn = drawn[np.argsort(-values[drawn], kind="stable")]
    keys = [cases[case].hex() for case in drawn.tolist()] if cases else []
    return Claim(batch.leads[drawn], bands[drawn], keys, retry_key)


def _under_cap(batch: Batch, drawn: Mask, grant: Grant) -> _Outcome:
    if grant.charged or grant.repeats:
        charged, repeats = _cases_of(batch, grant.charged), _cases_of(batch, grant.repeats)
        inspect = charged | repeats
        marks = {"inspect": inspect, "capped": drawn & ~inspect}
    else:
        charged = repeats = np.zeros(len(drawn), bool)
        marks = {"inspect": charged, "capped": drawn}
    if batch.options.groups_events:
        marks["repeat"] = repeats
    return _Outcome(charged, marks, int(np.count_nonzero(marks["capped"])), grant)


def _cases_of(batch: Batch, rows: list[int]) -> Mask:
    marked = np.zeros(len(batch.table), bool)
    marked[rows] = True
    return marked if batch.cases is None else batch.cases.any(marked)


def _limit_report(limit: Limit, grant: Grant, held_back: int) -> dict[str, Any]:
    warnings = []
    if held_back:
        cause = "is pacing its inspections, or keeping room for events of higher value"
        warnings.append(
            f"The limit of {limit.count:,} in {limit.per_seconds:g} seconds "
            f"{cause if grant.remaining else 'is reached'}. It held back {held_back:,} of this call's "
            "inspections, marked `capped`, and the policy's promise does not hold for those."
        )
    return {"budget_remaining": grant.remaining, "capped": bool(warnings), "warnings": warnings}


def _columns(batch: Batch, inspection: Floats, outcome: _Outcome, options: ReplyOptions) -> Columns:
    rows = batch.leads[outcome.ordered] if options.only else np.arange(len(batch.table))
    marks = {
        name: batch.of_events(mark, rows, otherwise=0).astype(bool) for name, mark in outcome.marks.items()
    }
    return decision_columns(batch, inspection, rows, options, dict(marks))
