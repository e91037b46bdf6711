"""Who did what to a case: holders, notes, verdicts, and the feed of them."""

import pytest

from tests.support.calls import bearer, problem
from tests.support.queues import QueueClient, alert, ids, ok


def by(user):
    return {"headers": {"Spotcheck-User": user}}


def story(case):
    return [(change["actor"], change["action"]) for change in case["history"]]


def test_a_second_verdict_keeps_the_first(new_queue):
    queue = new_queue()
    (case_id,) = queue.add(alert("a"))
    for user, verdict, note in (
        ("ann", "malicious", "Ticket 42"),
        ("bo", "benign", "Ours"),
        ("cy", "unsure", ""),
    ):
        ok(queue.post("verdicts", [{"case_id": case_id, "verdict": verdict, "note": note}], **by(user)))
    case = queue.case(case_id)
    assert [(x["actor"], x["verdict"], x["note"]) for x in case["history"][1:]] == [
        ("ann", "malicious", "Ticket 42"),
        ("bo", "benign", "Ours"),
        ("cy", "unsure", None),
    ]
    assert (case["verdict"], case["judged_by"], case["note"]) == ("unsure", "cy", "Ours")


def test_a_spreadsheet_that_comes_back_unchanged_changes_nothing(client):
    queue = QueueClient(client)
    case_id, _ = queue.add(alert("Überprüfung"), alert("b"))
    queue.judge(case_id, "benign", note="=1+1")
    before = queue.case(case_id)
    sheet = client.get(f"{queue.path}/cases", headers={"Accept": "text/csv"}).content
    assert "Überprüfung" in sheet.decode("utf-8-sig") != sheet.decode()
    ok(queue.post("verdicts", sheet, **by("bo")))
    assert queue.case(case_id) == before


def test_a_case_is_handed_over_taken_over_and_lapses(new_queue):
    queue = new_queue(lease_seconds=600)
    (case_id,) = queue.add(alert("a"))
    ok(queue.post("reviews", {"count": 1}, **by("ann")))
    ok(queue.act(case_id, "notes", "ann", note="Asked the owner"))
    assert ok(queue.act(case_id, "release", "ann"))["holder"] is None
    problem(queue.act(case_id, "release", "ann"), 409)
    ok(queue.act(case_id, "claim", "bo"))
    assert ok(queue.act(case_id, "claim", "cy"))["holder"] == "cy"
    assert (ids(queue.cases(holder="cy")), queue.cases(holder="bo")) == ([case_id], [])
    queue.wait(minutes=11)
    queue.add()
    assert story(queue.case(case_id))[1:] == [
        *(("ann", action) for action in ("handed_out", "noted", "released")),
        *((user, "handed_out") for user in ("bo", "cy")),
        ("spotcheck", "released"),
    ]
    assert queue.report()["reviews_by"] == {"policy": 1, "claim": 1, "audit": 0, "rule": 0}
    queue.judge(case_id, "benign")
    problem(queue.act(case_id, "claim"), 409)
    assert problem(queue.act(case_id, "notes", note=" "), 422)["field"] == "note"


def test_a_verdict_closes_no_event_that_came_later(new_queue):
    queue = new_queue()
    case_id, other = queue.add(alert("a"), alert("a", "db"))
    queue.add(alert("a", command="dump-passwords"))
    before = queue.case(other)["score"]
    assert queue.judge(case_id, "malicious", count=1)["still_open"] == [case_id]
    case = queue.case(case_id)
    assert (case["state"], case["verdict"], case["history"][-1]["details"]) == ("open", None, {"seen": 1})
    assert queue.case(other)["score"] > before
    assert queue.add(alert("a")) == [case_id]
    assert queue.judge(case_id, "benign", count=3)["still_open"] == []
    assert queue.case(other)["score"] < before


def test_a_verdict_for_a_kind_teaches_as_much_as_one(new_queue):
    whole, single = new_queue(), new_queue()
    other, *_ = whole.add(alert("b"), *(alert("a", f"h{n % 2}{n}") for n in range(2500)))
    assert (
        ok(whole.post("verdicts", {"kind": "a", "host": "H00", "verdict": "unsure"}))["summary"]["verdicts"]
        == 1
    )
    assert ok(whole.post("verdicts", {"kind": "a", "verdict": "benign"}))["summary"]["verdicts"] == 2499
    assert ids(whole.cases(state="open")) == [other]
    single.judge(*single.add(alert("a", "h1")), "benign")
    scores = [queue.case(*queue.add(alert("a", "new")))["score"] for queue in (whole, single)]
    assert scores[0] == pytest.approx(scores[1])
    assert "No open case" in ok(whole.post("verdicts", {"kind": "c", "verdict": "benign"}))["warnings"][0]


