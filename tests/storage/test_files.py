import os
import random
import stat
import time

import pytest

from core.errors import UnavailableError
from storage.cleaning import GRACE_SECONDS, delete_unnamed_files
from storage.files import FolderFiles, MissingFileError
from storage.s3_files import S3Files
from tests.support.processes import free_port
from tests.support.stores import open_stores


@pytest.fixture
def aws(s3, monkeypatch):
    for name, value in s3.settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(params=["folder", "s3"])
def files(request, tmp_path):
    if request.param == "folder":
        return FolderFiles(tmp_path / "files", lambda: "own")
    request.getfixturevalue("aws")
    return S3Files(f"s3://bucket/{tmp_path.name}", lambda: "own")


@pytest.mark.parametrize("size", [0, 7, 11 * 2**20])
def test_a_file_is_put_listed_read_and_deleted(files, size):
    data = random.Random(0).randbytes(size)
    name = files.put(data[start : start + 100_000] for start in range(0, size, 100_000))
    assert files.get(name) == data
    assert (files.own_before(time.time() + 60), files.own_before(time.time() - 60)) == ({name}, set())
    files.delete(name, name, None)
    with pytest.raises(MissingFileError):
        files.get(name)


def test_a_stream_that_breaks_off_raises_its_own_error_and_leaves_no_file(files):
    def chunks():
        yield bytes(6 * 2**20)
        raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        files.put(chunks())
    assert list(files.listing()) == []


def test_a_bucket_that_does_not_answer_or_exist_is_unavailable(aws, monkeypatch):
    with pytest.raises(UnavailableError):
        S3Files("s3://absent", lambda: "own").put([b"x"])
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UnavailableError):
        S3Files("s3://bucket/unanswered", lambda: "own").get("name")


def test_a_file_and_its_folder_are_synced_before_it_is_named(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
    file, folder = (tmp_path / FolderFiles(tmp_path, lambda: "own").put([b"abc"])).stat(), tmp_path.stat()
    assert [status.st_ino for status in synced] == [file.st_ino, folder.st_ino]
    assert synced[0].st_size == 3


def test_all_that_is_stored_is_private_to_the_user_in_a_folder_of_any_name(tmp_path):
    with open_stores(directory := tmp_path / "50%41 odd?#") as stores:
        stores.models.versions.create("a", {})
        assert (directory / "spotcheck.sqlite-wal").exists()
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_cleaning_spares_named_files_new_files_and_those_of_others(stores, tmp_path):
    folder = tmp_path / "data/files"
    named, unnamed = stores.models.versions.create("a", {}).file, stores.files.put([b"x"])
    with open_stores(tmp_path / "other", files_url=folder.as_uri()) as other:
        foreign = other.files.put([b"x"])
    for name in (named, unnamed, foreign):
        os.utime(folder / name, (0, time.time() - GRACE_SECONDS - 1))
    in_flight = stores.files.put([b"x"])
    delete_unnamed_files(stores.database, stores.files)
    assert {path.name for path in folder.iterdir()} == {named, foreign, in_flight}
