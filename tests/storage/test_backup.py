import math
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from api.cli import main
from core.errors import ConflictError, DamagedError
from storage.backup import back_up, restore
from storage.files import file_columns
from storage.tables import RECORDS
from tests.support.stores import open_stores

DOCUMENTS = [{"b": [1, None], "a": "\0é"}, math.pi / 7, None, "12", 2**62]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def other(tmp_path):
    with open_stores(tmp_path / "other") as stores:
        yield stores


def sample(stores, column, number):
    """A value for any column, so that a new table is tested too."""
    kind = getattr(column.type, "impl_instance", column.type)
    if column in set(file_columns(column.table)):
        return stores.files.put([b"file %d" % number])
    if column.nullable and number == 1:
        return sa.null()
    if isinstance(kind, sa.JSON):
        return DOCUMENTS[number - 1]
    values = {int: number, float: number / 7, str: f"é{number}", bytes: b"\0%d" % number, bool: number > 2}
    return values[kind.python_type]


def contents(stores):
    """Every row, with its files' contents in place of their names."""
    found = {}
    with stores.database.read() as connection:
        for table in RECORDS:
            rows = connection.execute(table.select().order_by(*table.primary_key)).mappings()
            names = [column.name for column in file_columns(table)]
            found[table.name] = [{**row, **{n: stores.files.get(row[n]) for n in names}} for row in rows]
    return found


def test_every_table_goes_to_the_other_database_and_back_unchanged(stores, other, path):
    other.database.open()
    filled = [table for table in RECORDS if table.name != "secret"]
    rows = [(t, {c.name: sample(other, c, n) for c in t.c}) for t in filled for n in range(1, 6)]
    with other.database.write() as connection:
        for table, row in rows:
            connection.execute(table.insert().values(row))
    before = contents(other)
    for source, target in ((other, stores), (stores, other)):
        assert back_up(source.database, source.files, path) == 0
        restore(target.database, target.files, path, replace=True)
        assert contents(target) == before
    assert stores.models.versions.create("new", {}).number == 1  # Its id follows the restored ones.
    assert len(list(other.files.listing())) == sum(5 * len(file_columns(table)) for table in RECORDS)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_backup_of_a_busy_installation_has_a_file_for_every_row(stores, other, path):
    versions = stores.models.versions

    def churn():
        for number in range(2, 80):
            versions.create("a", {"file": b"x"})
            versions.delete("a", number - 1)

    versions.create("a", {"file": b"x"})
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(churn)
        while not busy.done():
            assert back_up(stores.database, stores.files, path) == 0
            restore(other.database, other.files, path, replace=True)
            assert other.models.versions.read(other.models.resolve("a")) == {"file": b"x"}
        busy.result()


def test_a_restore_replaces_data_only_when_told_to(stores, other, path):
    stores.models.versions.create("kept", {})
    back_up(other.database, other.files, path)
    with pytest.raises(ConflictError, match="--replace"):
        restore(stores.database, stores.files, path, replace=False)
    assert stores.models.resolve("kept")


def test_a_damaged_foreign_or_later_backup_changes_nothing(stores, other, path):
    stores.models.versions.create("kept", {})
    name = other.models.versions.create("a", {"file": bytes(range(256))}).file
    back_up(other.database, other.files, path)
    whole, before = path.read_bytes(), contents(stores)
    flip = whole.index(name.encode()) + 150
    for data in (b"", whole[:-30], whole[:flip] + bytes([whole[flip] ^ 1]) + whole[flip + 1 :]):
        path.write_bytes(data)
        with pytest.raises(DamagedError, match="damaged"):
            restore(stores.database, stores.files, path, replace=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("backup.json", '{"format": 2, "release": "9.1"}')
    with pytest.raises(DamagedError, match=r"Spotcheck 9\.1"):
        restore(stores.database, stores.files, path, replace=True)
    assert contents(stores) == before


def test_the_commands_move_an_installation_to_postgresql_and_report_a_lost_file(other, postgres_url, path):
    other.models.versions.create("a", {"file": b"x"})
    other.files.delete(other.models.versions.create("a", {}).file)
    old, new = (["--data-dir", str(folder)] for folder in (other.settings.data_dir, path.with_name("new")))
    backed_up = CliRunner().invoke(main, ["backup", str(path), *old])
    assert (backed_up.exit_code, "lacks 1 of its files" in backed_up.stderr) == (1, True)
    env = {"SPOTCHECK_DATABASE_URL": postgres_url}
    assert CliRunner().invoke(main, ["restore", str(path), *new], env=env).exit_code == 0
    with open_stores(path.with_name("new"), database_url=postgres_url) as moved:
        assert moved.secret == other.secret
        assert moved.models.versions.read(moved.models.resolve("a@1")) == {"file": b"x"}
        with pytest.raises(DamagedError):
            moved.models.versions.read(moved.models.resolve("a@2"))
