"""Audits a skops file without constructing anything from it."""

import io
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, NamedTuple

from core.errors import InvalidError, TooLargeError, UnreadableError, UnsupportedError
from models.features.schema import listing
from models.imported.allowlist import ALLOWED
from models.imported.renames import rename

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_SCHEMA_BYTES = 64 * 2**20
MAX_ENTRIES = 100_000

Release = tuple[int, ...]
OLDEST_RELEASE = (1, 3)  # of scikit-learn; `compatibility` is checked against each since

_SCHEMA = "schema.json"
# Pickle protocols 2 to 5, then 0 and 1 as they begin an object; then joblib's zlib, bz2, xz, lzma and lz4.
_PICKLE = re.compile(
    rb"\x80[\x02-\x05]|c(copy_reg|sklearn\.[\w.]+)\n\w+\n[pq]"
    rb"|\x78[\x01\x9c\xda]|\x78\x5e(?=.{0,30}[^\t-~])|BZh[1-9]1AY&SY|\xfd7zXZ|\x5d\x00\x00|\x04\x22\x4d\x18",
    re.DOTALL,
)
_HOW_TO_CONVERT = (
    "Convert it on the machine that made it, and upload the result: "
    "`import joblib, skops.io; skops.io.dump(joblib.load('model.pkl'), 'model.skops')`."
)


class Contents(NamedTuple):
    types: list[str]
    sklearn_releases: list[Release]
    data: bytes  # the file to open: the upload, with its types under their present names


def parse_release(text: str) -> Release:
    return tuple(map(int, re.findall(r"\d{1,4}", text)[:3]))


def format_release(release: Release) -> str:
    return ".".join(map(str, release))


def too_old(what: str, release: Release) -> InvalidError:
    return InvalidError(
        f"{what} from scikit-learn {format_release(release)} cannot be scored as it was there. Fit it again "
        f"under scikit-learn {version('scikit-learn')}, or score the events yourself and send `scores`."
    )


def is_model_file(data: bytes) -> bool:
    """Whether these bytes are meant as a model, even one that will be refused, and not as events."""
    if data.startswith(b"PK\x03\x04"):
        return _SCHEMA.encode() in data or b".npy" in data[:200]  # the second finds one that was cut short
    return _PICKLE.match(data) is not None


def check_contents(data: bytes) -> Contents:
    """Refuse a file unless it is a skops file, within the caps, that holds only allowed types."""
    if _PICKLE.match(data):
        raise UnsupportedError(
            f"This looks like a pickle or joblib file, and opening one can run any code. {_HOW_TO_CONVERT}"
        )
    nodes, releases, is_renamed = set(), set(), False

    def note(item: dict[str, Any]) -> dict[str, Any]:
        nonlocal is_renamed
        is_renamed |= rename(item)
        if isinstance(loader := item.get("__loader__"), str):
            nodes.add((loader, f"{item.get('__module__')}.{item.get('__class__')}"))
        if isinstance(release := item.get("_sklearn_version"), dict):
            releases.add(parse_release(str(release.get("content"))[:40]))
        return item

    with _opened(data) as archive, archive.open(_SCHEMA) as file:
        schema = json.loads(file.read(MAX_SCHEMA_BYTES), object_hook=note)
    if refused := sorted({name for loader, name in nodes if name not in ALLOWED.get(loader, ())}):
        _refuse_old_types(refused, {name for _, name in nodes}, releases)
        raise InvalidError(
            f"The file holds types that are not on the allowlist: {listing(refused, 10)}. Build the pipeline "
            "from those in docs/guides/models.md; from a search, upload its `best_estimator_`. "
            "Or score the events yourself and send `scores`."
        )
    types = sorted({name for _, name in nodes})
    return Contents(types, sorted(releases), _with_schema(data, schema) if is_renamed else data)


def _refuse_old_types(refused: list[str], types: set[str], releases: set[Release]) -> None:
    """Name the estimator, where it is allowed but an old release built it from a type that is not."""
    if not releases or (oldest := min(releases)) >= (1, 5):
        return
    if any(name.startswith("sklearn.ensemble._gb_losses.") for name in refused):
        raise too_old("A GradientBoostingClassifier", oldest)
    if refused == ["scipy.sparse._csr.csr_matrix"] and any(
        name.endswith(".TfidfTransformer") for name in types
    ):
        raise too_old("A TfidfVectorizer or TfidfTransformer", oldest)


def _with_schema(data: bytes, schema: Any) -> bytes:
    written = io.BytesIO()
    with _opened(data) as source, zipfile.ZipFile(written, "w") as target:
        target.writestr(_SCHEMA, json.dumps(schema))
        for name in set(source.namelist()) - {_SCHEMA}:
            with source.open(name) as entry, target.open(name, "w") as copy:
                shutil.copyfileobj(entry, copy)
    return written.getvalue()


@contextmanager
def _opened(data: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            # zipfile stops at the size that an entry states, so a false size gains nothing.
            if (
                len(entries) > MAX_ENTRIES
                or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES
                or archive.getinfo(_SCHEMA).file_size > MAX_SCHEMA_BYTES
            ):
                raise TooLargeError(
                    f"A model may unpack to {MAX_UNPACKED_BYTES >> 20} MiB, in {MAX_ENTRIES:,} arrays and "
                    f"{MAX_SCHEMA_BYTES >> 20} MiB of structure. Use fewer trees, leaves or tokens."
                )
            if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise UnsupportedError("A skops file must be uncompressed, or use zipfile.ZIP_DEFLATED.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, EOFError) as error:
        raise UnreadableError(
            "This is not a whole skops file. Write it with `skops.io.dump(model, 'model.skops')`, "
            "and send it as it is, with `curl --data-binary`."
        ) from error
