import csv
import re
import subprocess

import orjson
import pytest
from playwright.sync_api import expect

from models.demo import demo_events
from tests.support.decisions import to_csv
from tests.support.processes import ROOT

PATIENCE_MS = 60_000
MARKUP = "<img src=x onerror=alert(1)>"


class Console:
    def __init__(self, page):
        self.page = page
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)

    def settle(self):
        expect(self.page.locator("#status")).to_have_text(re.compile("Up to date|Stopped"))
        assert self.page.inner_text("#error") == ""

    def choose(self, name, content):
        self.page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})

    def after(self, action, resource):
        """Does something, waits for its results, and returns the first reply from that resource."""
        with self.page.expect_response(re.compile(f"/v1/{resource}")) as caught:
            action()
        self.settle()
        return caught.value.json()

    def column(self, title):
        place = self.page.locator("#review th").all_inner_texts().index(title) + 1
        return self.page.locator(f"#review td:nth-child({place})").all_inner_texts()

    def plotted(self, chart, series):
        """A series' values, from the table that the chart keeps for screen readers."""
        rows = self.page.locator(
            f"#{chart}-chart tr", has=self.page.locator(f"td:first-child:text-is('{series}')")
        )
        return rows.locator("td:last-child").all_text_contents()

    def download(self):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download CSV").click()
        return list(csv.DictReader(download.value.path().read_text().splitlines()))


@pytest.fixture
def console(page, server):
    refusals = []
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and refusals.append(message.text)
    )
    page.goto(server.url)
    yield Console(page)
    assert not refusals


def test_the_demo_by_keyboard_shows_what_the_api_answers(console, page, client):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("[data-demo]")
    console.after(lambda: page.keyboard.press("Enter"), "decisions")
    tab_to("#budget")
    frontiers = []
    page.on("request", lambda request: "frontiers" in request.url and frontiers.append(request))
    decided = console.after(lambda: page.keyboard.press("ArrowRight"), "decisions")
    assert decided["summary"]["budget_total"] == 310
    assert not frontiers

    query = "model=demo&budget_fraction=0.155&attack_value=5&label=label"
    demo = client.get("/console/demo.csv").content
    report = client.post(f"/v1/evaluations?{query}", content=demo).json()
    optimal, ranking = report["policies"]["optimal"], report["policies"]["ranking"]
    assert f"{100 * (optimal['adaptive'] - ranking['adaptive']):+.1f} points" in page.inner_text("#tiles")
    adaptive = [f"{policy['adaptive']:.1%}" for policy in (optimal, ranking)]
    assert console.plotted("comparison", "Attackers adapt")[:2] == adaptive
    assert console.plotted("sensitivity", "Top-k")[-1] == adaptive[1]
    assert page.locator("#policy-chart li").all_inner_texts() == [
        "Passed (1,690)",
        "Drawn for inspection (310)",
    ]
    assert [len(console.plotted("frontier", line)) for line in ("Spotcheck", "Top-k")] == [14, 14]

    tab_to("#review th:nth-child(3) button")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    drawn = sorted(each["inspection_probability"] for each in decided["decisions"] if each["inspect"])
    assert console.column("Chance") == [f"{chance:.1%}" for chance in drawn[:10]]
    tab_to("#next")
    page.keyboard.press("Enter")
    assert page.inner_text("#range") == "11–20 of 310"

    inspected = [each["id"] for each in decided["decisions"] if each["inspect"]]
    assert [row["id"] for row in console.download() if row["inspect"] == "true"] == inspected


def test_event_text_stays_text_in_the_page_the_csv_and_the_curl_line(console, page, tmp_path, require):
    name, field = "it's $(touch made).json", f"{MARKUP}, '[x]"
    events = [
        {"id": "=1+1", "risk": 0.9, field: MARKUP, "verdict": MARKUP},
        {"id": 2**63 - 1, "risk": 0.2, field: "<b>b</b>", "verdict": "fine"},
    ]
    content = orjson.dumps(events)
    page.fill("#budget", "50")
    decided = console.after(lambda: console.choose(name, content), "decisions")
    page.select_option("#shown", "all")
    assert console.column("Id") == ["=1+1", str(2**63 - 1)]
    assert f"{field}: {MARKUP}" in console.column("Event")[0]
    assert f"{field} → <b>b</b>" in console.column("Attacker's best move")[0]
    assert page.locator("main img, main b, #controls img").count() == 0
    assert console.download()[0]["id"] == "'=1+1"

    require("curl")
    (tmp_path / name).write_bytes(content)
    line = page.inner_text("#curl").replace("curl", "curl --noproxy '*'", 1)
    ran = subprocess.run(["sh", "-c", line], cwd=tmp_path, capture_output=True, check=True)
    assert orjson.loads(ran.stdout)["summary"] == decided["summary"]
    assert [file.name for file in tmp_path.iterdir()] == [name]

    report = console.after(lambda: page.select_option("#meaning", label=MARKUP), "evaluations")
    assert (report["truth"]["source"], report["summary"]["utility"]) == (
        "labels",
        decided["summary"]["utility"],
    )


