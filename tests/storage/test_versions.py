import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.errors import ConflictError, DamagedError, InvalidError, NotFoundError, UnavailableError
from storage.versions import VersionStore

WRITER = """
import sys
from storage.versions import VersionStore
store = VersionStore(sys.argv[1], "thing")
for _ in range(int(sys.argv[2])):
    version = store.create("a", {"one": b"1" * 200_000, "two": b"2" * 200_000})
    print(version.number, flush=True)
    store.set_alias("a", "live", version.number)
"""


@pytest.fixture
def store(tmp_path):
    return VersionStore(tmp_path / "things", "thing")


def start_writer(tmp_path, count, preamble=""):
    command = [sys.executable, "-c", preamble + WRITER, str(tmp_path / "things"), str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def add(store, text="x", name="a", key=None):
    return store.create(name, {"file": text.encode()}, key)


def test_a_ref_is_the_newest_version_a_number_or_an_alias(store):
    for text in "xyz":
        add(store, text)
    store.set_alias("a", "live", 1)
    store.set_alias("a", "live", 2)
    refs = ["a", "a@latest", "a@1", "a@live"]
    assert [store.read(store.resolve(ref), "file") for ref in refs] == [b"z", b"z", b"x", b"y"]


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("b", "no thing named 'b'.*one of: a"),
        ("b@live", "no thing"),
        ("a@7", "newest is 1"),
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
    assert store.names() == []
    assert add(store).number == 3


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../a", "a/b", "/tmp", ".hidden", "a\n", "a\0", "é", "a" * 65]
)
def test_names_and_aliases_stay_inside_the_directory(store, tmp_path, name):
    add(store)
    before = sorted(tmp_path.rglob("*"))
    for call in (
        lambda: add(store, name=name),
        lambda: store.resolve(name),
        lambda: store.resolve(f"a@{name}"),
        lambda: store.set_alias("a", name, 1),
        lambda: store.delete_alias("a", name),
        lambda: store.delete(name, 1),
    ):
        with pytest.raises(InvalidError):
            call()
    assert sorted(tmp_path.rglob("*")) == before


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


def test_a_deletion_waits_for_a_hold_and_then_meets_its_veto(store):
    version, pins = add(store), []

    def veto(name, number):
        if (name, number) in pins:
            raise ConflictError("pinned")

    with ThreadPoolExecutor(1) as pool:
        with store.hold(version):
            deletion = pool.submit(store.delete, "a", 1, veto)
            time.sleep(0.05)
            pins.append(("a", 1))
        assert isinstance(deletion.exception(), ConflictError)
    store.delete("a", 1)
    with pytest.raises(NotFoundError), store.hold(version):
        pass


def test_a_stuck_writer_blocks_no_reader_and_no_writer_for_ever(store, monkeypatch):
    monkeypatch.setattr("storage.disk.LOCK_PATIENCE_SECONDS", 0.02)
    with store.hold(add(store)):
        assert store.resolve("a").number == 1
        with pytest.raises(UnavailableError, match="another writer"):
            add(store)


@pytest.mark.parametrize("file", ["file", "manifest.json"])
@pytest.mark.parametrize("content", [None, b"", b"y", b"[]", b'{"format": 2}'])
def test_damage_is_reported_and_spreads_no_further(store, tmp_path, file, content):
    add(store), add(store)
    path = tmp_path / "things/a/2" / file
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(DamagedError, match="a@2"):
        store.read(store.resolve("a"), "file")
    assert store.read(store.resolve("a@1"), "file") == b"x"
    assert add(store, key="k").number == 3
    store.delete("a", 2)


def test_readers_see_only_whole_versions_while_aliases_move(store):
    store.set_alias("a", "live", add(store, "1").number)
    done = threading.Event()

    def read():
        while not done.is_set():
            for version in map(store.resolve, ("a", "a@live")):
                assert store.read(version, "file") == b"%d" % version.number

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        try:
            for number in range(2, 20):
                store.set_alias("a", "live", add(store, str(number)).number)
        finally:
            done.set()
        reader.result()


def test_processes_that_write_at_once_get_different_numbers(tmp_path):
    writers = [start_writer(tmp_path, 10) for _ in range(3)]
    assert sorted(int(line) for writer in writers for line in writer.communicate()[0].split()) == [
        *range(1, 31)
    ]


def test_kills_lose_no_acknowledged_version_and_expose_no_partial_one(store, tmp_path):
    rng, acknowledged = random.Random(0), []
    for _ in range(12):
        with start_writer(tmp_path, 200) as writer:
            acknowledged.append(int(writer.stdout.readline()))
            time.sleep(rng.random() / 100)
            writer.kill()
            acknowledged += map(int, writer.stdout)
    assert len(set(acknowledged)) == len(acknowledged)
    assert set(acknowledged) <= set(store.numbers("a"))
    for ref in ["a@live", *(f"a@{number}" for number in store.numbers("a"))]:
        assert [store.read(store.resolve(ref), file)[-1:] for file in ("one", "two")] == [b"1", b"2"]


def test_a_write_that_runs_out_of_room_leaves_nothing_behind(store, tmp_path):
    add(store)
    before = sorted(tmp_path.rglob("*"))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert (
        "UnavailableError: The data directory could not be written"
        in start_writer(tmp_path, 1, limit).communicate()[1]
    )
    assert sorted(tmp_path.rglob("*")) == before
    assert add(store).number == 2
