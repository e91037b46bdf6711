"""Describes in OpenAPI what `api.bodies` reads.

Client generators know JSON and bytes, and warn of any other type of body. The service tells a file's format
from its content, so `content` lists those two. The types of text stand in `x-content`, which /docs shows,
and the query string that goes with their examples in `x-query`.
"""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema, fields

from api.schemas.events import EventsSchema
from api.schemas.fields import LabelsField, NamesField, PerEventField

_DESCRIPTION = (
    "A JSON object holds `events` and the options. Or send a file of events as it is (CSV, TSV, NDJSON, a "
    "JSON array, Parquet or a log), under its own media type or as `application/octet-stream`. Its options "
    "go in the query string, with lists comma-separated and maps as JSON. Either may be compressed with gzip "
    "or deflate."
)


def document_body(
    schema: type[Schema],
    examples: Mapping[str, dict[str, Any]],
    *,
    parameters: Sequence[dict[str, Any]] = (),
    name: str | None = None,
    needs_events: bool = True,
) -> dict[str, Any]:
    """Arguments for `blueprint.doc`. `examples` maps a summary to a JSON body; `parameters` adds headers.

    The first example that has events is also given as a file. `name` is that of the body in a client.
    """
    name = name or schema.__name__.removesuffix("Schema") + "Request"
    optional = (
        {} if needs_events else {"events": fields.Raw(metadata=EventsSchema().fields["events"].metadata)}
    )
    request = type(name, (EventsSchema, schema), optional)
    options = dict(next(example for example in examples.values() if "events" in example))
    events, columns = options.pop("events"), options.pop("columns", None)
    content = {
        "application/json": {
            "schema": request,
            "examples": {summary: {"value": value} for summary, value in examples.items()},
        },
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    }
    return {
        "requestBody": {
            "required": needs_events,
            "description": _DESCRIPTION,
            "content": content,
            "x-content": text_content([dict(zip(columns, x, strict=True)) if columns else x for x in events]),
            "x-query": {
                option: value if isinstance(value, list) else _as_text(value)
                for option, value in options.items()
            },
        },
        "parameters": [
            *parameters,
            *query_parameters(schema()),
            *query_parameters(EventsSchema(only=["columns"])),
        ],
    }


def text_content(events: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The media types of text, each with these events as its example."""
    texts = {
        "text/csv": _delimited(events, ","),
        "text/tab-separated-values": _delimited(events, "\t"),
        "application/x-ndjson": "".join(f"{json.dumps(event)}\n" for event in events),
    }
    return {
        media_type: {"schema": {"type": "string"}, "examples": {"A file": {"value": text}}}
        for media_type, text in texts.items()
    }


def query_parameters(schema: Schema) -> list[dict[str, Any]]:
    plugin: Any = MarshmallowPlugin()
    APISpec("", "", "3.1.0", plugins=[plugin])
    parameters = []
    for name, field in schema.fields.items():
        shape = plugin.converter.field2property(field)
        describe_default(shape)
        parameter = {"name": name, "in": "query", "description": shape.pop("description", "")}
        if isinstance(field, fields.Mapping):
            # As text, since Swagger UI fills an object with made-up members and sends those.
            shape = {"type": "string"}
        elif isinstance(field, NamesField | LabelsField):
            shape = {"type": "array", "items": {"type": "string"}}
        elif isinstance(field, PerEventField) or shape.get("type") == ["number", "string"]:
            # A client would repeat the name for an array, and Swagger UI would hold a number to the pattern.
            shape = {"type": ["number", "string"]}
        parameters.append(parameter | {"schema": shape, "explode": False})
    return parameters


def describe_default(shape: dict[str, Any]) -> None:
    """Moves a property's default into its description.

    Generated clients and Swagger UI send a `default` as if the caller had chosen it. It would then clash with
    the same option in the query string, and override the option that a refit inherits.
    """
    if (default := shape.pop("default", None)) is not None:
        shape["description"] = f"{shape.get('description', '')} The default is {_as_text(default)}.".strip()


def _delimited(events: Sequence[Mapping[str, Any]], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(events[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _as_text(value) for name, value in event.items()} for event in events)
    return text.getvalue()


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
