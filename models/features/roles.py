"""Infers a field's kind from its name and values: a number, a category, text, or no feature at all.

Dropping a real feature does more harm than keeping an id, so each rule that drops one needs a telling name,
or many values that look like nothing else.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Literal

import numpy as np

from core.arrays import Integers
from core.errors import InvalidError
from ingest import Table
from ingest.table.cells import to_number
from ingest.table.limits import MAX_FIELDS
from ingest.tools.bookkeeping import SUBJECT_WORDS, is_bookkeeping
from models.features.encoding import EncodedTable
from models.features.tokens import tokenize

Kind = Literal["number", "category", "text"]
NonFeature = Literal["id", "bookkeeping", "timestamp", "empty"]

MANY = 20  # fewer values than this may all differ by chance
_MOST_CATEGORIES = 1000  # past this many values, strings of several words are text however often they repeat
_SAMPLE = 200
_SAMPLE_CHARACTERS = 10_000  # of each value

_ID_WORDS = {"id", "uid", "uuid", "guid"}
_RECORD_WORDS = {
    "alert", "case", "community", "conn", "connection", "correlation", "doc", "document", "flow", "incident",
    "log", "record", "request", "row", "sample", "session", "span", "ticket", "trace", "transaction", "tx",
}  # fmt: skip
_TYPE_WORDS = {
    "category", "class", "cve", "cwe", "mitre", "plugin", "policy", "rule", "sig", "signature", "tactic",
    "technique", "type", "vlan",
}  # fmt: skip
_ID_NAMES = {"id", "uuid", "guid", "pcap cnt", "unnamed 0", "fuid", "rowid"}
_IDS_IF_DISTINCT = {
    "", "event id", "eventid", "message id", "msg id", "idx", "index", "row", "row number", "record number",
    "seq", "serial", "sequence", "offset",
}  # fmt: skip
_EVENT_CODES = {"id", "event id", "eventid"}
_WINDOWS_FIELDS = (
    "MachineName", "ProviderName", "LogName", "LevelDisplayName", "TimeCreated", "Computer", "Channel",
    "Task Category", "EntryType",
)  # fmt: skip
_CODE_WORDS = _ID_WORDS | {
    "port", "sport", "dport", "dsport", "srcport", "dstport", "code", "eventid", "eventcode", "status",
    "proto", "protocol", "type", "sid", "gid", "pid", "ppid", "qtype", "qclass", "rcode", "opcode", "asn",
    "vlan",
}  # fmt: skip
_MEASURE_WORDS = {"count", "num", "number", "n", "per", "rate", "total", "same", "unique", "distinct"}
_TIME_WORDS = {
    "time", "date", "start", "end", "created", "updated", "modified", "seen", "stime", "ltime",
    "starttime", "endtime", "eventtime", "ts", "timestamp", "datetime", "epoch",
}  # fmt: skip

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_OPAQUE = re.compile(r"\{?(?=.*\d)(?=.*[a-z])[\w+=-]+\}?")
_ADDRESS = re.compile(r"[0-9a-f]*([.:-][0-9a-f]*){2,}(/\d+)?")


@dataclass(frozen=True)
class _NameHints:
    """What a name alone suggests."""

    id_from: int | None  # an id if at least this many values are present and they nearly all differ
    always_id: bool
    time: bool
    code: bool
    bookkeeping: bool
    event_code: bool  # perhaps the kind of event, and not its id

    @property
    def is_plain(self) -> bool:
        return self.id_from is None and not (self.always_id or self.time or self.code or self.bookkeeping)


@lru_cache(maxsize=MAX_FIELDS)
def _hints(name: str) -> _NameHints:
    words = [word.lower() for word in _WORD.findall(name)]
    phrase = " ".join(words)
    qualifier, last = ["", "", *words][-2:]
    measure = not _MEASURE_WORDS.isdisjoint(words)
    id_like = last in _ID_WORDS and not measure and qualifier not in _TYPE_WORDS
    return _NameHints(
        id_from=1 if phrase in _IDS_IF_DISTINCT else MANY if id_like else None,
        always_id=phrase in _ID_NAMES or (id_like and qualifier in _RECORD_WORDS),
        time=last == "at" or not _TIME_WORDS.isdisjoint(words),
        code=(last in _CODE_WORDS and not measure) or words[-2:] in (["orig", "p"], ["resp", "p"]),
        bookkeeping=is_bookkeeping(name),
        event_code=phrase in _EVENT_CODES and not name.startswith("_"),
    )


def has_plain_name(name: str) -> bool:
    """Whether the field is sure to be a number feature if its values are numbers."""
    return _hints(name).is_plain


def names_a_subject(name: str) -> bool:
    """Whether the field says who acted or what was acted on, however much its values look like ids."""
    words = {word.lower() for word in _WORD.findall(name)}
    return not (SUBJECT_WORDS.isdisjoint(words) or _hints(name).always_id)


def reason_to_leave_out(encoded: EncodedTable, name: str) -> NonFeature | None:
    """Why a field says nothing about what kind of event this is, if it does not."""
    table = encoded.table
    hints, numeric = _hints(name), table.is_numeric(name)
    if numeric and hints.is_plain:
        return None
    if hints.event_code and numeric and _holds_event_codes(table, name):
        return None
    if hints.always_id or (name.lower() == "uid" and not numeric):  # Zeek's uid; a number is a Unix user
        return "id"
    if table.is_timestamp(name):
        return "timestamp"
    if hints.bookkeeping:
        return "bookkeeping"
    if numeric and hints.id_from is None:
        return None
    codes, labels = encoded.categories(name)
    present = np.count_nonzero(codes >= 0)
    if not present:
        return "empty"
    if len(labels) < 0.9 * present:
        return None
    if hints.id_from is not None:
        return "id" if present >= hints.id_from and (not numeric or _is_whole(table, name)) else None
    opaque = fmean(_OPAQUE.fullmatch(label) is not None for label in _sample(labels))
    return "id" if present >= MANY and opaque >= 0.7 else None


def kind_of(encoded: EncodedTable, name: str, *, for_training: bool) -> Kind:
    """The kind of a field. Strings are text if they have several words and seldom repeat.

    In training that includes URLs and command lines, which would teach nothing as categories. In a batch,
    tokens would outweigh every other feature, so only prose is text.
    """
    table = encoded.table
    if table.is_numeric(name):
        return "category" if _hints(name).code and _is_whole(table, name) else "number"
    codes, labels = encoded.categories(name)
    if not labels:
        return "category"
    if len(labels) > MANY and not _hints(name).code:
        # A model cannot learn from a quantity that is read as a category. A batch's distances suffer little.
        most = len(codes) if for_training else max(1, len(codes) // 100)
        _refuse_stray_words(table, name, codes, labels, most)
    if for_training:
        varied = len(labels) > min(_MOST_CATEGORIES, np.count_nonzero(codes >= 0) / 2)
        words = (0 if _ADDRESS.fullmatch(label) else len(tokenize(label)) for label in _sample(labels))
        return "text" if varied and fmean(words) >= 2.5 else "category"
    varied = len(labels) > max(MANY, min(_MOST_CATEGORIES, 0.8 * len(codes)))
    return "text" if varied and fmean(len(label.split()) for label in _sample(labels)) >= 12 else "category"


def _refuse_stray_words(table: Table, name: str, codes: Integers, labels: list[str], most: int) -> None:
    """Refuse a numeric field with words in up to `most` rows, lest it be read as thousands of categories."""
    if fmean(to_number(label) is not None for label in _sample(labels)) < 0.9:
        return
    is_word = np.array([to_number(label) is None for label in labels] + [False])
    if 0 < np.count_nonzero(is_word[codes]) <= most:
        try:
            table.numbers([name])
        except InvalidError as error:
            raise InvalidError(
                f"{error} If the field is a category, list it in `categorical_features`.",
                field=name,
                row=error.row,
            ) from None


def _holds_event_codes(table: Table, name: str) -> bool:
    """Whether an `id` field holds Windows' 16-bit event types, and not record ids that rise row by row."""
    values = table.numbers([name])[:, 0]
    values = values[~np.isnan(values)]
    if not len(values) or values.max() > 0xFFFF:
        return False
    if any(map(table.find, _WINDOWS_FIELDS)):
        return True
    return name.strip().lower() != "id" and len(values) < MANY and float(np.ptp(values)) >= len(values)


def _sample(labels: list[str]) -> list[str]:
    return [label[:_SAMPLE_CHARACTERS] for label in labels[:: 1 + len(labels) // _SAMPLE]]


def _is_whole(table: Table, name: str) -> bool:
    values = table.numbers([name])
    return not (np.floor(values) < values).any()
