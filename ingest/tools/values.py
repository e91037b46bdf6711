"""Takes out of a value whatever differs among copies of one alert."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ingest.table.time_spellings import TIME_IN_MESSAGE, is_moment
from ingest.tools.spelling import plain_name

# All values here are canonical labels, and so in lower case.
_OCCURRENCE = "|".join(
    (
        TIME_IN_MESSAGE,
        r"\[ *\d+(?:\.\d+)?\]",  # a process id, or the kernel's uptime
        r"\b(?:p?pid|spt|s(?:rc|ource)?[_ ]?port|ses|session)\"?[=: ]+\"?\d+",
    )
)
_CLIENT_PORT = r"(\b(?:from|by|user [^\t\n\f\r ]+) [\d.:a-f]+) port \d+"
_ADDRESS = r"\d+\.\d+\.\d+\.\d+|(?:[0-9a-f]{0,4}:){2,}[0-9a-f]{1,4}\b"
# Short hexadecimal words stay, since dc01 is a name. auditd's a0 to a3 are pointers.
_NUMBER_BUT_NO_ADDRESS = rf"({_ADDRESS})|\b(?:\d+|0x[0-9a-f]+|[0-9a-f]{{8,}}|a\d=[0-9a-f]+)\b|\d{{9,}}[_\d]*"
_UUID = r"\{?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?"
_SERIAL = re.compile(rf"{_UUID}|[\d.]{{10,}}|(?=.*\d)[a-z0-9]{{16,}}")
_SHORT_TEXT = 1_000


def is_serial(label: str) -> bool:
    """Whether a value is too long for a code such as Windows's event 4624."""
    return bool(_SERIAL.fullmatch(label))


def steady_messages(labels: Sequence[str]) -> list[str]:
    """Log lines without their times, process ids and clients' ports."""
    return _replace(labels, (_OCCURRENCE, " "), (_CLIENT_PORT, r"\1"))


def message_words(labels: Sequence[str]) -> list[str | None]:
    """The words and addresses of log lines whose numbers have been decoded into fields, as all of JSON is."""
    lines = steady_messages(["" if label.startswith("{") else label for label in labels])
    return [line or None for line in _replace(lines, (_UUID, ""), (_NUMBER_BUT_NO_ADDRESS, r"\1"))]


def steady_value(name: str, label: str, is_volatile: Callable[[str], object]) -> str | None:
    """The value as a key holds it: None for a time, and a list of objects without their volatile fields."""
    if label.startswith("[{"):
        try:
            return orjson.dumps(_without(orjson.loads(label), name, is_volatile)).decode()
        except (orjson.JSONDecodeError, orjson.JSONEncodeError, RecursionError):
            return label
    return None if (":" in label or label.startswith("/date(")) and is_moment(label) else label


def _replace(lines: Sequence[str], *rules: tuple[str, str]) -> list[str]:
    """Apply each pattern and its replacement. Arrow is quicker, but compiles the pattern at every call."""
    if sum(map(len, lines)) < _SHORT_TEXT:
        for pattern, replacement in rules:
            lines = [re.sub(pattern, replacement, line, flags=re.ASCII) for line in lines]
        return list(lines)
    text = pa.array(lines, pa.large_string())
    for pattern, replacement in rules:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text.to_pylist()


def _without(value: Any, path: str, is_volatile: Callable[[str], object]) -> Any:
    if isinstance(value, list):
        return [_without(item, path, is_volatile) for item in value]
    if not isinstance(value, dict):
        return value
    # OCSF's observables and Microsoft's properties name a field in one member and give it in another.
    if isinstance(named := value.get("name"), str) and "value" in value and is_volatile(plain_name(named)):
        return None
    paths = {key: plain_name(f"{path}.{key}") for key in sorted(value)}
    return {key: _without(value[key], at, is_volatile) for key, at in paths.items() if not is_volatile(at)}
