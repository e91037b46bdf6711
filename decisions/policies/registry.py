"""The stored policies. Each pins the model version that its card names."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path

from core.errors import ConflictError, DamagedError, NotFoundError
from decisions.policies.archive import pack_policy, unpack_policy
from decisions.policies.policy import Policy
from models.model import Model
from models.registry import ModelRegistry
from models.version_cache import VersionCache
from storage.versions import Version, VersionStore

CAPACITY = 16


class PolicyRegistry(VersionCache[Policy]):
    def __init__(self, data_dir: Path, models: ModelRegistry) -> None:
        super().__init__(VersionStore(Path(data_dir) / "policies", "policy"), CAPACITY)
        self._models = models

    def save(self, name: str, policy: Policy, idempotency_key: str | None = None) -> Version:
        files, pinned = pack_policy(policy), self._pinned(policy)
        # Held, so that no deletion of the model can slip in before the pin is stored.
        with self._models.versions.hold(pinned) if pinned else nullcontext():
            return self.versions.create(name, files, idempotency_key)

    def model_of(self, policy: Policy) -> Model | None:
        pinned = self._pinned(policy)
        return self._models.load(pinned) if pinned else None

    def keep_pinned(self, model: str, number: int) -> None:
        """The veto on deleting a model version."""
        for name in self.versions.names():
            for version in self.versions.numbers(name):
                with suppress(NotFoundError, DamagedError):
                    pin = self._card(self.versions.version(name, version))["model"]
                    if pin and (pin["name"], pin["version"]) == (model, number):
                        raise ConflictError(
                            f"The model {model}@{number} scores events for the policy {name}@{version}. "
                            "Delete that version of the policy first."
                        )

    def _pinned(self, policy: Policy) -> Version | None:
        if (pin := policy.card["model"]) is None:
            return None
        version = self._models.versions.version(pin["name"], pin["version"])
        if version.digest != pin["digest"]:
            raise DamagedError(
                f"The model {version.ref} is not the one that this policy was fitted with. Restore both from "
                "one backup, or fit the policy again."
            )
        return version

    def _unpack(self, read: Callable[[str], bytes]) -> Policy:
        return unpack_policy(read)
