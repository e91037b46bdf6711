"""Chooses a reply's media type from an Accept header, as real clients write it."""

from collections.abc import Iterable

from werkzeug.datastructures import MIMEAccept
from werkzeug.http import parse_list_header, parse_options_header

_SYNONYMS = {
    "*": "*/*",
    "text/json": "application/json",
    "application/csv": "text/csv",
    "application/ndjson": "application/x-ndjson",
    "application/jsonl": "application/x-ndjson",
    "application/jsonlines": "application/x-ndjson",
    "application/x-jsonlines": "application/x-ndjson",
}


def best_media_type(accept: str, offers: Iterable[str]) -> str | None:
    """The offer that the client likes best, the earliest among equals, or None if it takes none.

    Werkzeug's own parser drops Java's `q=.2`, and matches a type with parameters only to an offer that has
    the same ones. Here parameters other than `q` are ignored.
    """
    ranges = [_media_range(item) for item in parse_list_header(accept) if item]
    return MIMEAccept(ranges or [("*/*", 1)]).best_match(offers)


def _media_range(item: str) -> tuple[str, float]:
    name, parameters = parse_options_header(item.lower())
    try:
        quality = float(parameters.get("q", 1))
    except ValueError:
        quality = 1
    return _SYNONYMS.get(name, name), quality
