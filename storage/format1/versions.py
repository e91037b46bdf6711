"""Models and policies in format 1.

NAME/3/             the files of version 3, and manifest.json with their checksums
NAME/2.deleted/     keeps the number 2 from being used again
NAME/aliases/ALIAS  a version number
"""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa

from core.errors import DamagedError
from storage.files import Files
from storage.records.counters import counters
from storage.records.versions import CARD, NAME_PATTERN, aliases, pack, versions

_MANIFEST = "manifest.json"
_USED = re.compile(r"([0-9]{1,18})(\.deleted)?")


def import_versions(directory: Path, connection: sa.Connection, files: Files) -> None:
    for kind, folder in (("model", directory / "models"), ("policy", directory / "policies")):
        for named in sorted(folder.iterdir()) if folder.is_dir() else ():
            if named.is_dir() and re.fullmatch(NAME_PATTERN, named.name):
                _import_name(kind, named, connection, files)


def _import_name(kind: str, folder: Path, connection: sa.Connection, files: Files) -> None:
    named = {"kind": kind, "name": folder.name}
    used = [match for path in folder.iterdir() if (match := _USED.fullmatch(path.name))]
    numbers = sorted(int(match[1]) for match in used if not match[2])
    last = max((int(match[1]) for match in used), default=0)
    connection.execute(counters.insert().values(name=f"{kind} {folder.name}", value=last))
    for number in numbers:
        row = _read_version(folder / str(number), files)
        if kind == "policy" and (pin := row["card"].get("model")):
            model = sa.select(versions.c.id).filter_by(kind="model", name=pin["name"], number=pin["version"])
            row["pinned_id"] = connection.scalar(model)
        connection.execute(versions.insert().values(**named, number=number, **row))
    for path in (folder / "aliases").glob("*"):
        with suppress(ValueError):  # An alias that led nowhere is dropped.
            if (number := int(path.read_bytes())) in numbers:
                connection.execute(aliases.insert().values(**named, alias=path.name, number=number))


def _read_version(folder: Path, files: Files) -> dict[str, Any]:
    """A damaged version stays damaged, keeps what is left of its files, and holds up no other."""
    contents = {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}
    row: dict[str, Any] = {"created": "", "card": {}, "damage": None}
    try:
        manifest = orjson.loads(contents[_MANIFEST])
        if manifest["format"] != 1:
            raise DamagedError(f"{folder} has format {manifest['format']}, which this release does not know.")
        row |= {"created": manifest["created"], "key_sha256": manifest["idempotency_key"]}
        for name, checksum in dict(manifest["checksums"]).items():
            if sha256(contents.get(name, b"")).hexdigest() != checksum:
                row["damage"] = f"{name} has changed since it was written"
            elif name == CARD:
                row["card"] = orjson.loads(contents[CARD])
    except (ValueError, KeyError, TypeError):
        row["damage"] = f"{_MANIFEST} does not parse"
    data = pack(contents)
    return row | {
        "digest": sha256(contents.get(_MANIFEST, b"")).hexdigest(),  # Policies pin their models by it.
        "file": files.put([data]),
        "file_sha256": None if row["damage"] else sha256(data).hexdigest(),
    }
