"""An LRU cache of loaded model or policy versions, over their store."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

import orjson
from cachetools import LRUCache, cached

from core.errors import DamagedError, NotFoundError, SpotcheckError
from core.retry import Retry
from models.archive import CARD, ChangedError
from storage.versions import Version, VersionStore

Description = dict[str, Any]
Brief = Callable[[Version], Description]
Loaded = TypeVar("Loaded")


class VersionCache(ABC, Generic[Loaded]):
    """Safe to share between threads. Any number of processes may use one data directory."""

    def __init__(self, versions: VersionStore, capacity: int) -> None:
        self.versions = versions
        # With the condition, many first requests for a large version unpack it once.
        keep = cached(LRUCache(capacity), lambda version: version.digest, condition=threading.Condition())
        self.load: Callable[[Version], Loaded] = keep(self._open)

    def save_once(self, name: str, retry: Retry | None, make: Callable[[], Loaded]) -> Version:
        """Stores what `make` returns as the next version, unless the call that this repeats stored one."""
        self.versions.numbers(name)  # Refuses a bad name before the work is done.
        key = retry and str(retry)
        return self.versions.find(name, key) or self.save(name, make(), key)

    @abstractmethod
    def save(self, name: str, loaded: Loaded, idempotency_key: str | None = None, /) -> Version: ...

    def resolve(self, ref: str) -> Version:
        """Asks the disk each time, so that a new version or a moved alias counts at once on every replica.

        Unless the ref gives its number, the version is loaded too, so a deletion cannot fail the next `load`.
        """

        def preload(version: Version) -> None:
            if ref != version.ref:
                with suppress(DamagedError):  # it can still be described or deleted
                    self.load(version)

        return self.versions.resolve(ref, preload)

    def describe(self, version: Version) -> Description:
        """The card, under its name and number. Checks every file of the version."""
        for file in version.checksums.keys() - {CARD}:
            self.versions.read(version, file)
        aliases = self.versions.aliases(version.name)
        return _heading(version.name, version.number, aliases) | self._card(version)

    def catalogue(self, brief: Brief) -> list[Description]:
        """Each name with its aliases and versions in brief. A damaged version says why under `damaged`."""
        listed = []
        for name in self.versions.names():
            aliases = self.versions.aliases(name)
            if versions := [*self._briefs(name, aliases, brief)]:
                latest = versions[-1]["version"]
                listed.append({"name": name, "latest": latest, "aliases": aliases, "versions": versions})
        return listed

    @abstractmethod
    def _unpack(self, read: Callable[[str], bytes]) -> Loaded: ...

    def _open(self, version: Version) -> Loaded:
        files = {file: self.versions.read(version, file) for file in version.checksums}
        try:
            return self._unpack(files.__getitem__)
        except MemoryError:
            raise
        except Exception as error:  # an upgraded library may fail in any way, and must fail only this version
            known = isinstance(error, ChangedError | SpotcheckError)
            cause = str(error) if known else f"the installed libraries cannot open it ({error!r:.200})"
            raise self.versions.damaged(version.name, version.number, cause) from error

    def _card(self, version: Version) -> Description:
        return {"created": version.created, **orjson.loads(self.versions.read(version, CARD))}

    def _briefs(self, name: str, aliases: dict[str, int], brief: Brief) -> Iterator[Description]:
        for number in self.versions.numbers(name):
            heading = _heading(name, number, aliases)
            with suppress(NotFoundError):  # deleted meanwhile
                try:
                    yield heading | brief(self.versions.version(name, number))
                except DamagedError as error:
                    yield heading | {"damaged": str(error)}


def _heading(name: str, number: int, aliases: dict[str, int]) -> Description:
    return {
        "name": name,
        "version": number,
        "aliases": [alias for alias in aliases if aliases[alias] == number],
    }
