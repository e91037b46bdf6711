import csv
import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from ingest.tools import PRESETS
from tests.support.calls import bearer
from tests.support.pages import MARKUP, PHONE, accessibility_findings, drop, fits_width
from tests.support.processes import ROOT


class QueuePage:
    """A new queue, through the API and on the page."""

    def __init__(self, page, server):
        self.page, self.client, self.name = page, server.client, f"page-{uuid4().hex[:8]}"
        self.url = f"{server.url}/queues#{self.name}"

    def call(self, method, path="", json=None, **query):
        reply = self.client.request(method, f"/v1/queues/{self.name}{path}", json=json, params=query)
        return reply.raise_for_status().json()

    def create(self, cases, clock="server", **options):
        self.call("PUT", json={"group_by": ["rule", "host"], "audit_fraction": 0, "clock": clock, **options})
        events = [{"rule": f"rule {n % 7}", "host": f"host-{n}"} for n in range(cases)]
        self.call("POST", "/events", events, **(at(0) if clock == "caller" else {}))

    def open(self, view="review"):
        self.page.goto(f"{self.url}/{view}")
        expect(self.page.locator("#views")).to_be_visible()

    def take(self):
        """Presses N, and returns the case once it can be judged."""
        with self.page.expect_response("**/reviews*") as caught:
            self.page.keyboard.press("n")
        (case,) = caught.value.json()["reviews"]
        self.wait_for(case)
        return case

    def wait_for(self, case):
        expect(self.page.locator(".case:visible header").last).to_contain_text(case["case_id"])
        expect(self.page.get_by_role("button", name="Unsure", exact=True).last).to_be_enabled()

    def press(self, key, message):
        self.page.keyboard.press(key)
        expect(self.page.locator("#message")).to_contain_text(message)

    def stored(self, case):
        found = self.call("GET", f"/cases/{case['case_id']}")
        return found["state"], found["verdict"], found["note"]


def at(hour):
    return {"at": f"2026-03-01T{hour:02}:00:00Z"}


@pytest.fixture
def queue(page, server):
    made = QueuePage(page, server)
    yield made
    server.client.delete(f"/v1/queues/{made.name}")


def test_the_analysts_round_by_keyboard(queue, page):
    queue.create(0)
    events = [
        {"rule": MARKUP, "host": host, MARKUP: {"port": port}} for host in "ab" for port in (22, 2**63 - 1)
    ]
    queue.call("POST", "/events", events)
    queue.open()
    first = queue.take()
    expect(page.locator("#current h2")).to_have_text(MARKUP)
    expect(page.locator(".reasons li")).to_have_text(first["reasons"])
    expect(page.locator(".differs")).to_have_text([f"{MARKUP}.port", "22"])
    page.keyboard.press("e")
    expect(page.locator("dd.differs")).to_have_text(str(2**63 - 1))

    note = f"numb {MARKUP}"
    page.keyboard.type(f"c{note}\n")
    second = queue.take()
    page.reload()
    queue.wait_for(first)
    expect(page.locator("#hand button")).to_have_count(2)
    expect(page.get_by_label("Note", exact=True)).to_have_value(note)
    assert accessibility_findings(page) == []

    queue.press("m", "Marked malicious")
    assert queue.stored(first) == ("closed", "malicious", note)
    queue.wait_for(second)
    queue.press("z", "Took back")
    assert queue.stored(first) == ("in_review", None, None)
    queue.wait_for(first)
    queue.press("b", "Marked benign")
    queue.wait_for(second)
    queue.press("u", "Marked unsure")
    queue.press("n", "No case is waiting")

    page.keyboard.type("/numb\n")
    expect(page.locator("#range")).to_have_text("1–1 of 1")
    expect(page.locator("#cases button")).to_be_focused()
    expect(page.locator("#cases")).to_contain_text(note)
    page.keyboard.press("Enter")
    queue.wait_for(first)
    page.locator("#opened textarea").fill("")
    page.keyboard.press("Escape")
    queue.press("m", "in place of benign")
    assert queue.stored(first) == ("closed", "malicious", None)
    queue.press("z", "Took back")
    assert queue.stored(first) == ("closed", "benign", note)
    assert page.locator("main img").count() == 0


def test_stray_keys_judge_no_case_unseen(queue, page):
    queue.create(4)
    queue.open()
    page.get_by_label("Take one after each verdict").check()
    first = queue.take()
    with page.expect_response("**/reviews*") as caught:
        page.keyboard.down("b")
    (second,) = caught.value.json()["reviews"]
    queue.wait_for(second)
    page.keyboard.down("b")  # A key that is down already repeats.
    page.keyboard.up("b")
    page.keyboard.type("a dumb one")
    page.get_by_role("button", name="Undo").last.click()
    expect(page.locator("#hand button")).to_have_count(2)
    assert queue.stored(first) == queue.stored(second) == ("in_review", None, None)


