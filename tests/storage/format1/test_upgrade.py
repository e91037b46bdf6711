"""Opens a whole data directory that the first release wrote. `make.py` made it."""

import json
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

from core.errors import ConflictError, DamagedError, UnavailableError
from storage import tables
from storage.format1 import layout
from tests.support.calls import problem
from tests.support.policies import Stored, alerts
from tests.support.processes import JobWorker, spotcheck_env, wait_until
from tests.support.stores import open_stores

OPEN = """
import os, pathlib, shutil, sys
import storage.format1.upgrade
from core.settings import Settings
from decisions.stores import Stores

def die_at(owner, name, call):
    real, calls = getattr(owner, name), iter(range(1, 99))
    setattr(owner, name, lambda *a, **k: os.kill(os.getpid(), 9) if next(calls) == call else real(*a, **k))

exec(sys.argv[1])
print(Stores(Settings.from_env()).secret.hex())
"""
VERSIONS = ["mail@1", "mail@2", "mail@3", "inbox@1", "limited@1"]


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("data.zip"), tmp_path)
    return tmp_path / "data"


def contents(directory):
    ours = ("spotcheck.sqlite", "files", ".upgrade.lock")
    paths = (path for path in directory.rglob("*") if not str(path.relative_to(directory)).startswith(ours))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def start_opening(stores, first=""):
    env = spotcheck_env(data_dir=stores.settings.data_dir, database_url=stores.settings.database_url)
    return subprocess.Popen([sys.executable, "-c", OPEN, first], env=env, stdout=subprocess.PIPE, text=True)


def intact_versions(stores):
    kinds = stores.models.versions, stores.policies.versions
    return [version.ref for kind in kinds for version in kind.all() if kind.read(version)]


def test_the_service_goes_on_where_the_first_release_left_off(
    old, database_url, redis_url, start_server, request
):
    expected = json.loads(old.with_name("expected.json").read_text())
    charges_end = struct.unpack("<qd", next(old.glob("limits/*.witness")).read_bytes())[1]
    remaining = expected["budget_remaining"] if time.time() < charges_end else 20  # The window is a year.
    in_s3 = request.getfixturevalue("s3").settings if database_url.startswith("postgresql") else {}
    server = start_server(database_url=database_url, games="on", redis_url=redis_url, jobs="on", **in_s3)
    client = server.client
    for call in expected["calls"]:
        reply = client.post(call["path"], content=call["body"], headers=call["headers"]).raise_for_status()
        for now, then in zip(reply.json()["decisions"], call["decisions"], strict=True):
            for name in ("score", "inspection_probability"):
                assert now[name] == pytest.approx(then[name], abs=1e-9, rel=0)
    assert client.get("/v1/models").json() == expected["models"]
    assert "inbox@1" in problem(client.delete("/v1/models/mail/versions/2"), 409)["detail"]
    game = expected["game"]
    played = client.get(f"/v1/games/{game['id']}", headers={"X-Game-Token": game["token"]}).json()
    assert (played["code_name"], played["history"]) == ("Heron", game["history"])
    assert Stored(client, "limited", {}).decide(alerts(1, risk=0.01))["budget_remaining"] == remaining
    with JobWorker(server):
        wait_until(lambda: client.get(expected["job"]).json()["status"] == "succeeded", 120)
    assert client.get("/v1/models/later/versions/1").is_success


def test_the_secret_and_used_numbers_are_kept_and_the_old_files_go(old, stores):
    secret = (old / "secret").read_bytes()
    assert stores.secret == secret
    assert stores.models.versions.create("mail", {}).number == 5
    assert not any(contents(old).values())


def test_the_old_release_can_store_nothing_in_an_upgraded_directory(old, stores):
    stores.database.open()
    for store in (
        (old / "secret").read_bytes,
        (old / "games.sqlite").touch,
        lambda: (old / "secret").hardlink_to(__file__),
        lambda: (old / "models" / "new").mkdir(parents=True, exist_ok=True),
    ):
        with pytest.raises((FileNotFoundError, FileExistsError)):
            store()


