from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from decisions.policies.budgeting import FOLDS
from decisions.policies.limits.limit import Limit
from decisions.policies.limits.pacing import TOP_BAND, UNPACED, Ledger
from tests.support.calls import metric
from tests.support.decisions import column
from tests.support.policies import Stored, alerts, queue
from tests.support.processes import free_port, wait_until

TOP = 0.99


def limited(count, per_seconds=86400, burst=1, **options):
    return queue(limit={"count": count, "per_seconds": per_seconds, "burst": burst}, **options)


def test_no_window_ever_holds_more_than_the_count():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        limit = Limit(int(rng.choice([1, 3, 20, 200])), 10.0, rng.choice([0.1, 0.5, 1]))
        ledger, times = Ledger(), []
        for now in np.cumsum(rng.exponential(rng.choice([0.05, 1]), 400)):
            ledger.advance(limit, now)
            times += [now] * ledger.admit(limit, rng.integers(UNPACED + 1), rng.integers(1, 30))
        assert len(times) >= limit.count
        assert np.all(np.subtract(times[limit.count :], times[: -limit.count]) >= limit.per_seconds)


def test_after_a_flood_room_returns_at_the_limits_pace():
    limit, ledger = Limit(20, 3600.0), Ledger()
    assert ledger.admit(limit, TOP_BAND, 1000) == 10
    for seconds, room in ((179, 0), (180, 1), (1800, 9), (3500, 0), (3661, 10)):
        ledger.advance(limit, seconds)
        assert ledger.admit(limit, TOP_BAND, 1000) == room


def test_a_storm_is_capped_and_the_reply_says_so(fit):
    policy = fit(**limited(20))
    calm = policy.decide(alerts(5, TOP))
    assert (calm["budget_remaining"], calm["capped"], calm["warnings"]) == (15, False, [])
    storm = policy.decide(alerts(500, TOP))
    assert (storm["budget_remaining"], storm["capped"]) == (0, True)
    assert (sum(column(storm, "inspect")), sum(column(storm, "capped"))) == (15, 485)
    assert "is reached" in storm["warnings"][0]
    assert not all(column(storm, "inspect")[:15])
    assert policy.show()["observed"]["held_back"] == 485


def test_the_metrics_count_a_fits_solves_and_a_retried_inspection_once(fit, client):
    solves, inspected = "spotcheck_solve_seconds_count", "spotcheck_inspected_total"
    before = {name: metric(client, name) for name in (solves, inspected)}
    policy = fit(**limited(20))
    assert [policy.inspected(alerts(5, TOP), key="twice") for _ in range(2)] == [5, 5]
    assert metric(client, solves) - before[solves] == 1 + FOLDS
    assert metric(client, inspected) - before[inspected] == 5


def test_by_default_half_may_be_spent_at_once(fit):
    reply = fit(**queue(limit={"count": 20, "per_seconds": 86400})).decide(alerts(500, TOP))
    assert (reply["summary"]["inspected"], reply["budget_remaining"]) == (10, 10)
    assert "pacing" in reply["warnings"][0]


def test_only_the_count_holds_back_what_must_always_be_inspected(fit):
    policy = fit(**limited(20, burst=0.5, always_inspect={"kind": "ransom"}))
    first = policy.decide(alerts(15, 0.1, kind="ransom"))
    assert (first["summary"]["inspected"], first["budget_remaining"], first["capped"]) == (15, 5, False)
    assert policy.inspected(alerts(5, TOP)) == 0
    assert policy.inspected(alerts(15, 0.1, kind="ransom")) == 5


def test_cheap_events_leave_room_for_dear_ones(fit):
    body = limited(20, attack_value="worth")
    policy = fit(**body | {"events": [event | {"worth": 1} for event in body["events"]]})
    floods = [alerts(100, risk, worth=worth) for risk, worth in ((0.55, 1), (0.55, 1), (TOP, 1), (0.6, 50))]
    assert [policy.inspected(flood) for flood in floods] == [8, 0, 8, 4]


def test_the_most_valuable_events_of_a_call_go_first(fit):
    reply = fit(**limited(2)).decide(alerts(20, 0.97) + alerts(2, TOP), only="inspected")
    assert column(reply, "index") == [20, 21]


@pytest.mark.parametrize("grouping", [{"group_by": ["host"]}, {"preset": "triage", "features": ["host"]}])
def test_a_case_is_charged_once(fit, grouping):
    policy = fit(**limited(10, **grouping))
    assert policy.decide(alerts(2, TOP) * 50)["budget_remaining"] == 8
    again = policy.decide([*alerts(1, TOP, host="HOST1"), *alerts(1, TOP, first=7)])
    assert (column(again, "inspect"), column(again, "repeat")) == ([True, True], [True, False])
    assert again["budget_remaining"] == 7
    assert policy.decide(alerts(2, TOP), only="inspected")["decisions"] == []


def test_charges_and_cases_leave_with_the_window(fit):
    policy = fit(**limited(1, per_seconds=0.2, group_by=["host"]))
    assert policy.inspected(alerts(1, TOP)) == 1
    wait_until(lambda: policy.inspected(alerts(1, TOP)), 10)


def test_a_retry_is_not_charged_twice_even_by_a_new_version(fit, client):
    policy = fit(**limited(10, group_by=["host"]))
    first = policy.decide(alerts(30, TOP), key="call-1")
    assert policy.decide(alerts(30, TOP), key="call-1") == first
    assert policy.show()["observed"]["inspected"] == 10
    Stored.fit(client, policy.name, **limited(10, group_by=["host"]))
    assert policy.decide(alerts(30, TOP), key="call-1")["decisions"] == first["decisions"]
    assert policy.inspected(alerts(30, TOP), key="call-2") == 0


def rush(policies, calls=120):
    """Single events from eight threads. Each call is sent twice, as by a client that retries too soon."""

    def send(number):
        reply = policies[number % len(policies)].decide(alerts(1, TOP, number // 2), key=f"k{number // 2}")
        return number // 2 if reply["decisions"][0]["inspect"] else None

    with ThreadPoolExecutor(8) as pool:
        return set(pool.map(send, range(calls))) - {None}


def test_workers_share_the_limit_without_redis(fit):
    assert len(rush([fit(**limited(25))])) == 25


def test_a_busy_limit_with_room_refuses_nothing(fit):
    policy = fit(**limited(10_000))
    with ThreadPoolExecutor(24) as pool:
        assert sum(pool.map(lambda _: policy.inspected(alerts(1, TOP)), range(120))) == 120


def test_replicas_grant_exactly_the_limit_while_redis_is_down(start_server, database_url, tmp_path):
    shared = {"database_url": database_url, "redis_url": f"redis://127.0.0.1:{free_port()}"}
    shared["files_url"] = (tmp_path / "files").as_uri()
    servers = [start_server(data_dir=tmp_path / name, **shared) for name in ("first", "second")]
    rushed = Stored.fit(servers[0].client, "rushed", **limited(20))
    assert len(rush([rushed.on(server) for server in servers])) == 20
    wait_until(lambda: rushed.show()["observed"]["inspected"] == 20)
