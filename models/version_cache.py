"""An LRU cache of loaded model or policy versions, over their store."""

import threading
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any, Generic, TypeVar

from cachetools import LRUCache, cached

from core.errors import DamagedError, NotFoundError, SpotcheckError, UnavailableError
from storage.records.versions import Version, VersionStore

Description = dict[str, Any]
Loaded = TypeVar("Loaded")
Unpack = Callable[[Mapping[str, bytes]], Loaded]


class ChangedError(Exception):
    """The files are intact, but this installation would not score as the one that wrote them did."""


class VersionCache(Generic[Loaded]):
    """Safe to share between threads."""

    def __init__(self, versions: VersionStore, capacity: int) -> None:
        self.versions, self.resolve = versions, versions.resolve
        # With the condition, many first requests for a large version unpack it once.
        keep = cached(LRUCache(capacity), lambda _, version: version.file, condition=threading.Condition())
        self.load_with: Callable[[Unpack[Loaded], Version], Loaded] = keep(self._load)

    def open_with(self, unpack: Unpack[Loaded], ref: str) -> tuple[Version, Loaded]:
        """Resolves the ref and loads it. It looks again if the version is deleted in between."""
        version = self.resolve(ref)
        while True:
            try:
                return version, self.load_with(unpack, version)
            except NotFoundError:
                tried, version = version, self.resolve(ref)
                if version.file == tried.file:
                    raise

    def describe(self, version: Version) -> Description:
        """The card, under its name and number."""
        if version.damage:
            self.versions.read(version)  # It may have been mended since.
        return _heading(version, self.versions.aliases(version.name)) | {
            "created": version.created,
            **version.card,
        }

    def catalogue(self, brief: Callable[[Version], Description]) -> list[Description]:
        """Each name with its aliases and versions in brief. A version found damaged says why."""
        listed = []
        for name, group in groupby(self.versions.all(), lambda version: version.name):
            aliases = self.versions.aliases(name)
            versions = [
                _heading(each, aliases)
                | ({"damaged": str(each.damaged(each.damage))} if each.damage else brief(each))
                for each in group
            ]
            latest = versions[-1]["version"]
            listed.append({"name": name, "latest": latest, "aliases": aliases, "versions": versions})
        return listed

    def _load(self, unpack: Unpack[Loaded], version: Version) -> Loaded:
        files = self.versions.read(version)
        try:
            return unpack(files)
        except (MemoryError, NotFoundError, DamagedError, UnavailableError):
            raise
        except Exception as error:  # an upgraded library may fail in any way, and must fail only this version
            known = isinstance(error, ChangedError | SpotcheckError)
            cause = str(error) if known else f"the installed libraries cannot open it ({error!r:.200})"
            raise version.damaged(cause) from error


def _heading(version: Version, aliases: dict[str, int]) -> Description:
    own = [alias for alias, number in aliases.items() if number == version.number]
    return {"name": version.name, "version": version.number, "aliases": own}
