import multiprocessing
import random
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.cache import PIECE_BYTES, SEAL_BYTES, Cache
from storage.redis_client import RedisClient
from tests.support.processes import RedisServer, free_port, wait_until

SIZE = 100_000


@pytest.fixture
def link(redis_url):
    link = RedisClient(redis_url, timeout=0.5)
    yield link
    link.client.close()


@pytest.fixture(params=["memory", "redis"])
def cache(request):
    return Cache(request.getfixturevalue("link") if request.param == "redis" else None, SIZE, seconds=60)


def test_the_oldest_entries_make_room(cache):
    for number in range(50):
        cache.set(f"key {number}", bytes([number]) * 10_000)
    assert [cache.get(f"key {number}") for number in range(40)] == [None] * 40
    assert [cache.get(f"key {number}") for number in (48, 49)] == [bytes([n]) * 10_000 for n in (48, 49)]


def test_a_huge_entry_does_not_push_the_others_out(cache):
    cache.set("small", b"kept")
    cache.set("huge", bytes(SIZE))
    assert (cache.get("small"), cache.get("huge")) == (b"kept", None)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.binary(max_size=90))))
def test_memory_gives_a_keys_newest_value_or_nothing(writes):
    cache, newest = Cache(None, 300, seconds=60), {}
    for key, value in writes:
        cache.set(key, value)
        newest[key] = value
        assert cache.get(key) == value
        assert all(cache.get(other) in (None, newest.get(other)) for other in "abcdef")


def test_memory_forgets_what_has_expired():
    cache = Cache(None, SIZE, seconds=0)
    cache.set("key", b"value")
    assert cache.get("key") is None


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_share_the_memory():
    cache = Cache(None, SIZE, seconds=60)
    child = multiprocessing.get_context("fork").Process(target=cache.set, args=("key", b"value"))
    child.start()
    child.join()
    assert cache.get("key") == b"value"


def test_everything_in_redis_expires_and_other_keys_are_left_alone(link):
    link.client.set("spotcheck:count", 7)
    cache = Cache(link, SIZE, seconds=60)
    for number in range(50):
        cache.set(f"key {number}", bytes(10_000))
    assert all(0 < link.client.ttl(key) <= 60 for key in link.client.keys("spotcheck:cache*"))
    assert link.client.get("spotcheck:count") == b"7"


@pytest.mark.parametrize("damage", ["SETRANGE {} 35 x", "SET {} x", "COPY spotcheck:cache:other {} REPLACE"])
def test_a_damaged_entry_is_a_reported_miss(link, caplog, damage):
    cache = Cache(link, SIZE, seconds=60)
    cache.set("key", b"a value")
    cache.set("other", b"another value")
    link.client.execute_command(*damage.format("spotcheck:cache:key").split())
    assert cache.get("key") is None
    assert "damaged" in caplog.text


@pytest.mark.parametrize("fault", ["frozen", "killed"])
def test_memory_stands_in_until_redis_is_back(link, redis_server, caplog, fault):
    cache = Cache(link, SIZE, seconds=60)
    redis_server.signal(signal.SIGSTOP) if fault == "frozen" else redis_server.kill()
    assert cache.get("key") is None
    cache.set("key", b"value")
    assert cache.get("key") == b"value"
    assert caplog.text.count("not answering") == 1

    redis_server.signal(signal.SIGCONT) if fault == "frozen" else redis_server.start()
    wait_until(link.takes_writes)
    cache.set("key", b"value")
    assert redis_server.client.exists("spotcheck:cache:key")


@pytest.mark.parametrize("size", [PIECE_BYTES - SEAL_BYTES, 3 * PIECE_BYTES, 32 * 2**20])
def test_a_large_entry_reaches_redis_in_short_commands(redis_server, caplog, cleanup, size):
    link = RedisClient(redis_server.url, timeout=0.04 if size > 2**20 else 1)
    cleanup.callback(link.client.close)
    value = random.Random(0).randbytes(size)
    Cache(link, 2**27, seconds=60).set("key", value)
    assert not caplog.text
    names = redis_server.client.keys("spotcheck:cache:*")
    assert max(map(redis_server.client.strlen, names)) <= PIECE_BYTES

    reader = Cache(RedisClient(redis_server.url, timeout=5), 2**27, seconds=60)
    assert reader.get("key") == value
    redis_server.client.delete("spotcheck:cache:key#1")
    assert reader.get("key") is None


@pytest.mark.parametrize(
    "write",
    [
        lambda client: client.set("key", 1),
        lambda client: client.eval("redis.call('SET', KEYS[1], 1)", 1, "key"),
        lambda client: client.pipeline().set("key", 1).execute(),
        lambda client: client.pipeline(transaction=False).set("key", 1).execute(),
    ],
    ids=["command", "script", "transaction", "pipeline"],
)
def test_the_first_write_after_a_failover_reaches_the_new_primary(require, tmp_path, cleanup, write):
    require("redis-server")
    old, new = (cleanup.enter_context(RedisServer(tmp_path)) for _ in range(2))
    link = RedisClient(old.url, timeout=5)
    cleanup.callback(link.client.close)
    assert link.takes_writes()

    # The old primary keeps its connections, and its address passes to the new one.
    old.client.replicaof("127.0.0.1", new.port)
    assert not link.takes_writes()
    link.client.ping()
    old.client.config_set("port", free_port())
    new.client.config_set("port", old.port)

    link.run(write)
    assert new.client.get("key") == b"1"


def test_a_full_redis_is_a_miss(link):
    link.client.config_set("maxmemory", 1)
    cache = Cache(link, SIZE, seconds=60)
    cache.set("key", b"value")
    assert cache.get("key") is None
