"""Large files, in a folder or in S3. Each is written once, under a new name that a row then holds."""

import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from core.errors import DamagedError, UnavailableError

CHUNK_BYTES = 2**20


class MissingFileError(DamagedError):
    """No file has this name. Its row may have been deleted meanwhile."""

    def __init__(self) -> None:
        super().__init__("A stored file is missing. Check SPOTCHECK_FILES_URL, or restore a backup.")


def file_column(name: str, **options: Any) -> sa.Column[str]:
    """A column of names from `Files.put`. Its files are backed up, and kept while a row names them."""
    return sa.Column(name, sa.Text, info={"names_files": True}, **options)


def file_columns(table: sa.Table) -> list[sa.Column[str]]:
    return [column for column in table.c if column.info.get("names_files")]


class Files(ABC):
    """Put a file, then commit the row that names it. Delete the row, then the file."""

    def __init__(self, prefix: Callable[[], str]) -> None:
        self._prefix = prefix  # starts this installation's names, so that cleaning spares all other files

    def put(self, chunks: Iterable[bytes]) -> str:
        """Stores a file durably and returns its name. An error that `chunks` raises passes through."""
        name = f"{self._prefix()}-{secrets.token_hex(16)}"
        try:
            self._write(name, chunks)
        except BaseException:
            self.delete(name)
            raise
        return name

    def get(self, name: str) -> bytes:
        return b"".join(self.stream(name))

    def delete(self, *names: str | None) -> None:
        """Never fails, since a file that stays is cleaned up later."""
        with suppress(UnavailableError):
            for name in filter(None, names):
                with suppress(MissingFileError):
                    self._delete(name)

    def own_before(self, time: float) -> set[str]:
        """The names of this installation's files that were last written before `time`."""
        prefix = f"{self._prefix()}-"
        return {name for name, written in self.listing() if name.startswith(prefix) and written < time}

    def will_fork(self) -> None:  # noqa: B027
        """Says that this process will fork, and that it only deletes files. Its children may do anything."""

    def check(self) -> None:
        """Raises if the store cannot be reached."""
        next(self.listing(), None)

    @abstractmethod
    def listing(self) -> Iterator[tuple[str, float]]:
        """Each file's name, and when it was last written."""

    @abstractmethod
    def stream(self, name: str) -> Iterator[bytes]: ...

    @abstractmethod
    def _write(self, name: str, chunks: Iterable[bytes]) -> None: ...

    @abstractmethod
    def _delete(self, name: str) -> None: ...


class FolderFiles(Files):
    """Not obstore's `LocalStore`, which syncs nothing, lets all users read, and hangs after a fork."""

    def __init__(self, folder: Path, prefix: Callable[[], str]) -> None:
        super().__init__(prefix)
        self._folder = folder

    def listing(self) -> Iterator[tuple[str, float]]:
        with _disk_errors("listed"), suppress(FileNotFoundError), os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    yield entry.name, entry.stat().st_mtime

    def stream(self, name: str) -> Iterator[bytes]:
        with _disk_errors("read", missing=True), (self._folder / name).open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def _write(self, name: str, chunks: Iterable[bytes]) -> None:
        with _disk_errors("written"):
            make_private_folder(self._folder)
            descriptor = os.open(self._folder / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            for chunk in chunks:  # Outside `_disk_errors`, since a caller's socket raises OSError too.
                with _disk_errors("written"), open(descriptor, "wb", closefd=False) as file:
                    file.write(chunk)
            with _disk_errors("written"):
                os.fsync(descriptor)
                sync_folder(self._folder)
        finally:
            os.close(descriptor)

    def _delete(self, name: str) -> None:
        with _disk_errors("deleted", missing=True):
            (self._folder / name).unlink()


def make_private_folder(folder: Path) -> None:
    """Makes a folder and its parents, so that they are still there after a power cut."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _disk_errors(done: str, *, missing: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if missing and isinstance(error, FileNotFoundError):
            raise MissingFileError from None
        raise UnavailableError(
            f"A file could not be {done}: {error.strerror}. "
            "Check the free space and permissions of the data directory, then try again."
        ) from error
