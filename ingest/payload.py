"""Decompresses a body, and decodes it to text."""

import codecs
import gzip
import io
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from isal import igzip, isal_zlib

from core.errors import UnreadableError
from ingest.table.limits import MAX_UNPACKED_BYTES, check_unpacked_size

_GZIP_MAGIC = b"\x1f\x8b"
_STEP = 2**20

# Windows gives the five bytes that the code page leaves out their Latin-1 meaning.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xf4][\x80-\xbf]")
_CODEC_BY_MARK = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): ("utf-32", "replace"),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): ("utf-16", "replace"),
    (b"",): ("utf-8-sig", "as-windows-1252"),
}


class Unpacked(NamedTuple):
    data: bytes
    is_cut: bool = False  # The gzip stream ended early, as that of a log still being written does.


def gunzip(data: bytes) -> Unpacked:
    """The data itself, or as much as it unpacks to if it is gzip."""
    if not data.startswith(_GZIP_MAGIC):
        return Unpacked(data)
    try:
        unpacked = _read_gzip(igzip.IGzipFile(fileobj=io.BytesIO(data)))
        if unpacked.is_cut:  # isal is quicker, but withholds the last part of a cut stream.
            unpacked = _read_gzip(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, zlib.error, isal_zlib.error) as error:  # type: ignore[misc]
        raise damaged_gzip(str(error)) from None
    if unpacked.is_cut and not unpacked.data:
        raise damaged_gzip()
    return unpacked


def unpack(data: bytes) -> bytes:
    """As `gunzip`, for data that is of no use unless it is whole."""
    data, is_cut = gunzip(data)
    if is_cut:
        raise damaged_gzip()
    return data


def inflate(data: bytes) -> bytes:
    """Undo HTTP's `deflate` coding, which clients send with or without zlib's header."""
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):
        with suppress(zlib.error):
            stream = zlib.decompressobj(window)
            inflated = stream.decompress(data, MAX_UNPACKED_BYTES + 1)
            check_unpacked_size(len(inflated))
            if not data or (stream.eof and not stream.unused_data):
                return inflated
    raise UnreadableError(
        "The body is not whole deflate data, as its Content-Encoding says. Send it again, or drop the header."
    )


def damaged_gzip(cause: str = "it ends early") -> UnreadableError:
    return UnreadableError(
        f"The gzip data is damaged or cut short ({cause}). With curl, send it with --data-binary."
    )


def _read_gzip(stream: gzip.GzipFile) -> Unpacked:
    unpacked = io.BytesIO()
    try:
        with stream:
            while unpacked.write(stream.read1(_STEP)):
                check_unpacked_size(unpacked.tell())
    except EOFError:
        return Unpacked(unpacked.getvalue(), is_cut=True)
    return Unpacked(unpacked.getvalue())


class Decoded(NamedTuple):
    """Text and its UTF-8 bytes, which Arrow reads. Encoding it again would cost as much as the read."""

    text: str
    utf8: bytes


def decode(data: bytes) -> str:
    """Text in UTF-8, or in the encoding that its byte-order mark declares."""
    return data.decode(*next(codec for marks, codec in _CODEC_BY_MARK.items() if data.startswith(marks)))


def decode_for_arrow(data: bytes) -> Decoded:
    with suppress(UnicodeDecodeError):  # Valid UTF-8 needs no second copy.
        return Decoded(data.decode("utf-8-sig"), data.removeprefix(codecs.BOM_UTF8))
    text = decode(data)
    return Decoded(text, text.encode())


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A codec error handler that reads bytes as Windows-1252, up to the next that may be UTF-8."""
    assert isinstance(error, UnicodeDecodeError)
    following = _UTF8_SEQUENCE.search(error.object, error.end)
    stop = following.start() if following else len(error.object)
    return codecs.charmap_decode(error.object[error.start : stop], "strict", _WINDOWS_1252)[0], stop


codecs.register_error("as-windows-1252", _as_windows_1252)
