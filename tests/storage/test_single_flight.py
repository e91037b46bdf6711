import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from storage import single_flight
from storage.cache import Cache
from storage.redis_client import RedisClient
from storage.single_flight import SingleFlight


def on_host(directory, redis_url=None):
    redis = redis_url and RedisClient(redis_url, timeout=1)
    return SingleFlight(directory, redis, Cache(redis, 2**20, 60))


@pytest.mark.parametrize("first_fails", [False, True])
@pytest.mark.parametrize("hosts", [1, 2, 4])
def test_callers_who_wait_get_one_result_and_leave_no_lock(
    tmp_path, redis_server, monkeypatch, hosts, first_fails
):
    monkeypatch.setattr(single_flight, "LEASE_SECONDS", 0.45)  # Shorter than the work, so it must be renewed.
    flights = [on_host(tmp_path / f"host{n}", redis_server.url if hosts > 1 else None) for n in range(hosts)]
    computed = []

    def compute():
        computed.append(None)
        time.sleep(0.6)
        if first_fails and len(computed) == 1:
            raise MemoryError
        return b"result"

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(flights[n % hosts].once, "key", compute, patience=60) for n in range(4)]
    assert [call.result() for call in calls if not call.exception()] == [b"result"] * (4 - first_fails)
    assert len(computed) == 1 + first_fails
    assert not [*tmp_path.glob("host*/*"), *redis_server.client.keys(f"{single_flight.NAMESPACE}*")]
    assert flights[0].once("key", lambda: b"later", patience=60) == b"later"


def test_a_caller_computes_for_itself_if_it_cannot_wait_or_write(tmp_path, redis_url):
    one, other = (on_host(tmp_path / name, redis_url) for name in ("one", "other"))
    for inner in (one, other):
        assert (
            one.once("key", lambda inner=inner: inner.once("key", lambda: b"own", patience=0), patience=0)
            == b"own"
        )
    assert on_host(tmp_path / "no" / "such").once("key", lambda: b"own", patience=0) == b"own"


def test_losing_redis_in_mid_solve_loses_no_result(tmp_path, redis_server):
    def compute():
        redis_server.signal(signal.SIGKILL)
        return b"result"

    flights = on_host(tmp_path / "host", redis_server.url)
    assert [flights.once("key", compute, patience=60) for _ in range(2)] == [b"result"] * 2