def test_processes_that_start_at_once_upgrade_once(old, stores):
    secret = (old / "secret").read_bytes().hex()
    openers = [start_opening(stores) for _ in range(3)]
    assert [opener.communicate()[0].strip() for opener in openers] == [secret] * 3
    assert intact_versions(stores) == VERSIONS
    assert len(list(stores.files.listing())) == len(VERSIONS) + 1  # and the job's body


def test_kills_at_each_stage_lose_nothing(old, stores):
    before = contents(old)
    for place, is_untouched in (
        ("storage.format1.upgrade, 'set_fact', 1", True),  # before the commit
        ("storage.format1.layout, 'retire', 1", True),
        ("pathlib.Path, 'symlink_to', 3", False),
        ("shutil, 'rmtree', 2", False),
    ):
        with start_opening(stores, f"die_at({place})") as opener:
            assert opener.wait() == -signal.SIGKILL
        assert (contents(old) == before) == is_untouched
    assert intact_versions(stores) == VERSIONS
    assert stores.secret == before[old / "secret"]
    assert not any(contents(old).values())


def test_a_failed_upgrade_leaves_the_old_files_and_an_empty_database(old, stores):
    (old / "games.sqlite").write_bytes(b"not a database" * 100)
    before = contents(old)
    with pytest.raises(DamagedError, match="move it away"):
        stores.database.open()
    assert contents(old) == before
    assert not any((old / "files").iterdir())
    with stores.database.engine.connect() as connection:
        assert tables.is_empty(connection)
    (old / "games.sqlite").unlink()
    assert intact_versions(stores) == VERSIONS


def test_damaged_versions_stay_damaged_and_hold_up_no_other(old, stores):
    (old / "models/mail/1/model.skops").write_bytes(b"torn")
    (old / "models/mail/3/manifest.json").unlink()
    assert ["damaged" in version for version in stores.models.list()[0]["versions"]] == [True, False, True]
    with pytest.raises(DamagedError, match=r"model\.skops has changed"):
        stores.models.open("mail@live")


@pytest.mark.parametrize("stage", ["storage.format1.upgrade.import_games", "storage.format1.layout.retire"])
def test_what_a_running_old_release_stores_meanwhile_is_not_lost(old, stage, monkeypatch):
    module, _, name = stage.rpartition(".")
    real = getattr(__import__(module, fromlist=[name]), name)

    def store_first(*arguments):
        shutil.copytree(old / "models/mail/1", old / "models/mail/5")
        real(*arguments)

    with open_stores(old) as stores:
        with monkeypatch.context() as patch:
            patch.setattr(stage, store_first)
            if name == "retire":
                stores.database.open()
                assert len(list(old.glob("format1-*/models/mail/5/model.skops"))) == 1
                return
            with pytest.raises(ConflictError, match="Stop every server"):
                stores.database.open()
        assert stores.models.resolve("mail").number == 5


def test_old_data_is_not_merged_into_a_database_in_use(old, postgres_url, tmp_path):
    with open_stores(tmp_path / "other", database_url=postgres_url) as other:
        other.models.versions.create("a", {})
    with open_stores(old, database_url=postgres_url) as stores, pytest.raises(ConflictError, match="in use"):
        stores.database.open()
    assert layout.needs_import(old)


def test_sqlite_is_refused_on_a_network_file_system_and_postgresql_is_not(old, postgres_url, monkeypatch):
    mounts, before = old.with_name("mounts"), contents(old)
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\nfiler:/export {old.parent.resolve()} nfs4 rw 0 0\n")
    monkeypatch.setattr("storage.opening._MOUNTS", mounts)
    with open_stores(old) as stores, pytest.raises(UnavailableError, match=r"nfs4.*SPOTCHECK_DATABASE_URL"):
        stores.database.open()
    assert (contents(old), list(old.glob("spotcheck.*"))) == (before, [])
    with open_stores(old, database_url=postgres_url) as stores:
        assert intact_versions(stores) == VERSIONS


def test_a_command_without_the_redis_that_holds_the_counts_does_not_upgrade(old):
    (old / "limits/counts.sqlite").unlink()
    with open_stores(old) as stores, pytest.raises(ConflictError, match="SPOTCHECK_REDIS_URL"):
        stores.database.open()
