"""Options that come as text, in a query string or on the command line, and their loading by a schema."""

import difflib
import traceback
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from marshmallow import Schema, ValidationError, fields

from core.errors import InvalidError

OptionTexts = Sequence[tuple[str, str]]  # (name, text), in the order given


def load_texts(texts: OptionTexts, schema: Schema) -> Any:
    return load_options(schema, parse_texts(texts, schema.fields))


def parse_texts(texts: OptionTexts, known: Mapping[str, fields.Field]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for name, text in texts:
        field = known.get(name)
        if isinstance(field, fields.List):
            given.setdefault(name, []).extend(_parse_list(name, text))
        elif name in given:
            raise InvalidError(f"`{name}` is given twice. Give it once.", field=name)
        else:
            given[name] = _parse_json_option(name, text) if isinstance(field, fields.Mapping) else text
    return given


def _parse_list(name: str, text: str) -> Iterable[Any]:
    # JSON is the way to write an item that holds a comma.
    if text.lstrip().startswith('["'):
        return _parse_json_option(name, text)
    return [item.strip() for item in text.split(",") if item.strip()]


def _parse_json_option(name: str, text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InvalidError(
            f'`{name}` is not valid JSON ({error.msg}). Write a map as {{"name": 1}}. In a URL it needs '
            "encoding, which curl --url-query does.",
            field=name,
        ) from error


def merge_options(members: dict[str, Any], query: dict[str, Any]) -> dict[str, Any]:
    # Many clients write an unset option as null.
    given = {name: value for name, value in members.items() if value is not None}
    for name in query:
        if name in given:
            raise InvalidError(f"`{name}` is both in the JSON request and outside it. Keep one.", field=name)
    return given | query


def load_options(schema: Schema, given: dict[str, Any]) -> Any:
    """What `schema` loads, or an error that names the first option at fault and says what it is for."""
    for name in given:
        if name not in schema.fields:
            raise _unknown_option(name, list(schema.fields))
    try:
        return schema.load(given)
    except ValidationError as error:
        traceback.clear_frames(error.__traceback__)  # Marshmallow's frame and its error hold each other.
        name, problems = next(iter(error.normalized_messages().items()))
        if name not in schema.fields:
            raise InvalidError(_first_problem(problems)) from error
        meaning = schema.fields[name].metadata.get("description", "")
        raise InvalidError(f"`{name}`: {_first_problem(problems)} {meaning}".strip(), field=name) from error


def _unknown_option(name: str, known: list[str]) -> InvalidError:
    name = name[:100]
    close = difflib.get_close_matches(name.lower(), known, n=1)
    remedy = f"Did you mean `{close[0]}`?" if close else f"The options are: {', '.join(known)}."
    return InvalidError(f"`{name}` is not an option. {remedy}", field=name)


def _first_problem(problems: Any) -> str:
    """Marshmallow nests messages under list positions and map keys, then under "key" or "value"."""
    if isinstance(problems, dict):
        place, inner = next(iter(problems.items()))
        prefix = "" if place in ("key", "value") else f"At {place!r:.100}: "
        return prefix + _first_problem(inner)
    return _first_problem(problems[0]) if isinstance(problems, list) else str(problems)
