"""What calls share: the stores, the cache and the secret. The command line uses them without Flask."""

import os
import secrets
import tempfile
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from api.cache import Cache
from api.settings import MEGABYTE, Settings
from solver.errors import DamagedError

if TYPE_CHECKING:
    from api.redis_link import RedisLink
    from models.store import ModelStore

SECRET_BYTES = 32


class Services:
    """Each service is built on first use, so that a command pays only for what it needs."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def start(self) -> None:
        """Builds every service now: faults show at start, and forked workers share the result."""
        self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, member in vars(Services).items():
            if isinstance(member, cached_property):
                getattr(self, name)

    @cached_property
    def models(self) -> "ModelStore":
        from models.store import ModelStore

        return ModelStore(self.settings.data_dir)

    @cached_property
    def redis(self) -> "RedisLink | None":
        if not self.settings.redis_url:
            return None
        from api.redis_link import RedisLink

        return RedisLink(self.settings.redis_url, self.settings.redis_timeout)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.redis, self.settings.cache_mb * MEGABYTE, self.settings.cache_seconds)

    @cached_property
    def secret(self) -> bytes:
        """Keys the draws of retried calls. Replicas share it through the data directory."""
        path = self.settings.data_dir / "secret"
        if not path.exists():
            _create_secret(path)
        secret = path.read_bytes()
        if len(secret) != SECRET_BYTES:
            raise DamagedError(f"{path} is damaged. Restore it from a backup, or delete it to get a new one.")
        return secret


def _create_secret(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".secret-", buffering=0) as draft:
        draft.write(secrets.token_bytes(SECRET_BYTES))
        os.fsync(draft.fileno())
        try:
            path.hardlink_to(draft.name)
        except FileExistsError:  # Another replica was first.
            return


def current() -> Services:
    """The services of the app that is handling this request."""
    from flask import current_app

    return current_app.extensions["services"]
