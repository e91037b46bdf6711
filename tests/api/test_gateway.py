"""The shipped nginx configuration, inside a main one that logs all that it can."""

import http.client
import json
import re
import socket
from types import SimpleNamespace

import pytest

from api.schemas.decisions import MAX_TIME_LIMIT
from tests.support.calls import batch, problem
from tests.support.processes import ROOT, Gateway, free_port, wait_until

PATH = "/v1/decisions?never_inspect=confidential"


@pytest.fixture
def start_gateway(require, tmp_path, cleanup):
    def start(port, **options):
        upstream = SimpleNamespace(port=port)
        return cleanup.enter_context(Gateway(tmp_path, [upstream], require("nginx"), **options))

    return start


def assert_logged_without_the_query(gateway, status, request_id):
    (line,) = wait_until(lambda: gateway.log_lines(request_id=request_id))
    assert line["http_status"] == status
    assert "confidential" not in gateway.log()


@pytest.mark.parametrize(
    ("head", "status"),
    [
        (f"POST {PATH} HTTP/1.1\r\nContent-Length: many", 400),
        (f"POST /../..{PATH} HTTP/1.1", 400),
        ("GET /_problem?confidential HTTP/1.1", 404),
        (f"TRACE {PATH} HTTP/1.1", 405),
        (f"POST {PATH} HTTP/1.1\r\nContent-Length: 300000000", 413),
        (f"POST {PATH} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n20000000\r\nrisk", 413),
        (f"POST {PATH}{'x' * 9000} HTTP/1.1", 414),
        (f"POST {PATH} HTTP/1.1\r\nCookie: {'x' * 9000}", 431),
        (f"POST {PATH} HTTP/1.1\r\nTransfer-Encoding: gzip", 501),
        (f"POST {PATH} HTTP/1.1", 502),
        (f"POST {PATH} HTTP/2.0", 505),
    ],
    ids=lambda value: str(value)[:4],
)
def test_the_gateways_own_errors_are_problems(start_gateway, head, status):
    gateway = start_gateway(free_port())
    with socket.create_connection(("127.0.0.1", gateway.port), timeout=30) as connection:
        connection.sendall(f"{head}\r\n\r\n".replace("\r\n", "\r\nHost: localhost\r\n", 1).encode())
        with http.client.HTTPResponse(connection) as reply:
            reply.begin()
            document = json.loads(reply.read())
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert document["status"] == status
    assert document["title"] != "Internal Server Error"
    assert ("Retry-After" in reply.headers) == (status == 502)
    assert_logged_without_the_query(gateway, status, reply.headers["X-Request-Id"])


def test_a_silent_service_is_a_problem(start_gateway):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        gateway = start_gateway(silent.getsockname()[1], edit=lambda site: site.replace(" 3h;", " 100ms;"))
        reply = gateway.client.post(PATH, json=batch())
    problem(reply, 504)
    assert_logged_without_the_query(gateway, 504, reply.headers["X-Request-Id"])


def test_the_services_replies_pass_through_and_no_query_is_logged(start_gateway, server):
    gateway = start_gateway(server.port)
    assert gateway.client.post("/v1/decisions?id_field=risk", json=batch(1000)).is_success
    assert "demo" in problem(gateway.client.get("/v1/models/absent/versions/1?id_field"), 404)["detail"]
    assert "id_field" not in gateway.log() + server.log()


def test_the_gateway_outwaits_the_longest_call():
    hours = re.search(r"proxy_read_timeout (\d+)h;", (ROOT / "deploy" / "nginx.conf").read_text())[1]
    assert int(hours) * 3600 > 2.5 * MAX_TIME_LIMIT
