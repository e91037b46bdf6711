import pytest

from storage.files import MissingFileError


def test_a_file_is_put_read_and_deleted(stores):
    name = stores.files.put([b"one ", b"two"])
    assert stores.files.get(name) == b"one two"
    stores.files.delete(name)
    with pytest.raises(MissingFileError):
        stores.files.get(name)
