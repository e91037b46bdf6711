"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from storage.disk import sync_directory


def create_file(path: Path, chunks: Iterable[bytes]) -> bool:
    """Writes a file that only this user can read. False, and no change, if another writer was first."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-") as draft:
        draft.writelines(chunks)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            path.hardlink_to(draft.name)
        except FileExistsError:
            return False
    sync_directory(path.parent)
    return True
