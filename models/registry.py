"""The stored models. Listing them imports nothing that scoring needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from core.retry import Retry
from models.version_cache import Description, VersionCache
from storage.records.versions import Version

if TYPE_CHECKING:
    from models.model import Model

Identity = dict[str, Any]


class ModelRegistry(VersionCache["Model"]):
    def save(self, name: str, model: Model, idempotency_key: str | None = None) -> Version:
        from models.archive import pack_model

        return self.versions.create(name, pack_model(model), idempotency_key)

    def save_once(self, name: str, retry: Retry | None, make: Callable[[], Model]) -> Version:
        """Stores what `make` returns as the next version, unless the call that this repeats stored one."""
        key = retry and str(retry)
        return self.versions.find(name, key) or self.save(name, make(), key)

    def load(self, version: Version) -> Model:
        return self.load_with(_unpack, version)

    def open_version(self, ref: str) -> tuple[Version, Model]:
        return self.open_with(_unpack, ref)

    def open(self, ref: str | None) -> tuple[Model | None, Identity | None]:
        """The model that a ref names, with its identity. No ref gives neither."""
        if ref is None:
            return None, None
        version, model = self.open_version(ref)
        return model, identify(version)

    def list(self) -> list[Description]:
        return self.catalogue(_brief)


def _unpack(files: Mapping[str, bytes]) -> Model:
    from models.archive import unpack_model

    return unpack_model(files)


def _brief(version: Version) -> Description:
    quality, algorithm = version.card["quality"], version.card["algorithm"]
    return {"created": version.created, "algorithm": algorithm, "auc": quality and quality["auc"]}


def identify(version: Version) -> Identity:
    return {"name": version.name, "version": version.number, "digest": version.digest}


def name_of(identity: Identity | None) -> Identity | None:
    """The part of an identity that replies show."""
    return identity and {part: identity[part] for part in ("name", "version")}
