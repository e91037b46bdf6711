import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import sqlalchemy as sa

from api.problems import problem_reply
from core.errors import UnavailableError
from decisions.policies.limits.charging import Claim, charge
from decisions.policies.limits.limit import Limit
from decisions.policies.limits.pacing import UNPACED
from storage.records.clock import NOW
from storage.records.limits import LimitStore, limit_notes

DAILY = Limit(20, 86400.0)


def claim(count=1, **more):
    return Claim(np.arange(count), np.full(count, UNPACED), **more)


def test_racing_for_a_new_limit_grants_exactly_its_count(stores):
    replicas = [LimitStore(stores.database) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        grants = list(pool.map(lambda n: charge(replicas[n % 8], "p", DAILY, claim()), range(64)))
    assert sorted(grant.remaining for grant in grants if grant.charged) == list(range(20))


def test_a_host_whose_clock_is_ahead_gains_no_room(stores):
    assert len(charge(stores.limits, "p", DAILY, claim(30)).charged) == 20
    with mock.patch("time.time", return_value=time.time() + 10 * 86400):
        assert charge(stores.limits, "p", DAILY, claim()).charged == []
    with stores.database.read() as connection:
        assert connection.scalar(sa.select(NOW)) == pytest.approx(time.time(), abs=5)


def test_a_call_that_is_granted_nothing_commits_nothing(stores):
    charge(stores.limits, "p", DAILY, claim(20, retry_key="first"))
    commits = []
    sa.event.listen(stores.database.engine, "commit", commits.append)
    for nothing in (claim(0), claim(5), claim(20, retry_key="first")):
        assert charge(stores.limits, "p", DAILY, nothing).remaining == 0
    assert not commits


def test_more_cases_than_a_query_takes_parameters_are_remembered(stores):
    many = claim(70_000, cases=[str(number) for number in range(70_000)])
    assert len(charge(stores.limits, "p", Limit(12_000, 86400.0), many).charged) == 12_000
    assert charge(stores.limits, "p", Limit(12_000, 86400.0), many).repeats == list(range(12_000))


def test_a_case_is_charged_again_after_its_window_and_old_notes_go(stores):
    for _ in range(2):
        assert charge(stores.limits, "p", Limit(1, 0.05), claim(cases=["a"])).charged == [0]
        time.sleep(0.06)
    charge(stores.limits, "live", DAILY, claim(cases=["a"]))
    with stores.database.write() as connection:
        connection.execute(limit_notes.update().filter_by(name="p@0.05s").values(expires=0))
    stores.limits.delete_expired_notes()
    with stores.database.read() as connection:
        assert connection.scalars(sa.select(limit_notes.c.name)).all() == ["live@86400s"]


def test_a_count_that_cannot_be_kept_is_a_503_and_charges_nothing(stores):
    full = UnavailableError("The database's disk is full.")
    full.__cause__ = OSError(28, "No space left on device")
    with (
        mock.patch.object(stores.database, "write", side_effect=full),
        pytest.raises(UnavailableError) as raised,
    ):
        charge(stores.limits, "p", DAILY, claim())
    reply = problem_reply(raised.value)
    assert (reply.status, "Retry-After" in reply.headers) == (503, True)
    assert charge(stores.limits, "p", DAILY, claim()).remaining == 19
