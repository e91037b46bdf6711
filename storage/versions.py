"""Immutable, numbered versions of a set of files, in a directory that replicas share.

    NAME/3/             the files of version 3, and manifest.json with their checksums
    NAME/2.deleted/     empty; keeps the number 2 from being used again
    NAME/aliases/ALIAS  a version number
    NAME/staging/       a write in progress, or what a killed one left
    NAME/lock           held by whoever changes anything under NAME

Every change takes effect by one rename, so readers need no lock.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import orjson

from core.errors import ConflictError, DamagedError, InvalidError, NotFoundError, UnavailableError
from storage import disk

FORMAT = 1
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
LATEST = "latest"

_NAME = re.compile(NAME_PATTERN)
_MANIFEST = "manifest.json"
_DELETED = ".deleted"


@dataclass(frozen=True)
class Version:
    """`digest` identifies the content, so it is safe in a cache key even if the directory is replaced."""

    name: str
    number: int
    created: str
    digest: str
    checksums: Mapping[str, str]
    idempotency_key: str | None

    @property
    def ref(self) -> str:
        return f"{self.name}@{self.number}"


class VersionStore:
    """`noun` is what error messages call one stored thing. A ref is `name`, `name@3` or `name@alias`."""

    def __init__(self, directory: Path, noun: str) -> None:
        self._directory = Path(directory)
        self.noun = noun
        self._parse_known = lru_cache(maxsize=256)(self._parse)  # Every request reads a manifest.

    def create(self, name: str, files: Mapping[str, bytes], idempotency_key: str | None = None) -> Version:
        """Store the next version, or return the one that was already made under this key."""
        folder = self._folder(name)
        with self._changing(name, create=True):
            if earlier := self.find(name, idempotency_key):
                return earlier
            used = (entry.removesuffix(_DELETED) for entry in _entries(folder))
            number = 1 + max((int(entry) for entry in used if _is_number(entry)), default=0)
            manifest = {
                "format": FORMAT,
                "created": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                "checksums": {file: _checksum(data) for file, data in files.items()},
                "idempotency_key": _key_checksum(idempotency_key),
            }
            with _staging(folder) as staging:
                for file, data in {**files, _MANIFEST: orjson.dumps(manifest)}.items():
                    disk.write_synced(staging / file, data)
                disk.sync_directory(staging)
                disk.rename_synced(staging, folder / str(number))
            return self.version(name, number)

    def find(self, name: str, idempotency_key: str | None) -> Version | None:
        """The version made under this key, which lets a retry skip the work of making it."""
        if idempotency_key is None:
            return None
        wanted = _key_checksum(idempotency_key)
        for number in reversed(self.numbers(name)):
            with suppress(DamagedError, NotFoundError):
                if (version := self.version(name, number)).idempotency_key == wanted:
                    return version
        return None

    def resolve(self, ref: str, prepare: Callable[[Version], None] = lambda version: None) -> Version:
        """Looks again if the version is deleted before it has been read and `prepare` has returned."""
        place = self.locate(ref)
        while True:
            try:
                version = self.version(*place)
                prepare(version)
            except NotFoundError:
                tried, place = place, self.locate(ref)
                if place == tried:
                    raise
            else:
                return version

    def locate(self, ref: str) -> tuple[str, int]:
        """The name and number that a ref stands for, whatever state that version is in."""
        name, at, selector = ref.partition("@")
        if _is_number(selector):
            return name, int(selector)
        if at and selector != LATEST:
            return name, self._alias_target(name, selector)
        if numbers := self.numbers(name):
            return name, numbers[-1]
        raise self._not_found(name)

    def version(self, name: str, number: int) -> Version:
        return self._parse_known(name, number, self._read(name, number, _MANIFEST))

    def read(self, version: Version, file: str) -> bytes:
        data = self._read(version.name, version.number, file)
        if _checksum(data) != version.checksums.get(file):
            raise self.damaged(version.name, version.number, f"{file} has changed since it was written")
        return data

    def names(self) -> list[str]:
        return sorted(
            name for name in _entries(self._directory) if _NAME.fullmatch(name) and self.numbers(name)
        )

    def numbers(self, name: str) -> list[int]:
        return sorted(int(entry) for entry in _entries(self._path(name)) if _is_number(entry))

    def aliases(self, name: str) -> dict[str, int]:
        targets = {}
        for alias in sorted(_entries(self._folder(name) / "aliases")):
            with suppress(InvalidError, NotFoundError, DamagedError):
                targets[alias] = self._alias_target(name, alias)
        return targets

    def set_alias(self, name: str, alias: str, number: int) -> Version:
        path = self._alias_path(name, alias)
        with self._changing(name):
            version = self.version(name, number)
            disk.make_directory(path.parent)
            with _staging(self._folder(name)) as staging:
                disk.write_synced(staging / alias, b"%d\n" % number)
                disk.rename_synced(staging / alias, path)
        return version

    def delete_alias(self, name: str, alias: str) -> None:
        path = self._alias_path(name, alias)
        with self._changing(name):
            if not path.exists():
                raise self._no_alias(name, alias)
            path.unlink()
            disk.sync_directory(path.parent)

    def delete(self, name: str, number: int, veto: Callable[[str, int], None] | None = None) -> None:
        """Delete a version, damaged or not. `veto(name, number)` may raise to keep it; see `hold`."""
        folder = self._folder(name)
        with self._changing(name):
            if number not in self.numbers(name):
                raise self._not_found(name, number)
            if aliases := [alias for alias, target in self.aliases(name).items() if target == number]:
                raise ConflictError(
                    f"The {self.noun} {name}@{number} is in use as {name}@{aliases[0]}. "
                    "Move or delete that alias first."
                )
            if veto:
                veto(name, number)
            disk.rename_synced(folder / str(number), folder / f"{number}{_DELETED}")
            for leftover in folder.glob(f"*{_DELETED}/*"):
                leftover.unlink()

    @contextmanager
    def hold(self, version: Version) -> Iterator[None]:
        """Keep a version from being deleted while something that depends on it is stored.

        A deletion then comes either first, and this raises, or afterwards, when its veto sees the dependant.
        """
        with self._changing(version.name):
            self.version(version.name, version.number)
            yield

    def damaged(self, name: str, number: int, cause: str) -> DamagedError:
        return DamagedError(
            f"The {self.noun} {name}@{number} cannot be used: {cause}. "
            "Restore it from a backup, or delete it and use another version."
        )

    @contextmanager
    def _changing(self, name: str, *, create: bool = False) -> Iterator[None]:
        folder = self._folder(name)
        try:
            if create:
                disk.make_directory(folder)
            elif not folder.is_dir():
                raise self._not_found(name)
            with disk.locked(folder / "lock"):
                yield
        except OSError as error:
            raise UnavailableError(
                f"The data directory could not be written: {error.strerror or error}. "
                "Check its free space and permissions, then try again."
            ) from error

    def _parse(self, name: str, number: int, data: bytes) -> Version:
        try:
            manifest = orjson.loads(data)
            if manifest["format"] != FORMAT:
                raise self.damaged(name, number, f"its format, {manifest['format']}, is from a later release")
            checksums = dict(manifest["checksums"])
            return Version(
                name, number, manifest["created"], _checksum(data), checksums, manifest["idempotency_key"]
            )
        except (ValueError, KeyError, TypeError) as error:
            raise self.damaged(name, number, f"{_MANIFEST} does not parse") from error

    def _read(self, name: str, number: int, file: str) -> bytes:
        try:
            with open(f"{self._path(name)}/{number}/{file}", "rb", buffering=0) as stream:  # noqa: PTH123
                return stream.readall()
        except OSError as error:
            if number not in self.numbers(name):
                raise self._not_found(name, number) from None
            if isinstance(error, FileNotFoundError) and file == _MANIFEST and self._appeared(name, number):
                return self._read(name, number, file)
            raise self.damaged(name, number, f"{file} cannot be read ({error.strerror})") from error

    def _appeared(self, name: str, number: int) -> bool:
        """Whether a writer finished this version just after a read failed to find it."""
        return (self._folder(name) / str(number) / _MANIFEST).exists()

    def _alias_target(self, name: str, alias: str) -> int:
        try:
            return int(self._alias_path(name, alias).read_bytes())
        except FileNotFoundError:
            raise self._no_alias(name, alias) from None
        except (OSError, ValueError) as error:
            raise DamagedError(f"The alias {name}@{alias} cannot be read. Set it again.") from error

    def _alias_path(self, name: str, alias: str) -> Path:
        if not _NAME.fullmatch(alias) or alias.isdigit() or alias == LATEST:
            raise InvalidError(
                f"{alias[:80]!r} cannot be an alias. Use up to 64 letters, digits, '_', '-' and '.', "
                f"starting with a letter or digit. Plain numbers and {LATEST!r} are taken.",
                field="alias",
            )
        return self._folder(name) / "aliases" / alias

    def _folder(self, name: str) -> Path:
        return Path(self._path(name))

    def _path(self, name: str) -> str:
        """As a string, because building a Path costs as much as the read that every request makes."""
        if not _NAME.fullmatch(name):
            raise InvalidError(
                f"{name[:80]!r} cannot name a {self.noun}. Use up to 64 letters, digits, '_', '-' and '.', "
                "starting with a letter or digit.",
                field=self.noun,
            )
        return f"{self._directory}/{name}"

    def _no_alias(self, name: str, alias: str) -> NotFoundError:
        if not self.numbers(name):
            return self._not_found(name)
        message = f"The {self.noun} {name} has no alias {alias!r}. Set it, or name a version by its number."
        return NotFoundError(message, field=self.noun)

    def _not_found(self, name: str, number: int | None = None) -> NotFoundError:
        if numbers := self.numbers(name):
            message = f"The {self.noun} {name} has no version {number}. Its newest is {numbers[-1]}."
        else:
            choice = f", or use one of: {', '.join(names[:10])}" if (names := self.names()) else ""
            message = f"There is no {self.noun} named {name!r}. Create it first{choice}."
        return NotFoundError(message, field=self.noun)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    staging = folder / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _entries(folder: Path | str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnavailableError(
            f"The data directory could not be read: {error.strerror}. Check its permissions."
        ) from error


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 18


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _key_checksum(key: str | None) -> str | None:
    return None if key is None else _checksum(key.encode(errors="surrogatepass"))
