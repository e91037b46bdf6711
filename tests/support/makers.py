"""The models that tests/models/makers/make.py wrote. MAKERS_MODELS names a folder of other such archives."""

import os
import zipfile
from functools import cache
from pathlib import Path

import orjson

FOLDER = Path(os.environ.get("MAKERS_MODELS") or Path(__file__).parents[1] / "models" / "makers")
ARCHIVES = sorted(path.stem for path in FOLDER.glob("*.zip"))


@cache
def file_of(name, archive="current"):
    with zipfile.ZipFile(FOLDER / f"{archive}.zip") as opened:
        return opened.read(name)


@cache
def expected(archive="current"):
    """Each model's `options`, and its maker's `scores` of events.csv, or None if it has no probabilities."""
    return orjson.loads(file_of("expected.json", archive))
