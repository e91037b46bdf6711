"""Limits, observed rates and jobs that a244e1b stored. See format1/make_counts_and_jobs.py."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest

from api import handlers
from api.jobs import running
from core import calls
from core.errors import DamagedError, UnavailableError
from core.progress import no_progress
from core.settings import Settings
from decisions.policies.describe import describe
from decisions.stores import Stores
from tests.support.policies import alerts
from tests.support.processes import free_port

ARCHIVE = Path(__file__).parent / "format1" / "counts_and_jobs.zip"


@pytest.fixture
def old(tmp_path, redis_server):
    """Puts the old data in place, and returns the old replies. The rates' clock stays at that hour."""
    shutil.unpack_archive(ARCHIVE, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    for key, value, seconds in expected["redis"]:
        redis_server.client.set(key, value, ex=seconds if seconds > 0 else None)
    hour = mock.Mock(return_value=expected["time"] // 3600)
    with (
        mock.patch("storage.records.rates.this_hour", hour),
        mock.patch("storage.format1.rates.this_hour", hour),
    ):
        yield expected


@pytest.fixture
def upgrade(tmp_path, database_url, redis_url, cleanup):
    def upgrade(redis_url=redis_url):
        settings = {"database_url": database_url, "redis_url": redis_url, "job_keep_seconds": 10**9}
        stores = Stores(Settings(data_dir=tmp_path / "data", **settings))
        cleanup.callback(stores.database.close)
        cleanup.callback(stores.rates.flush)
        stores.database.open()
        return stores

    return upgrade


def decide(stores, policy, body, key=None):
    head = handlers.Head({"ref": policy}, idempotency_key=key)
    body = head.body((body if isinstance(body, str) else json.dumps({"events": body})).encode())
    return json.loads(handlers.create_policy_decisions(head, body, stores, no_progress).body)


def test_counts_receipts_cases_and_rates_carry_over(old, upgrade, redis_server):
    stores = upgrade()
    redis_server.kill()
    for name in ("on_disk", "in_redis"):
        assert describe(stores, stores.policies.resolve(name))["observed"] == old[name]["observed"]
        retried = decide(stores, name, old[name]["body"], "k")
        assert (retried["decisions"], retried["budget_remaining"]) == (old[name]["reply"]["decisions"], 7)
        more = decide(stores, name, alerts(4, 0.99))
        assert ([each["repeat"] for each in more["decisions"]], more["budget_remaining"]) == ([1, 1, 1, 0], 6)
        assert describe(stores, stores.policies.resolve(name))["observed"]["cases"] == 4


@pytest.mark.parametrize("lost", ["on_disk", "in_redis"])
def test_a_limit_that_had_lost_its_count_stays_closed(old, upgrade, redis_server, tmp_path, lost):
    if lost == "in_redis":
        redis_server.client.flushall()
    else:
        (tmp_path / "data" / "limits" / "counts.sqlite").write_bytes(b"torn" * 100)
    stores = upgrade()
    for name in ("on_disk", "in_redis"):
        reply = decide(stores, name, alerts(1, 0.99, first=9))
        assert (reply["capped"], reply["budget_remaining"]) == ((True, 0) if name == lost else (False, 6))


def test_the_upgrade_waits_for_a_redis_that_holds_a_count(old, upgrade):
    with pytest.raises(UnavailableError, match=r"in_redis.*Start Redis"):
        upgrade(f"redis://127.0.0.1:{free_port()}")
    assert decide(upgrade(), "in_redis", [])["budget_remaining"] == 7


def test_ended_jobs_keep_their_replies_and_waiting_ones_run_in_order(old, upgrade, monkeypatch, cleanup):
    stores = upgrade()
    for shown in old["ended"]:
        job = stores.jobs.find(shown["id"])
        assert (job.status, f"POST {job.request.path}") == (shown["status"], shown["call"])
        assert json.loads(stores.jobs.content(job)) == (shown.get("result") or shown.get("error") or mock.ANY)

    monkeypatch.setattr(running.signal, "alarm", lambda _: None)
    cleanup.callback(calls.current.set, None)
    replies = []
    for shown in old["waiting"]:
        running.run_job(stores.jobs.claim("worker"), stores)
        job = stores.jobs.find(shown["id"])
        assert job.status == "succeeded"
        replies.append(stores.jobs.content(job))
    table, model, decision = replies
    assert len(table.splitlines()) == 3
    assert (json.loads(model)["name"], json.loads(decision)["budget_remaining"]) == ("later", 6)


def test_a_damaged_job_costs_only_itself(old, upgrade, tmp_path):
    result, ticket, whole = old["ended"][0]["id"], *(job["id"] for job in old["waiting"][:2])
    with (tmp_path / "data" / "jobs" / result / "outcome").open("ab") as file:
        file.write(b"torn")
    (tmp_path / "data" / "jobs" / ticket / "ticket").write_text("{")
    jobs = upgrade().jobs
    with pytest.raises(DamagedError):
        jobs.content(jobs.find(result))
    assert (jobs.find(ticket), jobs.claim("worker").id) == (None, whole)
