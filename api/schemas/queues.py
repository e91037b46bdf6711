"""The options of review queues and of the calls on them."""

from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load
from marshmallow.validate import Length, OneOf, Range

from api.schemas.decisions import GameSchema, check_scoring
from api.schemas.fields import choice, described, refuse_arrays, share, whole
from decisions.queues.options import DAY, NOT_FOR_QUEUES, STATES, TERMS, VERDICTS, CaseQuery, QueueOptions

MAX_REVIEWS = 10_000
_YEAR = 366 * DAY
_LAST_TIME = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


class _TimeField(fields.DateTime):
    """RFC 3339, loaded as seconds since 1970. A time without an offset is in UTC."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, str) and value[-6:-5] == " " and len(value) > 19:
            value = f"{value[:-6]}+{value[-5:]}"  # A query string reads an unescaped plus as a space.
        moment = super()._deserialize(value.upper() if isinstance(value, str) else value, *args, **kwargs)
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        if not 0 <= seconds < _LAST_TIME:
            raise ValidationError("Not a time between the years 1970 and 9000.")
        return seconds


def _span(description: str, name: str, most: float) -> Any:
    allowed = Range(0, most, min_inclusive=False)
    return described(fields.Float, description, validate=allowed, load_default=getattr(QueueOptions, name))


class QueueSchema(GameSchema):
    class Meta:
        exclude = NOT_FOR_QUEUES

    distance = choice(
        "How far apart two cases are.", ["mixed", "hamming"], load_default=QueueOptions.distance
    )
    reviews_per_hour = described(
        fields.Float,
        "The team's capacity, from which reviews accrue.",
        validate=Range(0, MAX_REVIEWS, min_inclusive=False),
    )
    expire_after = _span("Seconds that a case waits for a review.", "expire_after", _YEAR)
    lease_seconds = _span("A case that gets no verdict in this time is open again.", "lease_seconds", _YEAR)
    audit_fraction = share(
        "The share of reviews that go to a random sample of the cases that would otherwise expire unseen.",
        load_default=QueueOptions.audit_fraction,
    )
    deduplicate_by = described(
        fields.String,
        "A field that identifies an alert. One that is sent again within a week changes nothing.",
    )
    host_field = described(
        fields.String,
        "The field that names the host, about which verdicts teach. By default the preset's, or else the "
        "field of `group_by` that is named like one, or its second.",
    )
    keep_days = _span("How long closed and expired cases are kept.", "keep_days", 36_600)
    max_open_cases = whole(
        "Past this many open cases, the lowest expire.", 1, 250_000, load_default=QueueOptions.max_open_cases
    )
    clock = choice(
        "With caller, each POST gives the time as `at`, and reads use the latest one given. For replays.",
        ["server", "caller"],
        load_default=QueueOptions.clock,
    )
    term_weights = described(
        fields.Dict,
        f'Scales terms of the priority, each 1 by default: {", ".join(TERMS)}. {{"novelty": 0}} is off.',
        fields.String(validate=OneOf(TERMS)),
        fields.Float(validate=Range(0, 10)),
    )

    @post_load
    def _to_options(self, given: dict[str, Any], **_: Any) -> QueueOptions:
        refuse_arrays(self, given)
        if given.keys() & {"model", "score_map", "score_range"}:
            check_scoring(given)
        return QueueOptions(**given)


class TimedSchema(Schema):
    at = described(_TimeField, "The time of this call, in RFC 3339, if the queue's `clock` is caller.")


class ReviewsSchema(TimedSchema):
    count = whole(
        "The most cases to hand out. By default as many as `reviews_per_hour` has accrued.", 0, MAX_REVIEWS
    )
    seed = whole("Makes the draw repeatable. For tests only: whoever knows it can predict it.", 0, 2**63 - 1)


class SpanSchema(Schema):
    since = described(_TimeField, "The start of the span, as a date or in RFC 3339.")
    until = described(_TimeField, "The end of the span.")


class CaseQuerySchema(SpanSchema):
    state = described(fields.List, "Only cases in these states.", fields.String(validate=OneOf(STATES)))
    verdict = described(
        fields.List, "Only cases with these verdicts.", fields.String(validate=OneOf(VERDICTS))
    )
    search = described(
        fields.String, "Only cases with this text in their events or note.", validate=Length(max=200)
    )
    before = described(fields.String, "The `next` of the page before.")
    limit = whole("The most cases on a page.", 1, MAX_REVIEWS, load_default=CaseQuery.limit)

    @post_load
    def _to_query(self, given: dict[str, Any], **_: Any) -> CaseQuery:
        return CaseQuery(**given)
