"""The shapes of the queue calls' replies, and examples of their requests, for the OpenAPI document."""

from functools import partial
from typing import Any

from marshmallow import Schema, fields

from api.schemas.fields import choice, described, required
from decisions.queues.options import STATES, VERDICTS
from decisions.queues.verdicts import TAKE_BACK

_count = partial(required, fields.Integer)
_optional = partial(required, allow_none=True)


def _many(schema: type[Schema], description: str) -> Any:
    return required(fields.List, description, fields.Nested(schema))


class BacklogSchema(Schema):
    open = _count("Cases that wait for a review.")
    in_review = _count("Cases that are handed out and have no verdict yet.")
    oldest_seconds = _optional(fields.Float, "The age of the oldest open case.")


class ReviewQueueSchema(Schema):
    name = fields.String(required=True)
    created = fields.DateTime(required=True)
    now = _optional(fields.DateTime, "The time by the queue's clock.")
    options = required(fields.Dict, "Its options, defaults included, as PUT takes them.")
    backlog = fields.Nested(BacklogSchema, required=True)


class QueueListSchema(Schema):
    queues = _many(ReviewQueueSchema, "By name.")


class CaseSchema(Schema):
    case_id = fields.String(required=True)
    state = choice("Where the case is.", STATES, required=True)
    key = required(fields.Dict, "The fields that its events share.")
    kind = required(fields.String, "What kind of alert it is: its key's first field, and the tool's title.")
    host = _optional(fields.Raw, "The host that it is about, if that is known.")
    count = _count("Its events.")
    first_seen = required(fields.DateTime, "When its first event arrived.")
    last_seen = required(fields.DateTime, "When its last event arrived.")
    expires = _optional(fields.DateTime, "When an open case expires, or when an expired one did.")
    handed_out = _optional(fields.DateTime, "When it was last handed out.")
    lease_ends = _optional(fields.DateTime, "When a case in review is open again.")
    judged = _optional(fields.DateTime, "When it got its verdict.")
    score = required(
        fields.Float, "The probability that it is malicious, when it was handed out or else now."
    )
    inspection_probability = _optional(fields.Float, "The chance with which it was drawn.")
    chosen_by = _optional(fields.String, "rule, policy or audit.")
    reasons = required(fields.List, "What moved its score or its probability.", fields.String())
    verdict = _optional(fields.String, "malicious, benign or unsure.")
    note = _optional(fields.String, "The analyst's note.")
    events = required(
        fields.List,
        "Up to five whole events: the first, last, highest-scoring and most unlike.",
        fields.Dict(),
    )


class CasePageSchema(Schema):
    cases = _many(CaseSchema, "The newest first.")
    next = _optional(fields.String, "The `before` of the next page, if there is one.")


class _ChangeSchema(Schema):
    warnings = fields.List(fields.String(), required=True)


class IntakeSummarySchema(Schema):
    events = _count("The records that were read.")
    alerts = _count("Those that joined or opened a case.")
    duplicates = _count("Those that `deduplicate_by` knew already.")
    new_cases = _count("The cases that they opened.")
    open_cases = _count("The backlog after this call.")


class IntakeSchema(_ChangeSchema):
    case_ids = required(
        fields.List,
        "One for each event, in order. Null for a record that is no alert.",
        fields.String(allow_none=True),
    )
    summary = fields.Nested(IntakeSummarySchema, required=True)


class ReviewsReplySchema(_ChangeSchema):
    reviews = _many(CaseSchema, "The cases that are now yours, until their leases end.")
    summary = required(fields.Dict, "The counts `reviews` and `open_cases`.", values=fields.Integer())


class VerdictSchema(Schema):
    case_id = fields.String(required=True)
    verdict = choice(f"{TAKE_BACK} takes an earlier verdict back.", [*VERDICTS, TAKE_BACK], required=True)
    note = described(fields.String, "Free text. Without one, the case keeps its note.")


class VerdictsReplySchema(_ChangeSchema):
    summary = required(fields.Dict, "The counts `verdicts` and `corrected`.", values=fields.Integer())


class _FlowSchema(Schema):
    events = _count("Alerts that arrived.")
    cases = _count("Cases that were opened.")
    expired = _count("Cases that expired, and have had no review or verdict since.")
    reviews = _count("Cases that were handed out.")
    malicious = _count("Malicious verdicts.")


class StepSchema(_FlowSchema):
    start = fields.DateTime(required=True)


class WaitBandSchema(Schema):
    up_to_seconds = _optional(fields.Integer, "Null for the last band.")
    reviews = fields.Integer(required=True)


class WaitSchema(Schema):
    mean_seconds = _optional(fields.Float, "From a case's first event to its review.")
    histogram = _many(WaitBandSchema, "Reviews by their wait.")


KindSchema = Schema.from_dict(
    {"kind": fields.String(required=True)}
    | {x: fields.Integer(required=True) for x in ("reviews", *VERDICTS)},
    name="KindSchema",
)


class MissedSchema(Schema):
    estimate = _optional(
        fields.Float, "Malicious cases that expired unseen. Null until an audit has a verdict."
    )
    low = required(fields.Float, "The start of its 95% interval.")
    high = required(fields.Float, "The end of that interval.")
    expired = _count("The cases that it is about.")
    audits = _count("The audits that it rests on.")
    malicious_audits = _count("Those of them that were malicious.")
    note = described(fields.String, "Why the interval is wide, if there are few audits.")


class QueueReportSchema(_FlowSchema):
    queue = fields.String(required=True)
    since = fields.DateTime(required=True)
    until = fields.DateTime(required=True)
    overflowed = _count("Those of the expired cases that went early, because of `max_open_cases`.")
    excused = _count("Cases under `never_inspect` that ended. They are not counted as expired.")
    reviews_by = required(fields.Dict, "Reviews by `chosen_by`.", values=fields.Integer())
    verdicts = required(fields.Dict, "The count of each verdict.", values=fields.Integer())
    malicious_share = _optional(fields.Float, "Of the reviews that were judged malicious or benign.")
    backlog = fields.Nested(BacklogSchema, required=True)
    wait = fields.Nested(WaitSchema, required=True)
    noisiest_kinds = _many(KindSchema, "The kinds that cost the most reviews for each find.")
    missed = fields.Nested(MissedSchema, required=True)
    step_seconds = _count("The length of each step of `timeline`.")
    timeline = _many(StepSchema, "The span, step by step.")


QUEUE_EXAMPLE = {"group_by": ["rule", "host"], "reviews_per_hour": 20}
EVENTS_EXAMPLE = {"events": [{"rule": "port scan", "host": "web1"}, {"rule": "new admin", "host": "dc1"}]}
VERDICTS_EXAMPLE = [
    {"case_id": "c3f9a01-2", "verdict": "malicious", "note": "Nobody asked for this account."}
]
