"""Zero bytes in delimited text: a crash or a rotation leaves them, and so does a binary format."""

import re

from ingest.formats.left_out import CUT, LeftOut

# A crash leaves a block of zero bytes in place of the rest of a line. Fewer only pad a cell.
_ZEROS = re.compile(r'^(?:\0++|([^\n\0]++)\0{16,}+(?=[^,;\t|"\r\n]))', re.MULTILINE)
_BETWEEN_ROWS = re.compile(r"^\0+|\0{16,}|\0{2,}\r?$", re.MULTILINE)
_HEAD = 64


def is_binary(text: str) -> bool:
    """Whether the text begins with zero bytes that are not padding between its rows."""
    first_line, _, rest = text[: min(_HEAD, len(text.rstrip("\0")))].partition("\n")
    return (first_line + _BETWEEN_ROWS.sub("", rest)).count("\0") > 2


def without_padding(text: str, left_out: LeftOut) -> str:
    """The text without the zero bytes that a crash or a rotation leaves. Lines keep their numbers."""
    if "\0" not in text:
        return text
    line, counted = 1, 0

    def remove(match: re.Match[str]) -> str:
        nonlocal line, counted
        if match[1]:
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            left_out.add(f"{CUT} by zero bytes (what follows them was read)", line)
        return ""

    return _ZEROS.sub(remove, text.rstrip("\0"))
