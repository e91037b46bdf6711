import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import NoneType

import pytest

from core.errors import ConflictError, DamagedError, InvalidError, NotFoundError
from storage.records.versions import versions
from tests.support.processes import spotcheck_env

WRITER = """
import sys
from core.settings import Settings
from decisions.stores import Stores
store = Stores(Settings.from_env()).models.versions
for _ in range(int(sys.argv[1])):
    version = store.create("a", {"one": b"1" * 200_000, "two": b"2" * 200_000})
    print(version.number, flush=True)
    store.set_alias("a", "live", version.number)
"""


@pytest.fixture
def store(stores):
    return stores.models.versions


def start_writer(stores, count, preamble=""):
    env = spotcheck_env(data_dir=stores.settings.data_dir, database_url=stores.settings.database_url)
    command = [sys.executable, "-c", preamble + WRITER, str(count)]
    return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def stored_files(stores):
    return {name for name, _ in stores.files.listing()}


def add(store, text="x", name="a", key=None):
    return store.create(name, {"file": text.encode()}, key)


def test_a_ref_is_the_newest_version_a_number_or_an_alias(store):
    for text in "xyz":
        add(store, text)
    store.set_alias("a", "live", 1)
    store.set_alias("a", "live", 2)
    refs = ["a", "a@latest", "a@1", "a@live"]
    assert [store.read(store.resolve(ref))["file"] for ref in refs] == [b"z", b"z", b"x", b"y"]


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("b", "no model named 'b'.*one of: a"),
        ("b@live", "no model"),
        ("a@7", "newest is 1"),
        ("a@999999999999999999", "newest is 1"),
        ("a@live", "no alias"),
    ],
)
def test_an_unknown_ref_says_what_there_is(store, ref, message):
    add(store)
    with pytest.raises(NotFoundError, match=message):
        store.resolve(ref)


def test_numbers_are_never_reused(store):
    for number in (1, 2):
        assert add(store).number == number
        store.delete("a", number)
    assert store.all() == []
    assert add(store).number == 3


def test_bad_names_and_aliases_are_refused(store):
    add(store)
    for name in ["", ".", "..", "../a", "a/b", "/tmp", ".hidden", "a\n", "a\0", "é", "a" * 65]:
        for call, *arguments in (
            (store.create, name, {}),
            (store.resolve, name),
            (store.resolve, f"a@{name}"),
            (store.set_alias, "a", name, 1),
            (store.delete_alias, "a", name),
            (store.delete, name, 1),
        ):
            with pytest.raises(InvalidError):
                call(*arguments)


@pytest.mark.parametrize("alias", ["3", "latest"])
def test_an_alias_cannot_hide_another_kind_of_ref(store, alias):
    with pytest.raises(InvalidError):
        store.set_alias("a", alias, add(store).number)


def test_an_alias_never_dangles(store):
    store.set_alias("a", "live", add(store).number)
    with pytest.raises(NotFoundError):
        store.set_alias("a", "live", 2)
    with pytest.raises(ConflictError, match="a@live"):
        store.delete("a", 1)
    store.delete_alias("a", "live")
    store.delete("a", 1)


def test_concurrent_retries_with_one_key_make_one_version(store):
    with ThreadPoolExecutor(8) as pool:
        assert {version.number for version in pool.map(lambda _: add(store, key="k"), range(8))} == {1}
    assert add(store, key="other").number == 2


def test_of_a_pin_and_a_deletion_at_once_exactly_one_succeeds(stores, store):
    with ThreadPoolExecutor(2) as pool:
        for _ in range(20):
            model = add(store)
            pin = pool.submit(stores.policies.versions.create, "p", {}, None, model)
            deletion = pool.submit(store.delete, "a", model.number)
            errors = type(pin.exception()), type(deletion.exception())
            assert errors in [(NoneType, ConflictError), (NotFoundError, NoneType)]


def test_a_stuck_writer_blocks_no_reader(stores, store):
    add(store)
    with stores.database.write() as connection:
        connection.execute(versions.delete())
        assert store.resolve("a").number == 1


@pytest.mark.parametrize("content", [None, b"y"])
def test_damage_is_reported_and_spreads_no_further(store, tmp_path, content):
    add(store)
    path = tmp_path / "data/files" / add(store).file
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(DamagedError, match="a@2"):
        store.read(store.resolve("a"))
    assert store.read(store.resolve("a@1")) == {"file": b"x"}
    assert add(store, key="k").number == 3
    store.delete("a", 2)


def test_a_name_always_resolves_while_its_newest_versions_are_deleted(stores, store):
    add(store)
    with ThreadPoolExecutor(1) as pool:
        churn = pool.submit(lambda: [store.delete("a", add(store).number) for _ in range(40)])
        while not churn.done():
            assert stores.models.open_with(dict, "a")[1] == {"file": b"x"}
        churn.result()
    assert len(stored_files(stores)) == 1


def test_readers_see_only_whole_versions_while_aliases_move(store):
    store.set_alias("a", "live", add(store, "1").number)
    done = threading.Event()

    def read():
        while not done.is_set():
            for version in map(store.resolve, ("a", "a@live")):
                assert store.read(version)["file"] == b"%d" % version.number

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            for number in range(2, 20):
                store.set_alias("a", "live", add(store, str(number)).number)
        finally:
            done.set()
        reader.result()


def test_processes_that_write_at_once_get_different_numbers(stores):
    writers = [start_writer(stores, 10) for _ in range(3)]
    assert sorted(int(line) for writer in writers for line in writer.communicate()[0].split()) == [
        *range(1, 31)
    ]


def test_kills_lose_no_acknowledged_version_and_expose_no_partial_one(store, stores):
    rng, acknowledged = random.Random(0), []
    for _ in range(3):
        with start_writer(stores, 200) as writer:
            acknowledged.append(int(writer.stdout.readline()))
            time.sleep(rng.random() / 100)
            writer.kill()
            acknowledged += map(int, writer.stdout)
    assert len(set(acknowledged)) == len(acknowledged)
    assert set(acknowledged) <= {version.number for version in store.all()}
    for version in store.all():
        assert [data[-1:] for data in store.read(version).values()] == [b"1", b"2"]


def test_a_write_that_runs_out_of_room_leaves_nothing_behind(store, stores):
    add(store)
    before = stored_files(stores)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert "A file could not be written" in start_writer(stores, 1, limit).communicate()[1]
    assert stored_files(stores) == before
    assert add(store).number == 2
