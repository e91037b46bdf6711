"""From the bytes that were sent to the bytes or text that they hold."""

import io
from typing import NamedTuple

from bs4.dammit import UnicodeDammit
from isal import igzip, isal_zlib

from models.tables.limits import check_unpacked_size
from solver.errors import UnreadableError

_GZIP_MAGIC = b"\x1f\x8b"
_STEP = 2**20


def unpack(data: bytes) -> bytes:
    """The data itself, or what it unpacks to if it is gzip."""
    if not data.startswith(_GZIP_MAGIC):
        return data
    unpacked = io.BytesIO()
    try:
        with igzip.IGzipFile(fileobj=io.BytesIO(data)) as stream:
            while unpacked.write(stream.read(_STEP)):
                check_unpacked_size(unpacked.tell())
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise UnreadableError(
            f"The gzip data is damaged or cut short ({error}). With curl, send it with --data-binary."
        ) from None
    return unpacked.getvalue()


class Decoded(NamedTuple):
    """The same text twice, since Arrow reads UTF-8 and encoding it again would cost as much as the read."""

    text: str
    utf8: bytes


def decode(data: bytes) -> str:
    return decode_for_arrow(data).text


def decode_for_arrow(data: bytes) -> Decoded:
    result = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text = result.unicode_markup or ""
    return Decoded(text, result.markup if result.original_encoding == "utf-8" else text.encode())
