import errno
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from unittest import mock

import orjson
import pytest

from api.handlers import Head
from api.jobs import running
from core import calls
from core.errors import UnavailableError
from storage.records.jobs import JobRequest, Outcome, job_workers, put_file
from tests.support.calls import batch

FAILED = Outcome("failed", 422, {}, "{}")


def add(stores, number, path="/v1/decisions", body=b"body"):
    request = JobRequest("create_decisions", asdict(Head()), path, path, None, "r", "ADMIN", None)
    return stores.jobs.add(f"{number:032x}", request, [body])


def files(stores):
    return list((stores.settings.data_dir / "files").iterdir())


def test_jobs_start_in_the_order_of_their_arrival_and_keep_their_place(stores):
    added = [add(stores, number).id for number in (3, 1, 4, 2)]
    stores.jobs.put_back(stores.jobs.claim("w"))
    assert [stores.jobs.claim("w").id for _ in added] == added
    assert stores.jobs.claim("w") is None


def test_versions_of_one_name_are_made_one_at_a_time(stores):
    first, second, other = (add(stores, n, f"/v1/models/{name}/versions") for n, name in enumerate("aab"))
    started = stores.jobs.claim("w1")
    assert (started.id, stores.jobs.claim("w2").id, stores.jobs.count_ready()) == (first.id, other.id, 0)
    stores.jobs.end(started, FAILED)
    assert stores.jobs.claim("w1").id == second.id


def test_racing_submitters_store_one_job_and_racing_workers_share_none(stores):
    assert stores.jobs.count_ready() == 0
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: add(stores, number // 4), range(24)))
        claimed = [job.id for job in pool.map(stores.jobs.claim, "abcdefgh") if job]
    assert len(claimed) == len(set(claimed)) == len(files(stores)) == 6


def test_a_worker_that_was_given_up_for_dead_cannot_end_the_job(stores):
    add(stores, 1)
    stale = stores.jobs.claim("silent")
    assert stores.jobs.abandoned("idle", of_others=True) == []
    with stores.database.write() as connection:
        connection.execute(job_workers.update().values(seen=0))
    assert stores.jobs.abandoned("idle", of_others=False) == []
    stores.jobs.put_back(*stores.jobs.abandoned("idle", of_others=True))
    fresh = stores.jobs.claim("idle")
    assert [stores.jobs.end(job, FAILED, ["work"]) for job in (stale, fresh, fresh)] == [False, True, False]
    assert stores.jobs.counts() == (0, 0, 1, {"succeeded": 0, "failed": 1, "cancelled": 0})
    assert (stores.jobs.take_work(), stores.jobs.take_work(), files(stores)) == ([["work"]], [], [])


@pytest.fixture
def run(stores, monkeypatch):
    monkeypatch.setattr(running, "RETRY_SECONDS", 0)
    monkeypatch.setattr(running, "UNAVAILABLE_PAUSES", (0, 0))
    monkeypatch.setattr(running.signal, "alarm", lambda _: None)
    job = add(stores, 1, body=orjson.dumps(batch()))

    def run():
        running.run_job(stores.jobs.claim("w"), stores)
        return stores.jobs.find(job.id)

    yield run
    calls.current.set(None)


def failing(times, call, cause=None):
    """Raises UnavailableError so many times, and then passes on to `call`."""
    error = UnavailableError("Away.")
    error.__cause__ = cause
    return mock.Mock(wraps=call, side_effect=[error] * times + [mock.DEFAULT])


def test_on_a_full_disk_a_job_runs_once_and_says_so(stores, run, monkeypatch):
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(stores.files, "put", failing(99, None, full))
    monkeypatch.setattr(stores.jobs, "end", failing(5, stores.jobs.end, full))
    job = run()
    assert (job.status, job.http_status, job.attempts, "full" in job.problem) == ("failed", 507, 1, True)


def test_a_job_outlasts_a_short_outage_of_either_store(stores, run, monkeypatch):
    monkeypatch.setattr(stores.files, "get", failing(2, stores.files.get))
    monkeypatch.setattr(stores.files, "put", failing(3, stores.files.put))
    monkeypatch.setattr(stores.jobs, "end", failing(40, stores.jobs.end))
    assert (run().status, len(files(stores))) == ("succeeded", 1)


def test_neither_a_refused_body_nor_a_cancelled_jobs_result_is_left_behind(stores, run, monkeypatch):
    started = stores.jobs.claim("w")
    stores.jobs.end(started, FAILED._replace(status="cancelled"))
    assert not stores.jobs.end(started, Outcome("succeeded", 200, {}, **put_file(stores.files, [b"late"])))
    monkeypatch.setattr(stores.database, "write", failing(1, None, OSError(errno.ENOSPC, "Full")))
    with pytest.raises(UnavailableError):
        add(stores, 2)
    assert files(stores) == []
