"""The options of the three policy calls. The schemas drive HTTP, the command line and openapi.yaml alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from marshmallow import Schema, ValidationError, fields, post_load, validates_schema
from marshmallow.validate import OneOf, Range

from api.schemas.decisions import MAX_TIME_LIMIT, DecisionOptions, DecisionSchema
from api.whole_numbers import whole
from decisions.policies.limits.pacing import Limit

MAX_COUNT = 10**9
MAX_WINDOW_SECONDS = 366 * 86400
MAX_EFFORT = 1_000_000


@dataclass(frozen=True, kw_only=True)
class PolicyOptions(DecisionOptions):
    time_limit: float = 120.0
    limit: Limit | None = None
    calibrate: bool = True


@dataclass(frozen=True, kw_only=True)
class CallOptions:
    id_field: str | None = None
    only: str | None = None
    echo_fields: Sequence[str] = ()
    seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    id_field: str | None = None
    against: str = "policy"
    threshold: float | None = None
    effort: int = 10_000
    time_limit: float = 20.0


def _time_limit(default: float, description: str) -> fields.Float:
    allowed = Range(0, MAX_TIME_LIMIT, min_inclusive=False)
    return fields.Float(validate=allowed, load_default=default, metadata={"description": description})


class LimitSchema(Schema):
    count = whole("The most inspections in any `per_seconds`.", 1, MAX_COUNT, required=True)
    per_seconds = fields.Float(required=True, validate=Range(0.1, MAX_WINDOW_SECONDS))
    burst = fields.Float(validate=Range(0, 1, min_inclusive=False), load_default=Limit.burst)


class _LimitField(fields.Dict):
    """A map, and so JSON in a query string."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        return Limit(**LimitSchema().load(super()._deserialize(value, None, None)))


class PolicySchema(DecisionSchema):
    options_class = PolicyOptions

    time_limit = _time_limit(PolicyOptions.time_limit, "Seconds after which the fit gives up.")
    limit = _LimitField(
        metadata={
            "description": 'A hard cap on inspections across all calls: {"count": 20, "per_seconds": 3600}. '
            f"Its `burst` is the share that may be spent at once, by default {Limit.burst}."
        }
    )
    calibrate = fields.Boolean(
        load_default=PolicyOptions.calibrate,
        metadata={"description": "Adjust the budget on held-out events, so that fresh traffic spends it."},
    )

    @validates_schema
    def _refuse_arrays(self, given: dict[str, Any], **_: Any) -> None:
        for name, value in given.items():
            if isinstance(value, np.ndarray):
                raise ValidationError("An array cannot apply to later events, so name a field.", name)


_DECISION = DecisionSchema._declared_fields
_NO_OPTIONS = CallOptions()
_ID_FIELD = fields.String(metadata={"description": "The field to return as `id`. By default the policy's."})


class CallSchema(Schema):
    id_field = _ID_FIELD
    only = _DECISION["only"]  # type: ignore[assignment]  # Marshmallow keeps it apart from its own `only`.
    echo_fields = _DECISION["echo_fields"]
    seed = _DECISION["seed"]

    def load(self, data: Any, **options: Any) -> CallOptions:
        """Most calls give none, and loading nothing takes as long as deciding on an event."""
        return CallOptions(**super().load(data, **options)) if data else _NO_OPTIONS


class AttackSchema(Schema):
    id_field = _ID_FIELD
    against = fields.String(
        validate=OneOf(["policy", "threshold"]),
        metadata={"description": "What to attack: the policy, or for comparison a plain score threshold."},
    )
    threshold = fields.Float(
        validate=Range(0, 1),
        metadata={
            "description": "Attack the rule that inspects every score from this one up. By default the one "
            "that inspects as much of the reference batch as the policy is expected to."
        },
    )
    effort = whole(
        "About how many disguises to try for each event.", 1, MAX_EFFORT, load_default=AttackOptions.effort
    )
    time_limit = _time_limit(AttackOptions.time_limit, "Seconds, which the events share.")

    @post_load
    def _to_options(self, given: dict[str, Any], **_: Any) -> AttackOptions:
        if "threshold" in given and given.setdefault("against", "threshold") != "threshold":
            raise ValidationError("It goes only with `against` threshold.", "threshold")
        return AttackOptions(**given)
