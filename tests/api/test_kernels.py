"""Numba's cache is made of pickles, so where it lies decides who can run code in the service."""

import os
import re
from pathlib import Path

import pytest

from api import kernels


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))

    def choose(configured):
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(configured))
        kernels.choose_cache()
        return Path(os.environ["NUMBA_CACHE_DIR"])

    return choose


def test_a_private_directory_is_used_by_parent_and_child_alike(choose, tmp_path):
    chosen = choose(tmp_path / "cache")
    assert chosen.parent == tmp_path / "cache"
    assert choose(chosen) == chosen


@pytest.mark.parametrize("open_part", ["shared", "shared/cache"])
def test_a_directory_that_others_can_write_or_replace_is_neither_used_nor_copied(choose, tmp_path, open_part):
    (choose(tmp_path / "shared" / "cache") / "planted.nbi").touch()
    (tmp_path / open_part).chmod(0o777)
    chosen = choose(tmp_path / "shared" / "cache")
    assert chosen.parent == tmp_path / "home" / "spotcheck"
    assert not list(chosen.iterdir())


def test_a_read_only_cache_is_copied_to_where_numba_will_read_it(choose, tmp_path, monkeypatch):
    (choose(tmp_path / "image") / "kernel.nbi").write_text("compiled")
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path / "image")  # Root can write anywhere.
    chosen = choose(tmp_path / "image")
    assert chosen.parent == tmp_path / "home" / "spotcheck"
    assert (chosen / "kernel.nbi").read_text() == "compiled"


def test_the_cache_is_keyed_by_every_package_that_holds_kernels():
    packages = {file.parent for file in kernels.SOURCE.glob("*/__init__.py")}
    with_kernels = {
        package.name
        for package in packages
        for file in package.rglob("*.py")
        if re.search(r"^(from|import) (numba|\w+\.jit)\b", file.read_text(), re.MULTILINE)
    }
    assert with_kernels - {"tests", "benchmarks"} == set(kernels.PACKAGES)
