"""The calls that may run as jobs: each parses what was sent, calls one function and renders the result.

They know nothing of Flask, so a view and a job worker run them alike.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from api import reading
from api.bodies import Body
from api.option_texts import OptionTexts
from api.rendering import Reply, accepted_type, decision_reply, json_reply
from api.roles import require
from api.schemas.decisions import DecisionSchema
from api.schemas.evaluations import EvaluationSchema, FrontierSchema
from api.schemas.policies import AttackSchema, CallSchema
from core import calls
from core.keys import Role
from core.progress import Progress
from decisions.batch.decide import decide, recall
from decisions.policies.attacks.attack import attack_policy
from decisions.policies.decide import decide_by_policy
from decisions.policies.describe import describe
from decisions.policies.fit import fit_policy
from decisions.policies.policy import Policy
from decisions.policies.registry import save_policy
from decisions.stores import Stores
from decisions.training import make_model
from models.model import Model
from simulation.evaluations.evaluate import evaluate
from simulation.evaluations.frontier import trace_frontier
from simulation.simulate import simulate


@dataclass(frozen=True)
class Head:
    """All of a request but its body, as plain values that a job can store."""

    path: dict[str, str] = field(default_factory=dict)  # the names in the path, such as a policy's
    texts: OptionTexts = ()
    media_type: str | None = None
    encoding: str = ""
    accept: str = ""
    idempotency_key: str | None = None
    prefix: str = ""  # of the service's own paths

    def body(self, data: bytes) -> Body:
        return Body.unpack(data, [(name, text) for name, text in self.texts], self.media_type, self.encoding)


Handler = Callable[[Head, Body, Stores, Progress], Reply]

# Building a schema takes longer than deciding on an event.
_DECISION, _EVALUATION, _FRONTIER = DecisionSchema(), EvaluationSchema(), FrontierSchema()
_POLICY_CALL, _ATTACK = CallSchema(), AttackSchema()


def create_decisions(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    media_type, retry = accepted_type(head.accept), body.retry(head.idempotency_key)
    if not (decision := recall(body.digest, stores, retry)):
        progress("Reading events")
        events, options = reading.read_batch(body, _DECISION, stores)
        decision = decide(events, options, stores, progress, retry=retry, cache_key=body.digest)
    reply = decision_reply(decision, media_type)
    reply.headers["Server-Timing"] = f"solve;dur={decision.solve_seconds * 1000:.3f}"
    return reply


def create_evaluation(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    progress("Reading events")
    return json_reply(evaluate(*reading.read_batch(body, _EVALUATION, stores), stores, progress))


def create_frontier(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    progress("Reading events")
    return json_reply(trace_frontier(*reading.read_batch(body, _FRONTIER, stores), stores, progress))


def create_simulation(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    events, options = reading.read_simulation(body)
    if options.policy is not None:  # The learning curve shows where the policy is weak.
        require(calls.caller(), Role.ADMIN)
    return json_reply(simulate(events, options, stores, progress))


def create_model_version(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    def make() -> Model:
        progress("Reading events", 0.0)
        return make_model(*reading.read_training(body), stores, progress)

    version = stores.models.save_once(head.path["name"], body.retry(head.idempotency_key), make)
    calls.audit(model=version.ref)
    location = f"{head.prefix}/v1/models/{version.name}/versions/{version.number}"
    return json_reply(stores.models.describe(version), 201, {"Location": location})


def create_policy_version(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    def make() -> Policy:
        progress("Reading events")
        return fit_policy(*reading.read_batch(body, reading.policy_schema(stores), stores), stores, progress)

    version = save_policy(stores, head.path["name"], body.retry(head.idempotency_key), make)
    calls.audit(policy=version.ref)
    location = f"{head.prefix}/v1/policies/{version.name}/versions/{version.number}"
    return json_reply(describe(stores, version), 201, {"Location": location})


def create_policy_decisions(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    media_type, ref = accepted_type(head.accept), head.path["ref"]
    events, options = reading.read_for_policy(ref, body, _POLICY_CALL, stores, may_be_empty=True)
    decision = decide_by_policy(ref, events, options, stores, retry=body.retry(head.idempotency_key))
    return decision_reply(decision, media_type)


def create_policy_attacks(head: Head, body: Body, stores: Stores, progress: Progress) -> Reply:
    ref = head.path["ref"]
    return json_reply(
        attack_policy(ref, *reading.read_for_policy(ref, body, _ATTACK, stores), stores, progress)
    )
