import re
import socket

import httpx
import pytest

from api.http.access import check_address
from api.service import serve
from core.errors import InvalidError, UnavailableError
from core.settings import Settings
from tests.support.calls import batch, bearer, problem, training
from tests.support.processes import Server

KEYS = {role: f"key-for-{role}-0123" for role in ("monitor", "decide", "admin")}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    directory = tmp_path_factory.mktemp("locked")
    (directory / "keys").write_text(f"\ufeff# The SOC\r\nadmin: {KEYS['admin']}  # on call\r\n\r\n")
    keys = f"decide:{KEYS['decide']}, monitor:{KEYS['monitor']}"
    settings = {"api_keys": keys, "api_keys_file": directory / "keys"}
    with Server(directory, **settings, path_prefix="soc/", demo="on") as server:
        yield server


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        (None, [200, 401, 401, 401]),
        ("monitor", [200, 200, 403, 403]),
        ("decide", [200, 200, 200, 403]),
        ("admin", [200, 200, 200, 201]),
    ],
)
def test_each_role_may_do_what_the_one_before_may_and_more(locked, role, statuses):
    headers = bearer(KEYS[role]) if role else {}
    replies = [
        locked.client.get("/readyz", headers=headers),
        locked.client.get("/metrics", headers=headers),
        locked.client.post("/v1/decisions", json=batch(), headers=headers),
        locked.client.post("/v1/models/m/versions", json=training(), headers=headers),
    ]
    assert [reply.status_code for reply in replies] == statuses


def test_every_documented_call_that_needs_a_key_refuses_without_one(locked):
    for path, entries in locked.client.get("/openapi.json").json()["paths"].items():
        for method, entry in entries.items():
            if "security" in entry:
                problem(locked.client.request(method, re.sub(r"{\w+}", "1", path)), 401)


@pytest.mark.parametrize(
    "header", [KEYS["admin"], f"Basic {KEYS['admin']}", f"Bearer {KEYS['admin'][:-1]}", "Bearer", "Bearer é"]
)
def test_a_wrong_key_is_told_how_to_send_one(locked, header):
    reply = locked.client.get("/v1/models", headers={"Authorization": header.encode()})
    assert "Authorization: Bearer" in problem(reply, 401)["detail"]
    assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_with_keys_any_host_may_be_named(locked):
    assert locked.client.get(
        "/v1/models", headers=bearer(KEYS["decide"]) | {"Host": "soc.example"}
    ).is_success


@pytest.mark.parametrize("prefix", ["/soc", ""], ids=["kept by the gateway", "removed by the gateway"])
def test_links_hold_the_path_prefix(locked, prefix):
    made = locked.client.post(
        f"{prefix}/v1/models/p/versions", json=training(), headers=bearer(KEYS["admin"])
    )
    assert made.headers["Location"].startswith("/soc/v1/models/p/versions/")
    assert locked.client.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/soc"}]


def test_the_api_page_sends_its_example_under_a_prefix_with_no_network(locked, page):
    page.goto(f"{locked.url}/soc/docs")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_label("auth-bearer-value").fill(KEYS["decide"])
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Decide which events to inspect").click()
    with page.expect_response(f"{locked.url}/soc/v1/decisions") as call:
        page.get_by_role("button", name="Execute").click()
    assert call.value.status == 200


def test_forwarded_headers_are_ignored_by_default(server):
    forged = {"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Prefix": "/x", "SCRIPT_NAME": "/openapi"}
    reply = server.client.get("/openapi.json", headers=forged)
    assert reply.json()["servers"] == [{"url": "/"}]
    assert server.log_lines(request_id=reply.headers["X-Request-Id"])[0]["client"] == "127.0.0.1"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Host": "127.0.0.1.example:8000"},
        {"Origin": "https://page.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_a_foreign_host_or_origin_is_refused(client, headers):
    assert "SPOTCHECK_API_KEYS" in problem(client.get("/v1/models", headers=headers), 403)["detail"]


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:9000"])
def test_without_keys_the_services_own_pages_may_call(client, host):
    assert client.get("/v1/models", headers={"Host": host, "Origin": f"http://{host}"}).is_success


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "soc.example"])
def test_without_good_keys_it_will_not_serve_other_machines(monkeypatch, host):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It went on to open a port"))
    with pytest.raises(InvalidError, match="SPOTCHECK_API_KEYS"):
        serve(Settings(), host, 8000)
    with pytest.raises(InvalidError, match="could guess"):
        serve(Settings.from_env({"SPOTCHECK_API_KEYS": "admin:admin"}), host, 8000)


@pytest.mark.parametrize("setting", [{"API_KEYS": "decide:long-enough"}, {"GATEWAY_AUTHENTICATES": "on"}])
def test_with_keys_or_a_gateway_any_address_is_allowed(setting):
    settings = Settings.from_env({f"SPOTCHECK_{name}": value for name, value in setting.items()})
    assert check_address(settings, "0.0.0.0") is None


def test_a_port_in_use_ends_the_start_with_a_remedy(server):
    with pytest.raises(UnavailableError, match="another --port"):
        serve(Settings(), "127.0.0.1", server.port)


@pytest.mark.parametrize("name", ["%2e%2e", "..%2F..%2Fout", "%2Ftmp%2Fout", ".hidden", "a%00b", "a%5Cb"])
def test_names_cannot_leave_the_data_directory(locked, name):
    before = set(locked.data_dir.parent.rglob("*"))
    with httpx.Client(base_url=locked.url, headers=bearer(KEYS["admin"]), trust_env=False) as admin:
        assert admin.post(f"/v1/models/{name}/versions", json=training(20)).status_code in (404, 422)
        assert admin.put(f"/v1/models/m/aliases/{name}", json={"version": 1}).status_code in (404, 422)
        assert admin.delete(f"/v1/jobs/{name}").status_code == 404
        assert admin.get(f"/docs/{name}").status_code == 404
    assert set(locked.data_dir.parent.rglob("*")) == before


def test_events_and_keys_never_reach_the_log(locked):
    admin, mark = bearer(KEYS["admin"]), "confidential"
    events = [{"risk": 0.9, "user": mark}, {"risk": 0.1, mark: "x"}]
    for body in ({"scores": "risk", "id_field": "user"}, {"scores": "user"}, {"model": mark}):
        locked.client.post("/v1/decisions", json={"events": events, "budget_total": 1, **body}, headers=admin)
    locked.client.get(f"/{mark}?key={KEYS['admin']}", headers=bearer(mark))
    locked.client.request(mark.upper(), "/v1/models", headers=admin)
    with socket.create_connection(("127.0.0.1", locked.port)) as connection:
        connection.sendall(f"GET / HTTP/1.1\r\nAuthorization Bearer {KEYS['admin']}\r\n\r\n".encode())
        assert b"application/problem+json" in connection.recv(4096)
    written = (locked.log() + locked.client.get("/metrics", headers=admin).text).lower()
    assert locked.log_lines(message="audit", role="admin")
    assert not [secret for secret in (mark, *KEYS.values()) if secret in written]
