"""The shape of a job, for the OpenAPI document."""

from marshmallow import Schema, fields, validate

from api.schemas.fields import described, required
from api.schemas.replies.problems import ProblemSchema


class ProgressSchema(Schema):
    step = fields.String(required=True)
    fraction = required(fields.Float, "From 0 to 1, if known.", allow_none=True)


class JobSchema(Schema):
    id = fields.String(required=True)
    status = fields.String(
        required=True, validate=validate.OneOf(["queued", "running", "succeeded", "failed", "cancelled"])
    )
    call = required(fields.String, "The method and the path.")
    created = fields.DateTime(required=True)
    progress = fields.Nested(ProgressSchema)
    ended = fields.DateTime()
    expires = fields.DateTime()
    result_url = described(fields.String, "Serves the reply as the call would have.")
    result = described(fields.Raw, "The reply, if the call succeeded and answered in JSON.")
    error = fields.Nested(ProblemSchema)
