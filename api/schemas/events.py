"""The events in a JSON body."""

from marshmallow import Schema, fields


class EventsSchema(Schema):
    """The members of a JSON body that are not options."""

    events = fields.Raw(
        required=True,
        metadata={
            "description": "The batch: an array of objects, or an array of rows with `columns`.",
            "type": "array",
            "items": {"anyOf": [{"$ref": "#/components/schemas/Event"}, {"type": "array", "items": {}}]},
        },
    )
    columns = fields.List(
        fields.String(),
        allow_none=True,
        metadata={"description": "The field names, in order, for JSON rows or a CSV with no header."},
    )
