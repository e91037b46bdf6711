"""The stored models, and the few of them that this process keeps in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson

from models.archive import CARD, ChangedError, pack_model, unpack_model
from models.model import Model
from models.versions import Version, VersionStore
from solver.errors import DamagedError, NotFoundError, SpotcheckError

Description = dict[str, Any]


class ModelStore:
    """Safe to share between threads. Any number of processes may use one data directory."""

    def __init__(self, data_dir: Path, *, capacity: int = 8) -> None:
        self.versions = VersionStore(Path(data_dir) / "models", "model")
        self._capacity = capacity
        self._loaded: OrderedDict[str, Model] = OrderedDict()
        self._bookkeeping = threading.Lock()
        self._loading = threading.Lock()

    def save(self, name: str, model: Model, idempotency_key: str | None = None) -> Version:
        return self.versions.create(name, pack_model(model), idempotency_key)

    def find(self, name: str, idempotency_key: str | None) -> Version | None:
        """Call this before training: it refuses a bad name, and finds what an earlier try stored."""
        self.versions.numbers(name)
        return self.versions.find(name, idempotency_key)

    def resolve(self, ref: str) -> Version:
        """Asks the disk each time, so that a new version or a moved alias counts at once on every replica."""
        return self.versions.resolve(ref)

    def load(self, version: Version) -> Model:
        if model := self._recall(version):
            return model
        with self._loading:  # many first requests for a large model must not each unpack it
            model = self._recall(version) or self._unpack(version)
            with self._bookkeeping:
                self._loaded[version.digest] = model
                while len(self._loaded) > self._capacity:
                    self._loaded.popitem(last=False)
        return model

    def describe(self, version: Version) -> Description:
        """The model's card, under its name and number. Checks every file of the version."""
        for file in version.checksums.keys() - {CARD}:
            self.versions.read(version, file)
        aliases = self.versions.aliases(version.name)
        return _heading(version.name, version.number, aliases) | self._card(version)

    def list(self) -> list[Description]:
        """Each name with its aliases and versions in brief. A damaged version says why under `damaged`."""
        listed = []
        for name in self.versions.names():
            aliases = self.versions.aliases(name)
            if versions := [*self._briefs(name, aliases)]:
                latest = versions[-1]["version"]
                listed.append({"name": name, "latest": latest, "aliases": aliases, "versions": versions})
        return listed

    def delete(self, name: str, number: int, veto: Callable[[str, int], None] | None = None) -> None:
        """`veto(name, number)` runs under the model's lock, and raises to keep a pinned version."""
        self.versions.delete(name, number, veto)

    def set_alias(self, name: str, alias: str, number: int) -> Version:
        return self.versions.set_alias(name, alias, number)

    def delete_alias(self, name: str, alias: str) -> None:
        self.versions.delete_alias(name, alias)

    @contextmanager
    def hold(self, version: Version) -> Iterator[None]:
        """Store a policy that pins `version` inside this block, and no deletion can slip in between."""
        with self.versions.hold(version):
            yield

    def _recall(self, version: Version) -> Model | None:
        with self._bookkeeping:
            if model := self._loaded.get(version.digest):
                self._loaded.move_to_end(version.digest)
            return model

    def _unpack(self, version: Version) -> Model:
        files = {file: self.versions.read(version, file) for file in version.checksums}
        try:
            return unpack_model(files.__getitem__)
        except MemoryError:
            raise
        except Exception as error:  # an upgraded library may fail in any way, and must fail only this model
            known = isinstance(error, ChangedError | SpotcheckError)
            cause = str(error) if known else f"the installed libraries cannot open it ({error!r:.200})"
            raise self.versions.damaged(version.name, version.number, cause) from error

    def _card(self, version: Version) -> Description:
        return {"created": version.created, **orjson.loads(self.versions.read(version, CARD))}

    def _briefs(self, name: str, aliases: dict[str, int]) -> Iterator[Description]:
        for number in self.versions.numbers(name):
            heading = _heading(name, number, aliases)
            with suppress(NotFoundError):  # deleted meanwhile
                try:
                    card = self.describe(self.versions.version(name, number))
                except DamagedError as error:
                    yield heading | {"damaged": str(error)}
                else:
                    auc = card["quality"] and card["quality"]["auc"]
                    yield heading | {"created": card["created"], "algorithm": card["algorithm"], "auc": auc}


def _heading(name: str, number: int, aliases: dict[str, int]) -> Description:
    return {
        "name": name,
        "version": number,
        "aliases": [alias for alias in aliases if aliases[alias] == number],
    }
