"""What calls share: the stores, the cache and the secret. The command line uses them without Flask."""

import hmac
import secrets
from functools import cached_property
from typing import TYPE_CHECKING, cast

from core.errors import DamagedError
from core.settings import MEGABYTE, Settings
from storage.atomic_files import create_file
from storage.cache import Cache
from storage.single_flight import Flights

if TYPE_CHECKING:
    from api.http.dispatch import App
    from api.jobs.queue import Board
    from decisions.policies.limits.charging import Cap
    from decisions.policies.observed_rate import Watch
    from decisions.policies.registry import PolicyStore
    from models.registry import ModelStore
    from simulation.people.study import Study
    from storage.redis_client import RedisLink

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
        from models.registry import ModelStore

        return ModelStore(self.settings.data_dir)

    @cached_property
    def policies(self) -> "PolicyStore":
        from decisions.policies.registry import PolicyStore

        return PolicyStore(self.settings.data_dir, self.models)

    @cached_property
    def cap(self) -> "Cap":
        from decisions.policies.limits.charging import Cap

        return Cap(self.settings)

    @cached_property
    def watch(self) -> "Watch":
        from decisions.policies.observed_rate import Watch

        return Watch(self.settings.data_dir / "rates")

    @cached_property
    def redis(self) -> "RedisLink | None":
        if not self.settings.redis_url:
            return None
        from storage.redis_client import RedisLink

        return RedisLink(self.settings.redis_url, self.settings.redis_timeout)

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.redis, self.settings.cache_mb * MEGABYTE, self.settings.cache_seconds)

    @cached_property
    def flights(self) -> Flights:
        return Flights(self.settings.data_dir / "flights")

    @cached_property
    def jobs(self) -> "Board | None":
        if not (self.settings.jobs and self.redis):
            return None
        from api.jobs.queue import Board

        return Board(self.settings, self.redis)

    @cached_property
    def study(self) -> "Study | None":
        if not (settings := self.settings).games:
            return None
        from simulation.people.records import Records
        from simulation.people.study import Study

        return Study(
            Records(settings.data_dir / "games.sqlite"),
            seed=int.from_bytes(hmac.digest(self.secret, b"game trials", "sha256")),
            trials=settings.game_trials,
            seconds=settings.game_seconds,
            conditions=settings.game_conditions,
            rate=settings.game_obfuscation_rate,
            max_games=settings.max_games,
        )

    @cached_property
    def secret(self) -> bytes:
        """Keys the draws of retried calls. Replicas share it through the data directory."""
        path = self.settings.data_dir / "secret"
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            create_file(path, [secrets.token_bytes(SECRET_BYTES)])
        secret = path.read_bytes()
        if len(secret) != SECRET_BYTES:
            raise DamagedError(f"{path} is damaged. Restore it from a backup, or delete it to get a new one.")
        return secret


def current() -> Services:
    """The services of the app that is handling this request."""
    from flask import current_app

    return cast("App", current_app).services