def test_taking_back_a_verdict_on_an_expired_case_restores_the_report(new_queue):
    queue = new_queue(expire_after=3600)
    (case_id,) = queue.add(alert("a"))
    queue.wait(hours=5)
    queue.add()
    before = queue.report()
    queue.judge(case_id, "malicious")
    queue.judge(case_id, "none")
    assert queue.case(case_id)["state"] == "expired"
    assert queue.report() | {"by_analyst": []} == before


def test_the_feed_gives_each_change_once_and_in_order(new_queue):
    queue = new_queue()
    first, second = queue.add(alert("a"), alert("b"))
    cursor = queue.get("/changes")["next"]
    assert cursor == queue.get("/changes", after="now")["next"] == queue.get("/changes", after=cursor)["next"]
    queue.judge(second, "malicious")
    queue.patch(reviews_per_hour=3)
    queue.judge(first, "benign")
    seen = []
    while (page := queue.get("/changes", after=cursor, limit=2))["changes"]:
        seen, cursor = seen + page["changes"], page["next"]
    assert [(x["action"], x["case_id"]) for x in seen] == [
        ("judged", second),
        ("configured", None),
        ("judged", first),
    ]
    assert seen[1]["details"] == {"reviews_per_hour": {"from": None, "to": 3}}
    assert problem(queue.client.get(f"{queue.path}/changes?after=3"), 422)["field"] == "after"

    queue.client.delete(queue.path)
    ok(queue.client.put(queue.path, json=queue.options))
    assert [x["action"] for x in queue.get("/changes", after=cursor)["changes"]] == ["configured"]


def test_roles_bound_what_each_key_does_and_audit_lines_name_it(start_server):
    server = start_server(api_keys="root=admin:k0,ann=decide:k1,bo=decide:k2,decide:k3")
    admin, ann, bo, nameless = ({"headers": bearer(f"k{n}")} for n in range(4))
    server.client.headers.update(admin["headers"])
    queue = QueueClient(server.client, scores="level", score_map={"low": 0.1, "high": 0.8})
    low, high = queue.add(alert("a", level="low"), alert("a", "db", level="high"))

    ok(queue.post(f"cases/{high}/claim", **ann))
    assert "ann has this case" in problem(queue.post(f"cases/{high}/release", **bo), 409)["detail"]
    ok(queue.post(f"cases/{high}/release", **admin))

    rule = {"effect": "never_inspect", "match": {"rule": "a"}, "until": "2026-03-20"}
    for who, change in (
        (nameless, {}),
        (ann, {"until": None}),
        (ann, {"until": "2026-04-02"}),
        (ann, {"effect": "always_inspect"}),
    ):
        problem(queue.post("rules", rule | change, **who), 403)
    added = ok(queue.post("rules", rule, **ann))
    later = queue.add(alert("a", "h2", level="low"), alert("a", "h3", level="high"))
    assert set(ids(queue.take(9))) == {high, later[1]}
    admins = ok(queue.post("rules", rule))
    assert [x["author"] for x in ok(server.client.get(f"{queue.path}/rules", **nameless))["rules"]] == [
        "ann",
        "root",
    ]
    problem(server.client.delete(f"{queue.path}/rules/{admins['id']}", **bo), 403)
    assert server.client.delete(f"{queue.path}/rules/{added['id']}", **bo).status_code == 204

    retried = bo["headers"] | {"Idempotency-Key": "once"}
    replies = [
        ok(queue.post("verdicts", [{"case_id": low, "verdict": "malicious"}], headers=retried))
        for _ in range(2)
    ]
    assert replies == [{"summary": {"verdicts": 1, "corrected": 0}, "still_open": [], "warnings": []}] * 2
    server.stop()
    assert [(x["user"], x["cases"]) for x in server.log_lines(verdicts=1)] == [("bo", {low: "malicious"})] * 2


def test_a_verdict_on_part_of_a_case_counts_once_and_takes_it_from_nobody(new_queue):
    queue = new_queue()
    (case_id,) = set(queue.add(alert("a"), alert("a")))
    for _ in range(2):
        assert queue.judge(case_id, "malicious", count=1)["still_open"] == [case_id]
    ok(queue.act(case_id, "claim", "bo"))
    queue.judge(case_id, "none")
    case = queue.case(case_id)
    assert [x["action"] for x in case["history"]] == ["opened", "judged", "handed_out", "reopened"]
    assert case["holder"] == "bo"
