"""Errors and logs."""

import json
import logging
import socket

import pytest

from api.server.logs import JsonFormatter
from tests.support.calls import batch, problem


@pytest.mark.parametrize(
    ("method", "path", "status", "remedy"),
    [
        ("GET", "/v2/anything", 404, "/docs"),
        ("GET", "/v1//models", 404, "/docs"),
        ("GET", "/v1/decisions", 405, "Use POST"),
        ("GET", "/v1/models?" + "x" * 9000, 414, "JSON body"),
        ("GET", "/v1/models/absent/versions/1", 404, "demo"),
    ],
    ids=["path", "slashes", "method", "long URL", "model"],
)
def test_every_error_is_a_problem_with_a_remedy(client, method, path, status, remedy):
    assert remedy in problem(client.request(method, path), status)["detail"]


def test_a_decision_writes_one_audit_line_under_its_request_id(server):
    reply = server.client.post("/v1/decisions", json=batch(), headers={"X-Request-Id": "ticket-4711"})
    (line,) = server.log_lines(request_id=reply.headers["X-Request-Id"])
    summary = reply.json()["summary"]
    assert (line["request_id"], line["message"], line["events"]) == ("ticket-4711", "audit", 20)
    assert (line["inspected"], line["budget_used"]) == (summary["inspected"], summary["budget_used"])


def test_a_request_id_that_is_not_plain_is_replaced(client):
    assert client.get("/healthz", headers={"X-Request-Id": 'a "b"'}).headers["X-Request-Id"].isalnum()


def test_every_log_line_is_json(server):
    assert len(server.log_lines()) == len(server.log().splitlines())


def test_no_query_string_is_logged_even_for_debugging(start_server):
    server = start_server(log_level="debug")
    line = b"POST /v1/decisions?never_inspect=confidential"
    endings = (
        b"",
        b" HTTP/1.1\r\nReferer: /?confidential",
        b" x y\r\n\r\n",
        b" HTTP/1.1\r\nHost: localhost\r\n\r\n",
    )
    for ending in endings:
        with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
            connection.sendall(line + ending)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(4096)
    assert server.log_lines(route="/v1/decisions")
    assert "confidential" not in server.log()


def test_an_exception_is_logged_without_its_message():
    with pytest.raises(ValueError, match="confidential") as raised:
        float("confidential")
    record = logging.makeLogRecord({"msg": "failed", "exc_info": (raised.type, raised.value, raised.tb)})
    line = JsonFormatter().format(record)
    assert json.loads(line)["exception"]["type"] == "ValueError"
    assert "confidential" not in line
