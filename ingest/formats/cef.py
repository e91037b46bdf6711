"""One line of ArcSight's Common Event Format (CEF), or of QRadar's Log Event Extended Format (LEEF)."""

import re

from ingest.table.base import Event

_CELL = r"((?:[^|\\\n]++|\\.)*+)\|"
_PREFIX = r'([^\n{"]{0,300}?(?:\[[^\n{\]]*+\] ?)*)(?<![^\s>\]:\ufeff])'  # what syslog puts in front
LINE = re.compile(rf"{_PREFIX}(?:CEF: ?{_CELL * 7}?|LEEF: ?{_CELL * 5})([^\n]*+)")
_HEADER = ("deviceVendor", "deviceProduct", "deviceVersion", "deviceEventClassId")
_SYSLOG = re.compile(r"(?:<\d+>(?:1 )?)?(.*?\d\d:\d\d:\d\d\S*) +([\w.-]+) ")
_CEF_KEY = re.compile(r"(?:^| )([A-Za-z_][\w.\[\]-]*+)=")
_LEEF_KEY = re.compile(r"(?:^|[ |])([A-Za-z_][\w.-]*+)=")
_ESCAPE = re.compile(r"\\([\\|=nr])")
_DELIMITER = re.compile(r"(?:0?x([0-9a-fA-F]{2,4})|([^|])?)\|")


def is_log(head: str) -> bool:
    """Whether a line is CEF or LEEF, and not a table's row that has it in a cell."""
    lines = filter(None, map(LINE.match, head.split("\n", 500)[:500] if "|" in head else ()))
    return any(not re.search(r"[,;\t|]", line[1]) for line in lines)


def event_of(line: re.Match[str]) -> Event:
    """The event in a match of `LINE`. The header's parts get ArcSight's names, in both formats."""
    prefix, *cells, rest = line.groups()
    if cells[0] is not None:
        names: tuple[str, ...] = ("cefVersion", *_HEADER, "name", "severity")
        pairs = {key: _unescaped(value) for key, value in _pairs(_CEF_KEY, rest).items()}
        for label in [key for key in pairs if key.endswith("Label")]:  # cs1Label=Zone cs1=DMZ is Zone=DMZ.
            if (name := pairs.get(label)) and name not in pairs and label[:-5] in pairs:
                pairs[pairs.pop(label)] = pairs.pop(label[:-5])
    else:
        names, cells, pairs = ("leefVersion", *_HEADER), cells[7:], _leef_pairs(rest)
    event = dict(zip(names, map(_unescaped, cells), strict=False))
    if syslog := _SYSLOG.match(prefix):
        event["syslogTime"], event["syslogHost"] = syslog.groups()
    return event | {f"extension.{key}" if key in event else key: value for key, value in pairs.items()}


def _leef_pairs(text: str) -> dict[str, str]:
    """Tabs separate them, unless version 2 names another delimiter. Relays often make spaces of tabs."""
    delimiter = "\t"
    if named := _DELIMITER.match(text):
        delimiter, text = chr(int(named[1], 16)) if named[1] else named[2] or "\t", text[named.end() :]
    text = text.replace("#011", "\t")  # as rsyslog escapes a tab
    if delimiter not in text:
        return _pairs(_LEEF_KEY, text)
    pairs = (pair.partition("=") for pair in text.split(delimiter))
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}


def _pairs(key: re.Pattern[str], text: str) -> dict[str, str]:
    """A value may hold spaces, so it runs up to the next key."""
    loose, *parts = key.split(text)
    pairs = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    return {"msg": loose.strip()} | pairs if loose.strip() else pairs


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: {"n": "\n", "r": "\r"}.get(m[1], m[1]), text) if "\\" in text else text