def test_a_lost_reply_a_lapsed_lease_and_a_colleagues_verdict(queue, page):
    queue.create(3, clock="caller", lease_seconds=3600)
    queue.open()
    page.route("**/reviews*", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.reload()
    (lost,) = queue.call("GET", "/cases", state="in_review")["cases"]
    queue.wait_for(lost)
    other = queue.take()

    queue.call("POST", "/verdicts", [{"case_id": other["case_id"], "verdict": "benign"}], **at(2))
    page.reload()
    expect(page.locator("#message")).to_contain_text("closed elsewhere")
    expect(page.locator("#current")).to_contain_text("Your time with this case has run out")
    queue.wait_for(lost)
    queue.press("u", "Marked unsure")
    queue.call("POST", "/verdicts", [{"case_id": lost["case_id"], "verdict": "malicious"}], **at(3))
    queue.press("z", "left as it is")
    assert queue.stored(lost)[1] == "malicious"


def test_the_report_shows_the_apis_figures_on_a_phone(queue, page):
    queue.create(60, clock="caller", expire_after=5400, audit_fraction=0.5)
    for hour in (0, 1):
        reviews = queue.call("POST", "/reviews", {"count": 10, "seed": 1}, **at(hour))["reviews"]
        words = ["malicious", "benign"] * 5
        verdicts = [
            {"case_id": x["case_id"], "verdict": word} for x, word in zip(reviews, words, strict=False)
        ]
        queue.call("POST", "/verdicts", verdicts, **at(hour))
    queue.call("POST", "/reviews", {"count": 0}, **at(3))
    report = queue.call("GET", "/report")
    page.set_viewport_size(PHONE)
    queue.open("report")

    def plotted(chart):
        return page.locator(f"#{chart}-chart td:last-child")

    timeline, missed = report["timeline"], report["missed"]
    expect(plotted("flow")).to_have_text([str(x[name]) for name in ("cases", "reviews") for x in timeline])
    expect(plotted("wait")).to_have_text([str(band["reviews"]) for band in report["wait"]["histogram"]])
    expect(page.locator("#kinds bdi")).to_have_text([each["kind"] for each in report["noisiest_kinds"]])
    low, high = map(int, re.search(r"\((\d+) to (\d+)\)", page.inner_text("#missed")).groups())
    assert missed["low"] - 1 < low <= missed["estimate"] <= high < missed["high"] + 1
    expect(page.locator("#missed-chart .interval")).to_be_attached()
    assert fits_width(page)
    assert accessibility_findings(page) == []


def test_10000_open_cases_are_paged_and_searched_by_the_service(queue, page):
    queue.create(10_000)
    page.set_viewport_size(PHONE)
    queue.open("backlog")
    rows = page.locator("#cases .hint")
    expect(page.locator("#range")).to_have_text("1–25 of 10,000")
    first = rows.all_inner_texts()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#range")).to_have_text("26–50 of 10,000")
    assert not set(first) & set(rows.all_inner_texts())
    assert page.locator("*").count() < 1000
    page.get_by_role("button", name="Previous").click()
    expect(rows).to_have_text(first)

    page.get_by_role("searchbox").fill("host-123")
    expect(page.locator("#range")).to_have_text("1–11 of 11")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    saved = [row["case_id"] for row in csv.DictReader(download.value.path().read_text().splitlines())]
    assert saved == page.locator("#cases button").evaluate_all("(all) => all.map((each) => each.value)")
    assert fits_width(page)
    assert accessibility_findings(page) == []


def test_an_admin_starts_a_queue_by_dropping_a_log(page, guarded):
    def use_key(key):
        page.fill("#key", key)
        page.keyboard.press("Enter")

    def stored():
        return guarded.client.get("/v1/queues/eve", headers=bearer("decide-key")).json()

    def create():
        drop(page, {"eve.json": (ROOT / "examples" / "eve.json").read_text()})
        expect(page.get_by_label("Alerts from")).to_have_value("suricata")
        page.get_by_label("More options").fill("expire_after=7200")
        page.get_by_role("button", name="Create").click()

    alert, outside = page.get_by_role("alert"), []
    page.on("request", lambda request: "/spot/" not in request.url and outside.append(request.url))
    page.goto(f"{guarded.url}/spot/queues")
    expect(alert).to_contain_text("needs an API key")
    use_key("decide-key")
    create()
    expect(alert).to_contain_text("Use a key for admin")
    offered = page.locator("[name=preset] option").evaluate_all("(all) => all.map((each) => each.value)")
    assert set(offered) - {""} == set(PRESETS)
    assert accessibility_findings(page) == []

    page.get_by_role("button", name="Cancel").click()
    use_key("admin-key")
    create()
    expect(page.locator("#message")).to_contain_text("Added")
    made = stored()
    assert (made["options"]["preset"], made["options"]["expire_after"]) == ("suricata", 7200)
    expect(page.locator("#current h2")).to_have_text(f"{made['backlog']['open']} cases waiting")
    drop(page, {"broken.json": '[{"a": 1'})
    expect(alert).to_contain_text("broken.json was not added")

    page.get_by_role("button", name="Options").click()
    page.get_by_label("Reviews an hour").fill("12")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("saved")
    assert stored()["options"] == made["options"] | {"reviews_per_hour": 12}

    page.get_by_role("link", name="Queues").click()
    expect(page.locator("#queues")).to_contain_text("Preset suricata")
    create()
    expect(alert).to_contain_text("There is a queue named eve already")

    page.keyboard.press("Escape")
    page.locator("#queues a").click()
    page.get_by_role("button", name="Options").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete the queue").click()
    expect(page.locator("#title")).to_have_text("Queues")
    assert stored()["status"] == 404
    assert not outside
