"""Each page's main path in a second browser."""

import pytest

from tests.support.pages import Firefox


@pytest.fixture(scope="module")
def running(require, tmp_path_factory):
    with Firefox(require("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture
def firefox(running):
    running.errors.clear()
    yield running
    assert not running.errors


def test_the_console(firefox, server):
    firefox.open(server.url)
    firefox.evaluate("document.querySelector('[data-demo]').click()")
    firefox.wait_for("#tiles", "300 of 2,000")
    firefox.wait_for("#policy-chart circle")
    firefox.evaluate("document.querySelector('#review td button').click()")
    firefox.wait_for("#case .fields", "domain_age_days")


def test_a_game(firefox, guarded):
    firefox.open(f"{guarded.url}/spot/play")
    firefox.wait_for("#welcome")
    firefox.press(firefox.TAB, "F", "o", "x", firefox.ENTER)
    firefox.wait_for("body:not(.locked) #trial", "1 of")
    firefox.press("3")
    firefox.wait_for("#feedback", "Attack 1 ")


def test_the_api_page(firefox, server):
    firefox.open(f"{server.url}/docs")
    firefox.wait_for(".opblock-summary-path", "/v1/decisions")


def test_the_queue_page(firefox, server, client):
    client.put("/v1/queues/firefox", json={"group_by": ["rule"]}).raise_for_status()
    client.post("/v1/queues/firefox/events", json={"rule": "port scan"}).raise_for_status()
    firefox.open(f"{server.url}/queues#firefox")
    firefox.wait_for("#current", "1 case waiting")
    firefox.press("n")
    firefox.wait_for(".verdict [aria-disabled=false]")
    firefox.press("m")
    firefox.wait_for("#judged", "Maliciousport scan")
    firefox.press("4")
    firefox.wait_for("#flow-chart rect")
    client.delete("/v1/queues/firefox")
