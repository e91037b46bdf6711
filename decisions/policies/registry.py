"""Stores policies. Each pins the model version that its card names."""

from collections.abc import Callable

from core.errors import DamagedError
from core.retry import Retry
from decisions.policies.archive import pack_policy
from decisions.policies.policy import Policy
from decisions.stores import Stores
from models.model import Model
from storage.records.versions import Version


def save_policy(stores: Stores, name: str, retry: Retry | None, make: Callable[[], Policy]) -> Version:
    """Stores what `make` returns as the next version, unless the call that this repeats stored one."""
    versions, key = stores.policies.versions, retry and str(retry)
    if earlier := versions.find(name, key):
        return earlier
    policy = make()
    return versions.create(name, pack_policy(policy), key, _pinned(stores, policy))


def model_of(stores: Stores, policy: Policy) -> Model | None:
    pinned = _pinned(stores, policy)
    return stores.models.load(pinned) if pinned else None


def _pinned(stores: Stores, policy: Policy) -> Version | None:
    if (pin := policy.card["model"]) is None:
        return None
    version = stores.models.resolve(f"{pin['name']}@{pin['version']}")
    if version.digest != pin["digest"]:
        raise DamagedError(
            f"The model {version.ref} is not the one that this policy was fitted with. Restore both from "
            "one backup, or fit the policy again."
        )
    return version