def test_a_dropped_log_gets_its_preset_and_fits_a_narrow_screen(console, page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.fill("#budget", "50")
    drop = """(text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "eve.json"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    console.after(lambda: page.evaluate(drop, (ROOT / "examples" / "eve.json").read_text()), "decisions")
    assert "preset=suricata" in page.inner_text("#curl")
    assert "starting guess" in page.inner_text("#warnings")
    assert console.column("Event")[0].startswith("alert.signature: ")
    assert "Repeats" in page.locator("#review th").all_inner_texts()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_errors_are_shown_and_leave_no_stale_results(console, page):
    alert, results = page.get_by_role("alert"), page.locator("#results")
    console.choose("broken.json", b'[{"a": 1')
    expect(alert).to_contain_text("JSON")
    console.choose("unscored.csv", b"a,b\n5,x\n7,y\n")
    expect(alert).to_contain_text("Choose where the scores come from")
    console.after(lambda: console.choose("scored.csv", b"risk,b\n0.9,x\n0.1,y\n"), "decisions")
    expect(results).to_be_visible()

    page.get_by_text("More options").click()
    page.fill("#more", "fixed_feature=b")
    page.keyboard.press("Tab")
    expect(alert).to_contain_text("Did you mean fixed_features?")
    expect(results).to_be_hidden()


def test_the_option_only_leaves_the_review_list_whole(console, page):
    console.after(lambda: console.choose("mail.csv", to_csv(demo_events(100))), "decisions")
    page.get_by_text("More options").click()
    page.fill("#more", "only=inspected")
    console.after(lambda: page.keyboard.press("Tab"), "decisions")
    page.select_option("#shown", "all")
    expect(page.locator("#range")).to_have_text("1–10 of 100")


def test_it_shows_progress_and_a_slow_frontier_holds_up_nothing_else(console, page):
    held = []
    page.route("**/v1/frontiers?*", lambda route: held.append(route))
    console.choose("mail.csv", to_csv(demo_events(100)))
    expect(page.locator("#status")).to_have_text("Trying other budgets (3 of 4)")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.fill("#budget", "5")
    expect(page.locator("#tiles")).to_contain_text("To inspect5 of 100")
    (route,) = held
    route.continue_()
    console.settle()


def test_20000_events_put_no_more_in_the_page_than_a_few_thousand_elements(console, page):
    page.fill("#budget", "2")
    console.choose("mail.csv", to_csv(demo_events(20_000, seed=2)))
    expect(page.locator("#tiles")).to_contain_text("400 of 20,000")
    page.select_option("#shown", "all")
    page.get_by_role("button", name="Id").click()
    assert console.column("Id") == [f"mail-{number}" for number in range(1, 11)]
    assert page.inner_text("#range") == "1–10 of 20,000"
    assert page.locator("*").count() < 5000


def test_with_a_key_under_a_prefix_and_with_no_demo_model(page, start_server):
    key = "a-long-enough-key-for-the-console"
    server = start_server(api_keys=f"admin:{key}", path_prefix="/spot")
    mail, admin = to_csv(demo_events(400)), {"Authorization": f"Bearer {key}"}
    outside = []
    page.on("request", lambda request: "/spot/" not in request.url and outside.append(request.url))
    console = Console(page)
    page.goto(f"{server.url}/spot/")
    page.get_by_role("button", name="Use the demo").click()
    expect(page.locator("#status")).to_have_text("Stopped")
    expect(page.get_by_role("alert")).to_contain_text("needs a valid API key")
    expect(page.get_by_label("API key")).to_be_focused()

    page.keyboard.type(key)
    console.after(lambda: page.keyboard.press("Enter"), "decisions")
    assert "scores=risk" in page.inner_text("#curl")
    assert "$SPOTCHECK_KEY" in page.inner_text("#curl")
    assert key not in page.content()

    model = server.client.post(
        "/spot/v1/models/mail/versions?malicious=phishing", content=mail, headers=admin
    )
    policy = "/spot/v1/policies/gate/versions?model=mail&budget_fraction=0.1"
    server.client.post(policy, content=mail, headers=admin).raise_for_status()
    page.reload()
    expect(page.locator("#models")).to_contain_text(f"mail@1logistic{model.json()['quality']['auc']:.3f}")
    expect(page.locator("#policies")).to_contain_text("gate@1mail@110.0%")
    assert not outside
