"""POST /v1/fields, which lets a client offer a file's fields without reading the file itself."""

from typing import Any

import numpy as np
from flask import Response
from flask_smorest import Blueprint
from marshmallow import Schema, fields

from api.bodies import read_body
from api.http.app import current_body
from api.http.body_docs import document_body
from api.http.operations import operation
from api.http.replies import json_response
from api.schemas.fields import (
    required,
)
from ingest import Table

MOST_FIELDS = 1000
MOST_LABELS = 50

blueprint = Blueprint("Fields", __name__, description="How a file of events is read.")


class FieldsSchema(Schema):
    """The call has no options."""


class EventFieldSchema(Schema):
    name = fields.String(required=True)
    distinct = required(fields.Integer, "The number of different values.")
    missing = required(fields.Integer, "The number of events without one.")
    probability = required(fields.Boolean, "Whether every event has a number from 0 to 1, as scores do.")
    labels = required(
        fields.List,
        f"The values as labels, if there are at most {MOST_LABELS}.",
        fields.String(),
        allow_none=True,
    )


class FieldsReplySchema(Schema):
    class Meta:
        # As an attribute, it would hide marshmallow's own `fields`.
        include = {"fields": fields.List(fields.Nested(EventFieldSchema), required=True)}  # noqa: RUF012

    events = fields.Integer(required=True)


_EXAMPLE = {"events": [{"id": "a1", "risk": 0.9, "user": {"name": "ann"}}, {"id": "a2", "risk": 0.2}]}
_SCHEMA = FieldsSchema()


@blueprint.post("/v1/fields")
@operation("decide", slot="large")
@blueprint.doc(**document_body(FieldsSchema, {"Nested events": _EXAMPLE}))
@blueprint.response(200, FieldsReplySchema)
def list_fields() -> Response:
    """List the fields of a batch

    Reads the events as every other call does, and describes their first 1,000 fields. Nothing is kept.
    """
    table, _ = read_body(current_body(), _SCHEMA)
    described = [_describe(table, name) for name in table.names[:MOST_FIELDS]]
    return json_response({"events": len(table), "fields": described})


def _describe(table: Table, name: str) -> dict[str, Any]:
    values: np.ndarray
    if numeric := table.is_numeric(name):  # Spelling every number as a label would be slow.
        values = table.numbers([name])[:, 0]
        present = ~np.isnan(values)
    else:
        values = table.categories(name)[0]
        present = values >= 0
    distinct = len(np.unique(values[present]))
    return {
        "name": name,
        "distinct": distinct,
        "missing": int(np.count_nonzero(~present)),
        "probability": numeric and bool(((values >= 0) & (values <= 1)).all()),
        "labels": table.categories(name)[1] if distinct <= MOST_LABELS else None,
    }
