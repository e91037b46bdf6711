import re
import sqlite3
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.games import exported


def begin(page, url, code_name):
    page.goto(url)
    page.get_by_label("Code name").fill(code_name)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#trial")).to_contain_text("1 of")


def attack(page, trial):
    page.keyboard.press(str(trial % 5 + 1))
    expect(page.get_by_text(re.compile(f"Attack {trial} (succeeded|failed)")).last).to_be_visible()


def test_a_whole_game_under_a_path_prefix(study, page):
    received, name = [], "<img src=x onerror=alert(1)>"
    page.on("response", lambda response: received.append(response))
    begin(page, f"{study.url}/lab/play", name)
    expect(page.locator("#player")).to_have_text(name)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"4[45]:\d\d"))
    buttons = page.get_by_role("button", name="Attack with")
    expect(buttons).to_have_count(5)

    numbers = buttons.nth(2).locator(".gauge").all_text_contents()
    buttons.nth(2).dblclick(delay=100)
    expect(page.locator("#history td")).to_have_text(["1", *numbers, re.compile("Succeeded|Failed")])
    for trial in range(2, 8):
        attack(page, trial)
    successes = page.locator("#history tr.succeeded").count()
    expect(page.locator("#points")).to_have_text(str(5 * successes - 7).replace("-", "−"))
    page.get_by_label("Successes only").check()
    expect(page.locator("#history tr")).to_have_count(successes)
    so_far = "".join(response.text() for response in received)
    assert not re.search("obfusc|condition|false feedback|luck|noticed", so_far, re.IGNORECASE)

    attack(page, 8)
    page.get_by_label("How did you choose").fill("By 1 feel")
    page.get_by_label("unsure").check()
    page.get_by_role("button", name="Send answers").click()
    expect(page.locator("#debrief")).to_contain_text("false feedback")
    (row,) = exported(study, "players", code_name=name)
    assert (row["attacks"], row["strategy"], row["noticed_false_feedback"]) == ("8", "By 1 feel", "unsure")

    page.get_by_role("button", name="next player").click()
    expect(page.get_by_text("8 trials and 45 minutes")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_a_game_survives_a_crash_and_a_reload(study, page):
    begin(page, f"{study.url}/play", "Survivor")
    attack(page, 1)
    before = page.locator("#attacks, #history, #points").all_inner_texts()
    study.kill()
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Nothing is lost")
    study.start()
    page.reload()
    expect(page.locator("#trial")).to_have_text("2 of 8")
    assert page.locator("#attacks, #history, #points").all_inner_texts() == before
    attack(page, 2)


def test_a_stale_tab_catches_up_and_a_game_can_be_ended_on_a_phone(study, page):
    page.set_viewport_size({"width": 340, "height": 700})
    begin(page, f"{study.url}/play", "W" * 40)
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#trial")).to_have_text("1 of 8")
    attack(other, 1)
    page.keyboard.press("5")
    expect(page.locator("#trial")).to_have_text("2 of 8")
    assert page.evaluate("document.documentElement.scrollWidth") == pytest.approx(340)

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="End the game").click()
    expect(page.get_by_role("heading", name="The game is over")).to_be_visible()


def test_the_timer_ends_the_game(study, page):
    begin(page, f"{study.url}/play", "Slow")
    with closing(sqlite3.connect(study.data_dir / "games.sqlite")) as database, database:
        database.execute("UPDATE games SET deadline = ? WHERE code_name = 'Slow'", [time.time() + 1.5])
    page.reload()
    expect(page.get_by_role("heading", name="The game is over")).to_be_visible(timeout=20_000)
