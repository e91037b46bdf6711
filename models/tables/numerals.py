"""Rewrites 1.234,5 and 1,234.5, as spreadsheets save numbers, to 1234.5."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from models.tables.columns import all_match
from solver.errors import InvalidError
from solver.lazy import lazy

_SAMPLE = 1_000
_SPACERS = "\u00a0\u202f'’"
_SPACER_BYTES = (b"\xa0", b"\xaf", b"'", b"\x99")  # The last byte of each in UTF-8.
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER_WITH = {
    mark: rf"^\s*[+-]?(\d*|[1-9]\d?\d?([{other}{_SPACERS}]\d\d\d)+)([{mark}]\d+)?([eE][+-]?\d+)?\s*$"
    for mark, other in _OTHER_MARK.items()
}
_IPV4 = r"^\s*([12]?\d?\d(\.[12]?\d?\d){3})?\s*$"


class Numerals:
    """A column's own cells decide its decimal mark. Where all are like 1,234, the other columns do."""

    def __init__(self, separator: str, column_at: Callable[[int], pa.ChunkedArray], width: int) -> None:
        self._separator = separator
        self._column_at = column_at
        self._width = width

    def respell(self, name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
        has_comma, has_point, has_spacer = _marks_in(text)
        if not (has_comma or has_point or has_spacer):
            return text
        marks = _possible_marks(text.slice(0, _SAMPLE))
        if len(marks) == 2 and len(text) > _SAMPLE:
            marks = _possible_marks(text.unique())
        if len(marks) == 2:
            marks = {self._file_mark or self._settle(name, text, "," if has_comma else ".")}
        if marks == {","} and self._separator != ";" and self._file_mark != ",":
            return text  # A list, such as 22,80, in a file of decimal points.
        if not marks or (marks == {"."} and not (has_comma or has_spacer)):
            return text
        (mark,) = marks
        plain = text
        if has_spacer or (has_comma if mark == "." else has_point):
            plain = pc.replace_substring_regex(text, f"[{_OTHER_MARK[mark]}{_SPACERS}]", "")
        is_number = pc.match_substring_regex(text, _NUMBER_WITH[mark])
        return pc.if_else(is_number, pc.replace_substring(plain, ",", "."), text)

    def reads_points(self, plain_numbers: pa.Array | pa.ChunkedArray) -> bool:
        """Whether these cells alone show that no point among them separates thousands."""
        sample = plain_numbers[:: len(plain_numbers) // _SAMPLE + 1]
        if "," not in _possible_marks(sample):
            return True
        return not pc.any(pc.match_substring(plain_numbers, ".")).as_py()

    def _settle(self, name: str, text: pa.ChunkedArray, mark: str) -> str:
        """Semicolons go with decimal commas and other separators with points. The other mark is in doubt."""
        row = pc.index(pc.match_substring(text, mark), True).as_py()
        if row < 0 or mark == ("," if self._separator == ";" else "."):
            return mark
        cell = text[row].as_py()
        raise InvalidError(
            f"Field {name!r} has {cell!r} in row {row}, which may mean {cell.replace(mark, '')} or "
            f"{cell.replace(',', '.')}. Save the file with commas between cells, decimal points and no "
            "thousands separators.",
            field=name,
            row=row,
        )

    @lazy
    def _file_mark(self) -> str | None:
        """The decimal mark of the columns that leave no doubt, if they agree."""
        found = [_possible_marks(self._column_at(at).slice(0, _SAMPLE)) for at in range(self._width)]
        certain = {mark for marks in found if len(marks) == 1 for mark in marks}
        return certain.pop() if len(certain) == 1 else None


def _marks_in(text: pa.ChunkedArray) -> tuple[bool, bool, bool]:
    """Whether there may be a comma, a point and a spacer. Searching raw bytes is far quicker than Arrow."""
    raw = b"".join(pa.concat_arrays([chunk]).buffers()[2] or b"" for chunk in text.chunks)
    return b"," in raw, b"." in raw, any(spacer in raw for spacer in _SPACER_BYTES)


def _possible_marks(text: pa.ChunkedArray) -> set[str]:
    """The decimal marks under which all the numbers can be read. None, if most cells are not numbers."""
    fits = {mark: pc.match_substring_regex(text, pattern) for mark, pattern in _NUMBER_WITH.items()}
    numbers = pc.sum(pc.or_(*fits.values()), min_count=0).as_py()
    marks = {mark for mark, fit in fits.items() if pc.sum(fit, min_count=0).as_py() == numbers}
    if 2 * numbers < len(text) or (marks == {","} and all_match(text, _IPV4)):
        return set()
    return marks
