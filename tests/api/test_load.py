import contextlib
import gzip
import http.client
import json
import signal
import socket

import pytest

from tests.support.calls import HeldCall, batch, problem
from tests.support.processes import Server, wait_until

LARGE = 300_000
CSV_OPTIONS = {"scores": "risk", "budget_total": 1}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    settings = {"workers": 2, "max_solves": 1, "max_waiting": 1, "wait_seconds": 0.3, "max_body_mb": 1}
    with Server(tmp_path_factory.mktemp("tight"), **settings) as server:
        yield server


def post_large(server):
    return server.client.post("/v1/decisions", content=json.dumps(batch()) + " " * LARGE)


def hold_the_slot(server):
    held = HeldCall(server, "/v1/decisions", batch(), padding=LARGE)
    wait_until(lambda: post_large(server).status_code == 503)
    return held


def test_with_every_slot_taken_large_calls_are_told_to_retry_and_small_ones_answer(tight):
    with hold_the_slot(tight) as held:
        refused = post_large(tight)
        problem(refused, 503)
        assert int(refused.headers["Retry-After"]) > 0
        problem(tight.client.post("/v1/decisions", content=gzip.compress(json.dumps(batch()).encode())), 503)
        assert tight.client.post("/v1/decisions", json=batch()).is_success
        assert tight.client.get("/readyz").is_success
        assert held.finish()[0] == 200
    assert post_large(tight).is_success


def test_stalled_clients_hold_up_nobody_else(tight):
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(HeldCall(tight, "/v1/decisions", batch())) for _ in range(8)]
        assert tight.client.post("/v1/decisions", json=batch()).is_success
        assert [call.finish()[0] for call in reversed(stalled)] == [200] * 8


def test_a_client_that_hangs_up_frees_its_slot(tight):
    hold_the_slot(tight).__exit__()
    assert wait_until(lambda: post_large(tight).is_success)


def rows(count):
    return b"risk,size\n" + b"0.5,123456\n" * count


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["with a length", "chunked"])
def test_a_body_is_read_whole_or_refused_and_never_cut_short(tight, send):
    fits = tight.client.post("/v1/decisions", params=CSV_OPTIONS, content=send(rows(30_000)))
    assert len(fits.json()["decisions"]) == 30_000
    too_large = tight.client.post("/v1/decisions", params=CSV_OPTIONS, content=send(rows(100_000)))
    assert "1 MiB" in problem(too_large, 413)["detail"]


def test_a_client_that_sends_all_before_it_reads_still_sees_the_refusal(tight):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", tight.port, timeout=30)) as connection:
        for body, status in ((bytes(30_000_000), 413), (json.dumps(batch()), 200)):
            connection.request("POST", "/v1/decisions", body)
            with connection.getresponse() as reply:
                assert (reply.status, bool(reply.read())) == (status, True)


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 999\r\n\r\n" + rows(3), 400),
        (b"Transfer-Encoding: chunked\r\n\r\nff\r\n" + rows(3), 400),
        (b"Transfer-Encoding: chunked\r\n\r\nnot hex\r\n", 400),
        (b"Content-Length: 99999999999\r\n\r\n", 413),
        (b"Cookie: " + b"x" * 20_000 + b"\r\n\r\n", 431),
    ],
    ids=["short", "short chunk", "bad chunk", "announced too large", "long header"],
)
def test_a_broken_request_gets_a_problem(tight, rest, status):
    with socket.create_connection(("127.0.0.1", tight.port), timeout=30) as connection:
        connection.sendall(
            b"POST /v1/decisions?scores=risk&budget_total=1 HTTP/1.1\r\nHost: localhost\r\n" + rest
        )
        connection.shutdown(socket.SHUT_WR)
        head = connection.recv(4096)
    assert head.startswith(b"HTTP/1.1 %d" % status)
    assert b"application/problem+json" in head


def test_shutdown_closes_the_port_and_finishes_the_calls_in_flight(tight):
    """Last in the file, since it ends the server."""

    def port_is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", tight.port))

    with HeldCall(tight, "/v1/decisions", batch()) as held:
        tight.signal(signal.SIGTERM)
        wait_until(port_is_closed)
        status, reply = held.finish()
    assert (status, len(reply["decisions"])) == (200, 20)
    assert tight.process.wait(30) == 0
