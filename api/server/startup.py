"""All that is slow or can fail happens here, once, before a server or a job worker forks."""

import gc
import logging
import multiprocessing
import time
from contextlib import suppress
from typing import Any

from api import kernels
from api.server import logs
from core.errors import UnavailableError
from core.keys import fingerprint
from core.settings import MEGABYTE
from decisions.queues.demo import ensure_demo_queue
from decisions.stores import Stores

log = logging.getLogger(__name__)


def prepare(stores: Stores) -> None:
    settings = stores.settings
    logs.configure(settings.log_level)
    try:
        secret = stores.secret
    except OSError as error:
        raise UnavailableError(
            f"The data directory {settings.data_dir} cannot be used: {error.strerror}. "
            "Set SPOTCHECK_DATA_DIR to a directory that this user can write."
        ) from error
    keys = [f"{key.role.name.lower()}:{fingerprint(key, secret)}" for key in settings.keys]
    facts = {
        "data_dir": settings.data_dir,
        "keys": keys,
        "redis": bool(stores.redis),
        "jobs": settings.jobs,
    }
    log.info("Starting", extra={"facts": facts})
    if any(key.is_short for key in settings.keys):
        log.warning("An API key is short enough to guess. Make one with `openssl rand -hex 24`")
    _check_redis_memory(stores)
    if settings.demo:
        _add_demo_model(stores)

    log.info("Loading kernels. The first start compiles them, which can take a minute")
    started = time.perf_counter()
    kernels.warm_up()
    log.info("Kernels are loaded", extra={"facts": {"seconds": round(time.perf_counter() - started, 1)}})
    if settings.demo:
        ensure_demo_queue(stores)
    gc.collect()
    gc.freeze()  # Collections then skip what was loaded, and leave its pages shared between the workers.
    gc.set_threshold(50_000)  # A parsed batch is thousands of lists, which each collection would walk again.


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
    from models.demo import ensure_demo

    child = multiprocessing.get_context("fork").Process(target=ensure_demo, args=(stores.models,))
    child.start()
    child.join()
    if child.exitcode:
        raise UnavailableError("The demo model could not be stored. Check the data directory.")
