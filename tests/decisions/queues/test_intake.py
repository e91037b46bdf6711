"""Every record is accounted for, whatever it holds and however its call ends."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.retry import Retry
from decisions.queues.intake import add
from decisions.queues.intake.samples import MAX_EVENT_BYTES
from decisions.queues.manage import put_queue
from decisions.queues.options import QueueOptions
from decisions.queues.report import report_on
from ingest import table_from_json
from tests.support.calls import metric
from tests.support.queues import QueueClient, alert, eve, ok

WAZUH = {"id": "1772359200.1", "rule": {"id": "5712", "level": 12}, "agent": {"id": "001", "name": "mail"}}


def lines(*records):
    return "".join(f"{x if isinstance(x, str) else json.dumps(x)}\n" for x in records).encode()


def test_a_queue_with_only_a_name_accounts_for_every_record(new_queue):
    queue = new_queue(group_by=None)
    flow = {"event_type": "flow", "flow_id": 7}
    body = lines(
        eve(0, 1), eve(0, 1), eve(1, 1), WAZUH, flow, '{"cut": "sho', alert("other"), "watchdog: switch open"
    )
    counts = {"events": 8, "alerts": 4, "duplicates": 1, "not_alerts": 1, "unreadable": 2}
    reply = ok(queue.post("events", body))
    assert reply["summary"] == counts | {"new_cases": 4, "open_cases": 4}
    assert (len(reply["case_ids"]), reply["case_ids"].count(None)) == (8, 1)
    assert [(x["kind"], x["host"], x["count"], x["severity"]) for x in queue.cases()] == [
        ("Unreadable input", None, 2, "unrated"),
        ("other", "web1", 1, "unrated"),
        ("5712", "mail", 1, "high"),
        ("1: Rule 1", "10.0.0.5", 2, "low"),
    ]
    assert (
        queue.cases(search="SWITCH open")[0]["case_id"] == ok(queue.post("events", b"more\n"))["case_ids"][0]
    )
    assert queue.report().items() >= {"events": 4, "duplicates": 1, "not_alerts": 1, "unreadable": 3}.items()
    assert metric(queue.client, "spotcheck_queue_records_total", queue=queue.name) == 9


def test_single_events_that_come_at_once_each_get_their_own_reply(new_queue):
    queue = new_queue(group_by=None, clock="server")
    events = [eve(n % 100, n % 10) if n % 50 else {"event_type": "flow", "flow_id": n} for n in range(200)]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda event: ok(queue.post("events", event)), events))
    total = sum((Counter(reply["summary"] | {"open_cases": 0}) for reply in replies), Counter())
    assert total == {"events": 200, "alerts": 98, "duplicates": 98, "not_alerts": 4, "new_cases": 10}
    assert [reply["case_ids"][0] for reply in replies] == queue.add(*events)
    assert sum(case["count"] for case in queue.cases()) == 98


def test_a_repeat_has_the_same_id_and_the_same_content(new_queue):
    queue = new_queue(deduplicate_by="id", always_inspect={"level": {"gte": 7}})
    events = [alert("a", id="f1", level=2), alert("a", id="f1", level=8), *[alert("b", id="-")] * 2]
    assert ok(queue.post("events", events))["summary"]["duplicates"] == 0
    assert ok(queue.post("events", events))["summary"]["duplicates"] == 2
    assert queue.take(1)[0]["chosen_by"] == "rule"


def test_a_record_without_a_usable_score_or_value_gets_the_default_and_says_so(client):
    queue = QueueClient(client, scores="risk", attack_value="worth")
    events = [alert(n, risk=risk, worth=5) for n, risk in enumerate((0.2, None, 7, "high"))]
    cases = list(map(queue.case, queue.add(*events, alert("x", risk=0.2))))
    assert [case["score"] for case in cases] == pytest.approx([0.2, 0.5, 0.5, 0.5, 0.2])
    assert [any("default" in x for x in case["reasons"]) for case in cases] == [False, *[True] * 4]


def test_records_that_lack_the_keys_fields_keep_cases_of_their_own(client):
    queue = QueueClient(client)
    together = queue.add(*(events := [alert("a"), {"title": "x"}, {"title": "y"}, {"title": "x"}]))
    assert len(set(together)) == 3
    assert [queue.add(event)[0] for event in events] == together


def test_wide_records_stop_no_review_and_no_change_of_rules(new_queue):
    queue = new_queue(group_by=None)
    queue.add(*(alert(f"r{n}") for n in range(20)))
    for record in range(15):
        queue.add({"headers": {f"k{record}x{n}": "v" for n in range(1900)}})
    queue.patch(always_inspect={"rule": "r3"})
    assert queue.take(3)[0]["kind"] == "r3"


def test_a_shortened_event_fits_and_keeps_the_fields_that_matter(client):
    queue = QueueClient(client, group_by=None, always_inspect={"z.user": "root"})
    padding = {f"{'é' * 300}{n}": "語" * 3000 for n in range(300)}
    (event,) = queue.case(*queue.add(padding | eve(0, 1, z={"user": "root"})))["events"]
    assert len(json.dumps(event, ensure_ascii=False, separators=",:").encode()) <= MAX_EVENT_BYTES
    assert (event["alert.signature_id"], event["z.user"]) == (1, "root")


def test_an_exact_name_beats_a_similar_one(client):
    queue = QueueClient(client, group_by=["detail.type"])
    assert queue.case(*queue.add({"detail-type": "Finding", "detail": {"type": "Scan"}}))["kind"] == "Scan"


@pytest.mark.parametrize("retry", [None, Retry("key", "digest")])
def test_a_large_call_that_is_cut_off_and_sent_again_neither_loses_nor_doubles(stores, monkeypatch, retry):
    put_queue("soc", QueueOptions(group_by=["rule", "host"]), stores)
    table, file, parts = (
        table_from_json([alert(n % 8500) for n in range(10_000)]),
        add.file_alerts,
        iter(range(99)),
    )

    def send():
        return add.add_events("soc", table, stores, retry=retry, digest="digest")

    monkeypatch.setattr(add, "file_alerts", lambda *given: 1 / 0 if next(parts) == 2 else file(*given))
    with pytest.raises(ZeroDivisionError):
        send()
    assert 0 < report_on("soc", stores)["events"] < 10_000
    reply = send()
    assert (reply["summary"]["new_cases"], len(set(reply["case_ids"]))) == (8500, 8500)
    assert report_on("soc", stores)["events"] == 10_000
    assert send()["case_ids"] == reply["case_ids"]
    assert report_on("soc", stores)["events"] == (10_000 if retry else 20_000)
