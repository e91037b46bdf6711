"""Plain replies."""

from collections.abc import Mapping
from typing import Any

import orjson
from flask import Response


def json_reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    return Response(body, status, headers, content_type="application/json")


def no_content() -> Response:
    reply = Response(status=204)
    del reply.headers["Content-Type"]
    return reply
