"""The entries of a format 1 data directory, and how they are taken away once they are in the database.

Each leaves a marker in its place. The old release cannot start or store anything over these, and a copy of
it that is still running reports that it is not ready.
"""

import hashlib
import logging
import shutil
import time
from pathlib import Path

from storage.files import sync_folder

SECRET = "secret"
GAMES = "games.sqlite"
FOLDERS = ("models", "policies", "limits", "rates", "jobs")
# Each marker is a symbolic link to this. Its folder is absent, so nothing can be made through the link.
MARKER = "moved-to-the-database/by-a-later-release"
LOCK = ".upgrade.lock"

_ENTRIES = (SECRET, GAMES, *FOLDERS)
_RETIRED, _TRASH = ".format1-retired", ".format1-trash"

log = logging.getLogger(__name__)


def needs_upgrade(directory: Path) -> bool:
    """Whether an upgrade has yet to begin, or to end."""
    return any((directory / name).exists() for name in (*_ENTRIES, _RETIRED, _TRASH))


def needs_import(directory: Path) -> bool:
    return not (directory / _RETIRED).exists() and any((directory / name).exists() for name in _ENTRIES)


def fingerprint(directory: Path) -> str:
    """Changes whenever the old release stores something."""
    digest = hashlib.sha256()
    for name in _ENTRIES:
        for path in sorted([directory / name, *(directory / name).rglob("*")]):
            if path.is_file() and not path.name.endswith("-shm"):
                status = path.stat()
                digest.update(
                    f"{path.relative_to(directory)!a} {status.st_size} {status.st_mtime_ns}".encode()
                )
    return digest.hexdigest()


def retire(directory: Path, imported: str | None) -> None:
    """Deletes the entries, unless they have changed since `imported`. After a crash it goes on."""
    retired, trash = directory / _RETIRED, directory / _TRASH
    shutil.rmtree(trash, ignore_errors=True)
    if not needs_upgrade(directory):
        return
    retired.mkdir(mode=0o700, exist_ok=True)
    for name in _ENTRIES:
        if (entry := directory / name).exists():
            entry.rename(retired / (f"{name}.{time.time_ns()}" if (retired / name).exists() else name))
        if not entry.is_symlink():
            entry.symlink_to(MARKER)
    sync_folder(directory)
    if fingerprint(retired) == imported and {path.name for path in retired.iterdir()} <= {*_ENTRIES}:
        shutil.rmtree(retired.rename(trash))
    else:
        kept = retired.rename(directory / f"format1-{int(time.time())}")
        log.warning("The old release stored something after the upgrade had read it. It is kept in %s", kept)
