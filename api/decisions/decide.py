"""One decision from end to end. HTTP, jobs and the command line all call `decide`."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from blake3 import blake3

from api import calls
from api.bodies import Body, read_body
from api.decisions import caching
from api.decisions.batch import set_up
from api.decisions.options import DecisionOptions, DecisionSchema
from api.decisions.plan import Decision, Plan, make_plan
from api.decisions.solving import solve_once
from api.services import Services
from models.versions import Version

_SCHEMA = DecisionSchema()


def decide(
    services: Services,
    body: Body,
    *,
    idempotency_key: str | None = None,
    started: float | None = None,
    progress: Callable[[str], None] = calls.progress,
) -> tuple[Decision, float]:
    """Returns the decision and the seconds spent solving. `time_limit` counts from `started`.

    `started` is a reading of `time.perf_counter`.
    """
    started = started or time.perf_counter()
    digest = body.digest()
    if plan := _recall_plan(services, digest):
        cached, seconds = True, 0.0
    else:
        plan, cached, seconds = _make_plan(services, body, started, progress)
        if plan.summary["status"] == "optimal":
            caching.keep_plan(services.cache, digest, plan)

    seed = plan.seed
    if seed is None and idempotency_key:
        # Keyed by the server's secret, so that whoever knows the request still cannot foretell the draw.
        retry = f"{digest} {idempotency_key}".encode(errors="backslashreplace")
        seed = int.from_bytes(blake3(retry, key=services.secret).digest())
    decision = plan.decide(np.random.default_rng(seed), cached=cached)
    _audit(decision, seeded=plan.seed is not None)
    return decision, seconds


def _recall_plan(services: Services, digest: str) -> Plan | None:
    """The plan made for the same request, unless its model's name has moved to another version since."""
    plan = caching.find_plan(services.cache, digest)
    if (
        plan
        and plan.model
        and _identify(services.models.resolve(plan.model["ref"])) != plan.model["identity"]
    ):
        return None
    return plan


def _make_plan(
    services: Services, body: Body, started: float, progress: Callable[[str], None]
) -> tuple[Plan, bool, float]:
    versions: dict[str, Version] = {}

    def resolve(ref: str) -> Version:
        """Once, so that an alias that moves meanwhile cannot mix two versions."""
        return versions.get(ref) or versions.setdefault(ref, services.models.resolve(ref))

    def row_order(options: DecisionOptions) -> tuple[str, ...] | None:
        return None if options.model is None else services.models.load(resolve(options.model)).schema.names

    progress("Reading events")
    options, table = read_body(body, _SCHEMA, row_order=row_order)
    version = None if options.model is None else resolve(options.model)
    progress("Scoring")
    batch = set_up(options, table, services.models.load(version) if version else None)
    progress("Solving")
    identity = _identify(version) if version else None
    solved = solve_once(services, batch.game, options, identity, started)
    model = {"ref": options.model, "identity": identity} if version else None
    return make_plan(batch, solved.solution, options, model), solved.cached, solved.seconds


def _identify(version: Version) -> dict[str, Any]:
    return {"name": version.name, "version": version.number, "digest": version.digest}


def _audit(decision: Decision, *, seeded: bool) -> None:
    summary, model = decision.report["summary"], decision.report["model"]
    facts = ("events", "inspected", "budget_total", "budget_used", "status", "utility")
    calls.audit(
        **{name: summary[name] for name in facts},
        cached=decision.report["cached"],
        model=model and f"{model['name']}@{model['version']}",
        seeded=seeded,
    )
