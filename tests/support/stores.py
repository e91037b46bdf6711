"""Reaches into what a server or a test has stored."""

from contextlib import closing, contextmanager

from core.settings import Settings
from decisions.stores import Stores
from models.archive import unpack_model


@contextmanager
def open_stores(data_dir, **settings):
    stores = Stores(Settings(data_dir=data_dir, **settings))
    with closing(stores.database):
        yield stores


def version_file(data_dir, kind, ref):
    """The path of the file of a version. `kind` is "models" or "policies"."""
    with open_stores(data_dir) as stores:
        return data_dir / "files" / getattr(stores, kind).resolve(ref).file


def model_from(folder):
    """The model whose files lie in this folder."""
    return unpack_model({file.name: file.read_bytes() for file in folder.iterdir()})
