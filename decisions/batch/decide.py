"""One decision from end to end. HTTP, jobs and the command line all call `decide`."""

from collections.abc import Callable

import numpy as np
from blake3 import blake3

from api.bodies import Body
from api.schemas.decisions import DecisionSchema
from api.services import Services
from core import calls
from decisions.batch import caching
from decisions.batch.plan import Decision, Plan, make_plan
from decisions.batch.solving import solve_once
from decisions.game import set_up
from decisions.rules import may_end
from decisions.scoring_model import identify, read_request

_SCHEMA = DecisionSchema()


def decide(
    services: Services,
    body: Body,
    *,
    idempotency_key: str | None = None,
    progress: Callable[[str], None] = calls.progress,
) -> tuple[Decision, float]:
    """Returns the decision and the seconds spent solving."""
    started = calls.started()
    digest = body.digest()
    if plan := _recall_plan(services, digest):
        cached, seconds = True, 0.0
    else:
        plan, cached, seconds = _make_plan(services, body, digest, started, progress)

    decision = plan.decide(luck(services, digest, plan.seed, idempotency_key), cached=cached)
    _audit(decision, seeded=plan.seed is not None)
    return decision, seconds


def luck(
    services: Services, digest: str, seed: int | None, idempotency_key: str | None
) -> np.random.Generator:
    """The randomness of one call: the system's, unless the call has a seed or may be retried."""
    if seed is None and idempotency_key:
        # Keyed by the server's secret, so that whoever knows the request still cannot foretell the draw.
        retry = f"{digest} {idempotency_key}".encode(errors="backslashreplace")
        seed = int.from_bytes(blake3(retry, key=services.secret).digest())
    return np.random.default_rng(seed)


def _recall_plan(services: Services, digest: str) -> Plan | None:
    """The plan made for the same request, unless its model's name has moved to another version since."""
    plan = caching.find_plan(services.cache, digest)
    if plan is None or plan.model is None:
        return plan
    return plan if identify(services.models.resolve(plan.model["ref"])) == plan.model["identity"] else None


def _make_plan(
    services: Services, body: Body, digest: str, started: float, progress: Callable[[str], None]
) -> tuple[Plan, bool, float]:
    progress("Reading events")
    options, table, model, identity = read_request(services, body, _SCHEMA)
    progress("Scoring")
    batch = set_up(options, table, model)
    progress("Solving")
    solved = solve_once(services, batch.game, options, identity, started)
    source = {"ref": options.model, "identity": identity} if model else None
    plan = make_plan(batch, solved.solution, options, source)
    if solved.solution.status == "optimal" and not may_end([*options.always_inspect, *options.never_inspect]):
        caching.keep_plan(services.cache, digest, plan)
    return plan, solved.cached, solved.seconds


def _audit(decision: Decision, *, seeded: bool) -> None:
    summary, model = decision.report["summary"], decision.report["model"]
    facts = ("events", "inspected", "budget_total", "budget_used", "status", "utility")
    calls.audit(
        **{name: summary[name] for name in facts},
        cached=decision.report["cached"],
        model=model and f"{model['name']}@{model['version']}",
        seeded=seeded,
    )
