"""The stored models."""

from collections.abc import Callable
from pathlib import Path

from models.archive import pack_model, unpack_model
from models.model import Model
from models.version_cache import Description, Shelf
from storage.versions import Version, VersionStore


class ModelStore(Shelf[Model]):
    def __init__(self, data_dir: Path, *, capacity: int = 8) -> None:
        super().__init__(VersionStore(Path(data_dir) / "models", "model"), capacity)

    def save(self, name: str, model: Model, idempotency_key: str | None = None) -> Version:
        return self.versions.create(name, pack_model(model), idempotency_key)

    def list(self) -> list[Description]:
        return self.catalogue(self._brief)

    def _unpack(self, read: Callable[[str], bytes]) -> Model:
        return unpack_model(read)

    def _brief(self, version: Version) -> Description:
        card = self.describe(version)
        auc = card["quality"] and card["quality"]["auc"]
        return {"created": card["created"], "algorithm": card["algorithm"], "auc": auc}
