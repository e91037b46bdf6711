"""The shape of an error, for the OpenAPI document."""

from marshmallow import Schema, fields

from api.schemas.fields import described, required


class ProblemSchema(Schema):
    type = fields.String(required=True)
    title = required(fields.String, "The name of the status.")
    status = fields.Integer(required=True)
    detail = required(fields.String, "The cause, and then the remedy.")
    field = described(fields.String, "The option or event field at fault.")
    row = described(fields.Integer, "The position of the event at fault, counted from 0.")
