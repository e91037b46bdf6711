"""Describes in OpenAPI what `api.bodies` reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema, fields

from api.bodies import EventsSchema

_TEXT_TYPES = ("text/csv", "text/tab-separated-values", "application/x-ndjson")
_BINARY_TYPES = ("application/vnd.apache.parquet", "application/octet-stream")


def document_body(
    schema: type[Schema],
    examples: Mapping[str, dict[str, Any]],
    *,
    parameters: Sequence[dict[str, Any]] = (),
) -> dict[str, Any]:
    """Arguments for `blueprint.doc`. `examples` maps a summary to a JSON body; `parameters` adds headers."""
    request = type(schema.__name__.removesuffix("Schema") + "Request", (EventsSchema, schema), {})
    content: dict[str, Any] = {
        "application/json": {
            "schema": {"anyOf": [request, {"type": "array", "items": {"type": ["object", "array"]}}]},
            "examples": {summary: {"value": value} for summary, value in examples.items()},
        }
    }
    content |= {media_type: {"schema": {"type": "string"}} for media_type in _TEXT_TYPES}
    content |= {
        media_type: {"schema": {"type": "string", "format": "binary"}} for media_type in _BINARY_TYPES
    }
    description = (
        "A JSON object holds `events` and the options. Any other body holds only events, and "
        "its options go in the query string, with lists comma-separated and maps as JSON. "
        "Either may be compressed with gzip or deflate."
    )
    return {
        "requestBody": {"required": True, "description": description, "content": content},
        "parameters": [
            *parameters,
            *query_parameters(schema()),
            *query_parameters(EventsSchema(only=["columns"])),
        ],
    }


def query_parameters(schema: Schema) -> list[dict[str, Any]]:
    plugin: Any = MarshmallowPlugin()
    APISpec("", "", "3.1.0", plugins=[plugin])
    parameters = []
    for name, field in schema.fields.items():
        shape = plugin.converter.field2property(field)
        # Swagger UI would send a default or an example, which would clash with the same option in the body.
        for prefilled in ("default", "example", "examples"):
            shape.pop(prefilled, None)
        parameter = {"name": name, "in": "query", "description": shape.pop("description", "")}
        if isinstance(field, fields.Mapping):
            # As text, since Swagger UI fills an object with made-up members and sends those.
            parameter["schema"] = {"type": "string", "contentMediaType": "application/json"}
        else:
            parameter |= {"schema": shape, "explode": False}
        parameters.append(parameter)
    return parameters
