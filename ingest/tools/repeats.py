"""What shows that a record was sent before: the same id and the same content."""

import re
from base64 import b85encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import orjson

from core.arrays import Integers, Mask
from ingest.table.base import Table
from ingest.table.cells import is_placeholder, to_text, without_nulls
from ingest.tools.bookkeeping import SHIPPERS_FIELDS
from ingest.tools.recognition import Recognised
from ingest.tools.spelling import plain_name

_is_added = lru_cache(maxsize=4096)(re.compile("|".join(SHIPPERS_FIELDS)).fullmatch)
# Shippers add these too, but in a record of no known tool they may be all that tells it from another.
_OFTEN_ADDED = {
    "@timestamp",
    "date",
    "host",
    "file",
    "path",
    "tags",
    "stream",
    "source_type",
    "log_file_path",
}
# To the second, two alerts may well be equal.
_PRECISE_TIME = re.compile(r":\d\d[.,]\d{3}|^\d{10}(?:\.\d|\d{3})")


def ids_of(table: Table, recognised: Recognised | None, id_field: str | None) -> list[str]:
    """Each record's id, or "" if it has none."""
    table = recognised.table if recognised else table
    ids = np.full(len(table), "", object)
    for name, rows, must_be_precise in _id_fields(recognised, id_field):
        if table.find(name) and (rows := rows & (ids == "")).any():
            codes, values = table.column(name).distinct()
            texts = [(to_text(value) or "").strip() for value in values]
            usable = _PRECISE_TIME.search if must_be_precise else lambda text: not is_placeholder(text)
            ids[rows] = np.array([text if usable(text) else "" for text in texts], object)[codes[rows]]
    return ids.tolist()


def fingerprints(table: Table, recognised: Recognised | None, ids: Sequence[str], secret: bytes) -> Integers:
    """A keyed hash of each record's id and content, which depends on that record alone. 0 if it has no id.

    It is the sum of the fields' SipHashes, to which their order makes no difference.
    """
    table, sums = recognised.table if recognised else table, np.zeros(len(table), np.int64)
    if not any(ids):
        return sums
    from pandas.util import hash_array

    terms = [own and f"\0{own}" for own in ids]
    columns: list[tuple[int, Integers]] = [(0, np.arange(len(ids)))]  # where its terms start, and its codes
    for name in table.fields:
        if _is_added(plain := plain_name(name)):
            continue
        codes, values = table.column(name).distinct()
        for log, rows in recognised.logs if recognised and plain in _OFTEN_ADDED else ():
            codes = codes if plain == log.time_fields[0] else np.where(rows, len(values), codes)
        columns.append((len(terms), codes))
        prefix, texts = f"{len(plain)} {plain}", (*map(to_text, values), None)
        terms += [prefix + (_as_sent(x) if x[0] == "[" else x) if x else "" for x in texts]
    listed = np.array(terms, object)
    hashes = hash_array(listed, hash_key=b85encode(secret)[:16].decode(), categorize=False).view(np.int64)
    hashes[listed == ""] = 0
    for start, places in columns:
        sums += hashes[start:].take(places)
    return np.where(hashes[: len(ids)], sums, 0)


def _id_fields(recognised: Recognised | None, id_field: str | None) -> Iterator[tuple[str, Mask, bool]]:
    """The fields that may give an id, best first: each with its records, and whether it is a time."""
    if id_field:
        yield id_field, np.ones(1, bool), False
    for log, rows in recognised.logs if recognised else ():
        yield from ((name, rows, False) for name in log.id_fields if log.id_is_unique)
        yield from ((name, rows, True) for name in log.time_fields)


def _as_sent(text: str) -> str:
    """A list of objects without its nulls, which it loses anyway when it is read among many others."""
    with suppress(orjson.JSONDecodeError):
        return (":null" in text and to_text(without_nulls(orjson.loads(text)))) or text
    return text
