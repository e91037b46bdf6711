"""Plain replies as Flask's responses."""

from collections.abc import Mapping
from typing import Any

from flask import Response

from api import rendering


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(*rendering.json_reply(content, status, headers))


def no_content() -> Response:
    reply = Response(status=204)
    del reply.headers["Content-Type"]
    return reply
