"""The stored models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from models.archive import pack_model, unpack_model
from models.model import Model
from models.version_cache import Description, VersionCache
from storage.versions import Version, VersionStore

Identity = dict[str, Any]


class ModelRegistry(VersionCache[Model]):
    def __init__(self, data_dir: Path, *, capacity: int = 8) -> None:
        super().__init__(VersionStore(Path(data_dir) / "models", "model"), capacity)

    def save(self, name: str, model: Model, idempotency_key: str | None = None) -> Version:
        return self.versions.create(name, pack_model(model), idempotency_key)

    def open(self, ref: str | None) -> tuple[Model | None, Identity | None]:
        """The model that a ref names, with its identity. No ref gives neither."""
        if ref is None:
            return None, None
        version = self.resolve(ref)
        return self.load(version), identify(version)

    def list(self) -> list[Description]:
        return self.catalogue(self._brief)

    def _unpack(self, read: Callable[[str], bytes]) -> Model:
        return unpack_model(read)

    def _brief(self, version: Version) -> Description:
        card = self.describe(version)
        auc = card["quality"] and card["quality"]["auc"]
        return {"created": card["created"], "algorithm": card["algorithm"], "auc": auc}


def identify(version: Version) -> Identity:
    return {"name": version.name, "version": version.number, "digest": version.digest}


def name_of(identity: Identity | None) -> Identity | None:
    """The part of an identity that replies show."""
    return identity and {part: identity[part] for part in ("name", "version")}
