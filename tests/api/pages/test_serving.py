import pytest
from playwright.sync_api import expect

from tests.support.pages import accessibility_findings


@pytest.mark.parametrize("path", ["/spot/docs", "/spot/play", "/spot/queues", "/docs"])
def test_a_trailing_slash_leads_to_the_page(guarded, path):
    reply = guarded.client.get(f"{path}/", follow_redirects=True)
    assert (reply.status_code, reply.url.path) == (200, path)


def test_a_page_serves_only_its_own_and_the_shared_files(client):
    assert client.get("/console/shared/base.css").status_code == 200
    for name in ("play.js", "shared/%2e%2e/%2e%2e/routes.py"):
        assert client.get(f"/console/{name}").status_code == 404


def test_a_player_is_told_plainly_that_games_are_off(page, server):
    assert page.goto(f"{server.url}/play").status == 404
    expect(page.get_by_role("heading")).to_have_text("The game is closed")


def test_the_api_page_is_accessible(page, server):
    page.goto(f"{server.url}/docs")
    page.get_by_text("List the fields of a batch").click()
    expect(page.get_by_text("Request body")).to_be_visible()
    assert accessibility_findings(page) == []
