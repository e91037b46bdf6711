"""Stored things of one kind, and the few of them that this process keeps in memory."""

import threading
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

import orjson

from core.errors import DamagedError, NotFoundError, SpotcheckError
from models.archive import CARD, ChangedError
from storage.versions import Version, VersionStore

Description = dict[str, Any]
Brief = Callable[[Version], Description]
Thing = TypeVar("Thing")


class Shelf(ABC, Generic[Thing]):
    """Safe to share between threads. Any number of processes may use one data directory."""

    def __init__(self, versions: VersionStore, capacity: int) -> None:
        self.versions = versions
        self._capacity = capacity
        self._loaded: OrderedDict[str, Thing] = OrderedDict()
        self._bookkeeping = threading.Lock()
        self._loading = threading.Lock()

    def find(self, name: str, idempotency_key: str | None) -> Version | None:
        """Call this before making a version: it refuses a bad name, and finds what an earlier try stored."""
        self.versions.numbers(name)
        return self.versions.find(name, idempotency_key)

    def resolve(self, ref: str) -> Version:
        """Asks the disk each time, so that a new version or a moved alias counts at once on every replica.

        Unless the ref gives its number, the version is loaded too, so a deletion cannot fail the next `load`.
        """

        def preload(version: Version) -> None:
            if ref != version.ref:
                with suppress(DamagedError):  # it can still be described or deleted
                    self.load(version)

        return self.versions.resolve(ref, preload)

    def load(self, version: Version) -> Thing:
        if thing := self._recall(version):
            return thing
        with self._loading:  # many first requests for a large one must not each unpack it
            thing = self._recall(version) or self._open(version)
            with self._bookkeeping:
                self._loaded[version.digest] = thing
                while len(self._loaded) > self._capacity:
                    self._loaded.popitem(last=False)
        return thing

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
    def _unpack(self, read: Callable[[str], bytes]) -> Thing: ...

    def _recall(self, version: Version) -> Thing | None:
        with self._bookkeeping:
            if thing := self._loaded.get(version.digest):
                self._loaded.move_to_end(version.digest)
            return thing

    def _open(self, version: Version) -> Thing:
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
