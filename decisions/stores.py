"""Everything that outlasts a call: models, policies, limits, rates, the cache and the secret."""

import secrets
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from core.errors import DamagedError
from core.settings import MEGABYTE, Settings
from decisions.policies.limits.charging import InspectionLimits
from decisions.policies.observed_rate import RateMonitor
from decisions.policies.registry import PolicyRegistry
from models.registry import ModelRegistry
from storage.atomic_files import create_file
from storage.cache import Cache
from storage.database import Database, metadata
from storage.files import Files, FolderFiles
from storage.queues.store import QueueStore
from storage.redis_client import RedisClient
from storage.s3_files import S3Files
from storage.single_flight import SingleFlight

SECRET_BYTES = 32


class Stores:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = ModelRegistry(settings.data_dir)
        self.policies = PolicyRegistry(settings.data_dir, self.models)
        self.limits = InspectionLimits(settings)
        self.rates = RateMonitor(settings.data_dir / "rates")
        self.redis = RedisClient(settings.redis_url, settings.redis_timeout) if settings.redis_url else None
        self.cache = Cache(self.redis, settings.cache_mb * MEGABYTE, settings.cache_seconds)
        self.single_flight = SingleFlight(settings.data_dir / "flights")

    @cached_property
    def database(self) -> Database:
        self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Database(
            self.settings.database_url or f"sqlite:///{self.settings.data_dir}/spotcheck.sqlite"
        )
        with database.write() as connection:
            metadata.create_all(connection)
        return database

    @cached_property
    def files(self) -> Files:
        url = self.settings.files_url
        if url and url.startswith("s3:"):
            return S3Files(url)
        return FolderFiles(
            Path(unquote(url.removeprefix("file://"))) if url else self.settings.data_dir / "files"
        )

    @cached_property
    def queues(self) -> QueueStore:
        return QueueStore(self.database)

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
