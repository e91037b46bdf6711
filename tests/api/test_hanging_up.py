"""A caller who closes the connection stops its solve, and harms nobody else's."""

import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.calls import batch, metric
from tests.support.processes import Server, wait_until

# Evenly spread, with cheap disguises and costly attacks: solving takes far longer than any test here waits.
EVENTS, OPTIONS = 300_000, {"adaptive_share": 1, "evasion_cost": 0.05, "attack_value": 10}
HARD = json.dumps(batch(EVENTS, features=12, budget_fraction=0.3, **OPTIONS)).encode()
TO_BE_SOLVING = 2  # seconds


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("hanging_up"), max_solves=2) as server:
        yield server


def send(server, path, request_id, version="1.1", body=HARD):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = f"POST {path} HTTP/{version}\r\nHost: localhost\r\nX-Request-Id: {request_id}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    return connection


def logged(server, request_id):
    (line,) = wait_until(lambda: server.log_lines(request_id=request_id))
    return line["logger"], line["http_status"]


@pytest.mark.parametrize(
    ("call", "version"),
    [("decisions", "1.0"), ("evaluations", "1.1"), ("frontiers", "1.1"), ("policies/hard/versions", "1.1")],
)
def test_the_solve_stops_and_is_not_audited(own_server, call, version):
    with send(own_server, f"/v1/{call}?time_limit=3600", call[:8], version):
        time.sleep(TO_BE_SOLVING)
    assert logged(own_server, call[:8]) == ("api.requests", 499)
    assert metric(own_server.client, "spotcheck_requests_total", status="499") >= 1


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_caller_who_only_stops_sending_gets_an_ordinary_reply(own_server, version):
    with send(
        own_server, "/v1/decisions?time_limit=2&only=inspected", f"half{version}", version
    ) as connection:
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as stream:
            assert stream.readline() == f"HTTP/{version} 200 OK\r\n".encode()
            http.client.parse_headers(stream)
            assert json.load(stream)["summary"]["events"] == EVENTS
    assert logged(own_server, f"half{version}") == ("audit", 200)


def test_a_call_that_shared_the_solve_gets_its_own(own_server):
    path = "/v1/decisions?time_limit=6&only=inspected"
    with ThreadPoolExecutor() as pool:
        with send(own_server, path, "first"):
            time.sleep(TO_BE_SOLVING / 2)
            second = pool.submit(own_server.client.post, path, content=HARD)
            time.sleep(TO_BE_SOLVING)
        reply = second.result().raise_for_status().json()
    assert logged(own_server, "first") == ("api.requests", 499)
    assert (reply["cached"], reply["summary"]["status"]) == (False, "time_limit")


def test_a_call_that_waits_for_anothers_solve_leaves_without_stopping_it(own_server):
    with send(own_server, "/v1/decisions?time_limit=3600", "solving"):
        time.sleep(2 * TO_BE_SOLVING)
        with send(own_server, "/v1/decisions?time_limit=3600", "waiting"):
            time.sleep(TO_BE_SOLVING)
        assert logged(own_server, "waiting") == ("api.requests", 499)
        assert not own_server.log_lines(request_id="solving")
