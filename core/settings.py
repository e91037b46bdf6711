"""The SPOTCHECK_* settings, read and checked once at start."""

import difflib
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from core.errors import InvalidError
from core.keys import Key, parse_keys
from simulation.options import CONDITIONS, MAX_TRIALS, REPORT_RATE

PREFIX = "SPOTCHECK_"
MEGABYTE = 2**20


def _switch(text: str) -> bool:
    if text.lower() not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise ValueError("use on or off")
    return text.lower() in ("on", "true", "yes", "1")


def _whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"use a whole number, {least} or more")
        return int(text)

    return parse


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or float(text) == 0:
        raise ValueError("use a number of seconds above 0")
    return float(text)


def _rate(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= 1:
        raise ValueError("use a share above 0 and up to 1, such as 0.05")
    return float(text)


def _conditions(text: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(text.lower().replace(",", " ").split()))
    if not names or set(names) - set(CONDITIONS):
        raise ValueError(f"list some of {', '.join(CONDITIONS)}")
    return names


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _redis_url(text: str) -> str:
    from redis.connection import parse_url

    try:
        parse_url(text)
    except ValueError:  # Its message may quote the password.
        raise ValueError("use a URL such as redis://localhost:6379/0") from None
    return text


def _path_prefix(text: str) -> str:
    prefix = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/\w[\w.~-]*)*", prefix, re.ASCII):
        raise ValueError("use a path such as /spotcheck")
    return prefix


def _log_level(text: str) -> str:
    if text.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR"):
        raise ValueError("use debug, info, warning or error")
    return text.upper()


def _key_file(text: str) -> tuple[Key, ...]:
    return parse_keys(_path(text).read_text(encoding="utf-8-sig"))


def _user_data_dir() -> Path:
    return _path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "spotcheck"


def usable_cores() -> int:
    """The cores that this process may use, which in a container are fewer than the machine's."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores


def _setting(parse: Callable[[str], Any], default: Any, *, secret: bool = False) -> Any:
    factory = default if callable(default) else lambda: default
    return field(default_factory=factory, repr=not secret, metadata={"parse": parse})


@dataclass(frozen=True)
class Settings:
    """Each field is set by SPOTCHECK_ and its name in capitals. docs/settings.md describes them."""

    data_dir: Path = field(default_factory=_user_data_dir, metadata={"parse": _path})
    demo: bool = _setting(_switch, False)
    log_level: str = _setting(_log_level, "INFO")

    api_keys: tuple[Key, ...] = _setting(parse_keys, (), secret=True)
    api_keys_file: tuple[Key, ...] = _setting(_key_file, (), secret=True)
    gateway_authenticates: bool = _setting(_switch, False)
    trusted_proxies: int = _setting(_whole(0), 0)
    path_prefix: str = _setting(_path_prefix, "")

    redis_url: str | None = _setting(_redis_url, None, secret=True)
    redis_timeout: float = _setting(_seconds, 0.04)
    cache_seconds: int = _setting(_whole(1), 3600)
    cache_mb: int = _setting(_whole(0), 128)

    workers: int = _setting(_whole(1), lambda: min(usable_cores(), 8))
    max_body_mb: int = _setting(_whole(1), 256)
    max_solves: int = _setting(_whole(1), lambda: max(usable_cores(), 2))
    max_waiting: int = _setting(_whole(0), 32)
    wait_seconds: float = _setting(_seconds, 30.0)
    shutdown_seconds: int = _setting(_whole(1), 60)

    jobs: bool = _setting(_switch, False)
    max_queued_jobs: int = _setting(_whole(1), 1000)
    job_seconds: int = _setting(_whole(1), 3600)
    job_keep_seconds: int = _setting(_whole(1), 86400)

    games: bool = _setting(_switch, False)
    game_trials: int = _setting(_whole(1), 100)
    game_seconds: float = _setting(_seconds, 2700.0)
    game_conditions: tuple[str, ...] = _setting(_conditions, ("none", "fixed"))
    game_obfuscation_rate: float = _setting(_rate, REPORT_RATE)
    max_games: int = _setting(_whole(1), 10_000)

    def __post_init__(self) -> None:
        if self.game_trials > MAX_TRIALS:
            raise InvalidError(f"SPOTCHECK_GAME_TRIALS is not valid: use {MAX_TRIALS} or fewer.")
        if self.jobs and not self.redis_url:
            raise InvalidError("SPOTCHECK_JOBS needs Redis. Set SPOTCHECK_REDIS_URL too.")
        if len({key.digest for key in self.keys}) < len(set(self.keys)):
            raise InvalidError("One API key is listed under two roles. Give each role its own key.")

    @property
    def keys(self) -> tuple[Key, ...]:
        return self.api_keys + self.api_keys_file

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ, **overrides: Any) -> Self:
        """Reads the settings. An empty variable counts as unset, and so does an override of None."""
        known = {PREFIX + setting.name.upper(): setting for setting in fields(cls)}
        values = {}
        for name, text in environ.items():
            if name not in known:
                _refuse_misspelling(name, list(known))
            elif text.strip():
                try:
                    values[known[name].name] = known[name].metadata["parse"](text.strip())
                except (ValueError, OSError) as error:
                    raise InvalidError(f"{name} is not valid: {error}.", field=name) from None
        return cls(**values | {name: value for name, value in overrides.items() if value is not None})


def _refuse_misspelling(name: str, known: list[str]) -> None:
    """Only near misses: Kubernetes sets SPOTCHECK_PORT and more for any Service named spotcheck."""
    if name.startswith(PREFIX):
        endings = [other.removeprefix(PREFIX) for other in known]
        if close := difflib.get_close_matches(name.removeprefix(PREFIX).upper(), endings, n=1, cutoff=0.8):
            raise InvalidError(f"{name} is not a setting. Did you mean {PREFIX}{close[0]}?", field=name)
