"""All that is slow or can fail happens here, once, before a server or a job worker forks."""

import gc
import logging
import multiprocessing
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from api import kernels
from api.server import logs
from core.errors import SpotcheckError, UnavailableError
from core.keys import fingerprint
from core.settings import MEGABYTE
from decisions.notifications.senders import sender_for
from decisions.queues.demo import ensure_demo_queue
from decisions.stores import Stores
from models.demo import ensure_demo
from storage.database import UnreachableError
from storage.format1.layout import needs_upgrade

# The code imports these at their first use, for the command line's sake. No request may wait for them.
LATE_IMPORTS = ("models.archive", "scipy.optimize", "scipy.special", "skops.io")
_REUSED_BYTES = 16 * MEGABYTE

log = logging.getLogger(__name__)


def prepare(stores: Stores) -> None:
    settings = stores.settings
    logs.configure(settings.log_level)
    for destination in settings.notify:
        sender_for(destination.name, settings)  # It refuses a URL that cannot be used.
    stores.files.will_fork()
    secret = _open_storage(stores)
    keys = [f"{key.role.name.lower()}:{secret and fingerprint(key, secret)}" for key in settings.keys]
    facts = {
        "data_dir": settings.data_dir,
        "database": stores.database.engine.name,
        "keys": keys,
        "redis": bool(stores.redis),
        "jobs": settings.jobs,
    }
    log.info("Starting", extra={"facts": facts})
    if any(key.is_short for key in settings.keys):
        log.warning("An API key is short enough to guess. Make one with `openssl rand -hex 24`")
    _check_redis_memory(stores)
    if settings.demo and secret:
        _add_demo_model(stores)

    log.info("Loading kernels. The first start compiles them, which can take a minute")
    started = time.perf_counter()
    for module in LATE_IMPORTS:
        import_module(module)
    kernels.warm_up()
    log.info("Kernels are loaded", extra={"facts": {"seconds": round(time.perf_counter() - started, 1)}})
    if settings.demo:
        ensure_demo_queue(stores)
    gc.collect()
    gc.freeze()  # Collections then skip what was loaded, and leave its pages shared between the workers.
    gc.set_threshold(50_000)  # A parsed batch is thousands of lists, which each collection would walk again.
    # Once glibc has freed a block this large, it reuses smaller ones. Until then each call maps fresh pages.
    bytes(_REUSED_BYTES)


def _open_storage(stores: Stores) -> bytes | None:
    """Returns the secret, or None if PostgreSQL is away. The first call that reaches it then opens it."""
    settings = stores.settings
    must_upgrade = needs_upgrade(settings.data_dir)
    if must_upgrade and (settings.files_url or "").startswith("s3:"):
        # A process that has used S3 cannot fork safely.
        _run_in_child(stores.database.open, "The data directory could not be upgraded.")
    try:
        return stores.secret
    except UnreachableError as error:
        reason = str(getattr(error.__cause__, "orig", "")).partition("\n")[0]
        if must_upgrade:
            raise UnavailableError(f"The data directory's upgrade needs the database: {reason}") from error
        log.warning("Starting without the database", extra={"facts": {"reason": reason}})
        return None


def _check_redis_memory(stores: Stores) -> None:
    if stores.redis:
        with suppress(UnavailableError):
            memory: Any = stores.redis.run(lambda client: client.info("memory"))
            if 0 < memory.get("maxmemory", 0) < 2 * stores.settings.cache_mb * MEGABYTE:
                log.warning(
                    "The cache could fill Redis. Set SPOTCHECK_CACHE_MB to half its maxmemory or less"
                )


def _add_demo_model(stores: Stores) -> None:
    """Trains in a child, since a process that has used OpenMP cannot fork safely."""
    _run_in_child(lambda: ensure_demo(stores.models), "The demo model could not be stored.")


def _run_in_child(work: Callable[[], None], failure: str) -> None:
    def run() -> None:
        try:
            work()
        except SpotcheckError as error:
            sys.exit(str(error))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    if child.exitcode:
        raise UnavailableError(failure)
