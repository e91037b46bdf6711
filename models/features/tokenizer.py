"""Splits texts into their distinct tokens, in one pass over their bytes."""

import io
import secrets
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from core.arrays import Integers
from solver.jit import inlined_kernel, kernel

_SKIPPED, _WORD, _SIGN = range(3)
_OPERATORS = (
    *("..", "../", "..\\", "--", "/*", "*/", "&&", "||", "$(", "${", "{{", "</", "<?", "<!", "<%", "://"),
    *(f"%{byte:02x}" for byte in range(256)),
)
_LONGEST_OPERATOR = 3
_FIRST_CAPACITY = 2**17  # distinct tokens
_BATCH = 64  # tokens
_SEED = secrets.randbits(63)  # so that nobody can choose tokens whose hashes collide
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SPACE = ord(" ")


class Tokenized(NamedTuple):
    tokens: list[str]  # the distinct ones of all the texts
    ids: Integers  # for one text after another, the position in `tokens` of each that it holds
    starts: Integers  # where each text's ids start, and then their end


def tokenize_all(texts: Sequence[str], version: int) -> Tokenized:
    joined = io.BytesIO()  # Unlike a join, it never holds the texts twice.
    sizes = [
        joined.write(text.casefold().encode(errors="surrogatepass")) + joined.write(b" ") for text in texts
    ]
    joined.write(b" " * _LONGEST_OPERATOR)
    data, ends = np.frombuffer(joined.getvalue(), np.uint8), np.cumsum(sizes, dtype=np.int64)
    capacity = min(1 << len(data).bit_length(), _FIRST_CAPACITY)
    while True:
        # NumPy asks for huge pages and Numba does not, which matters to a table that is read at random.
        room = (
            np.zeros((2 * capacity, 3), np.uint32),
            np.empty(2 * len(data), np.uint8),
            np.empty(len(data), np.int32),
        )
        spellings, ids, starts = _scan(data, ends, *_rules(version), *room, _SEED)
        if len(starts):
            return Tokenized(spellings.tobytes().decode(errors="surrogatepass").split(), ids, starts)
        capacity *= 8


@cache
def _rules(version: int) -> tuple[np.ndarray, Integers]:
    """The kind of each code point, and the operators as sorted numbers.

    Stored vocabularies name their version, so never change one: add another. Tokens that are joined by spaces
    must give the same tokens again, and a lone full stop none, since attacks are written that way.
    """
    characters = np.arange(0x110000, dtype=np.uint32).view("U1")
    kinds = np.full(len(characters), _SKIPPED, np.uint8)
    if version == 1:
        kinds[list(map(ord, "$£€"))] = _SIGN
    else:
        kinds[~np.strings.isspace(characters) & (characters != ".")] = _SIGN
    kinds[np.strings.isalnum(characters) | (characters == "_")] = _WORD
    operators = [int.from_bytes(b"\1" + each.encode()) for each in _OPERATORS if version > 1]
    return kinds, np.array(sorted(operators), np.int64)


@inlined_kernel
def _character(data: np.ndarray, at: int) -> tuple[int, int]:
    """The code point that starts here, and its length in UTF-8."""
    point = int(data[np.uint64(at)])
    if point < 0x80:
        return point, 1
    length = 2 + (point >= 0xE0) + (point >= 0xF0)
    point &= 0x7F >> length
    for offset in range(1, length):
        point = (point << 6) | (int(data[at + offset]) & 0x3F)
    return point, length


@inlined_kernel
def _next_token(data: np.ndarray, at: int, kinds: np.ndarray, operators: Integers) -> tuple[int, bool]:
    """The end of the word, operator or character that starts here, and whether it is a token."""
    point, length = _character(data, at)
    if kinds[point] == _WORD:
        while kinds[np.uint64(point)] == _WORD:
            at += length
            point, length = _character(data, at)
        return at, True
    if point > _SPACE and len(operators):
        longest = 1 << 24 | int(data[at]) << 16 | int(data[at + 1]) << 8 | int(data[at + 2])
        for size in range(_LONGEST_OPERATOR, 1, -1):
            wanted = longest >> 8 * (_LONGEST_OPERATOR - size)
            place = np.searchsorted(operators, wanted)
            if place < len(operators) and operators[place] == wanted:
                return at + size, True
    return at + length, kinds[point] == _SIGN


@inlined_kernel
def _is_spelled(spellings: np.ndarray, first: int, data: np.ndarray, start: int, end: int) -> bool:
    for offset in range(end - start):
        if spellings[np.uint64(first + offset)] != data[np.uint64(start + offset)]:
            return False
    return spellings[first + end - start] == _SPACE


@inlined_kernel
def _find_tokens(
    data: np.ndarray, at: int, end: int, kinds: np.ndarray, operators: Integers, seed: int, found: Integers
) -> tuple[int, int]:
    """Fill `found` with the next tokens' starts, ends and hashes. Returns their count and where it got to."""
    count = 0
    while at < end and count < len(found):
        start = at
        at, is_token = _next_token(data, at, kinds, operators)
        if is_token:
            digest = np.uint64(seed)
            for place in range(start, at):
                digest = (digest ^ data[np.uint64(place)]) * _MIXER
                digest ^= digest >> np.uint64(32)
            found[count, 0], found[count, 1], found[count, 2] = start, at, digest
            count += 1
    return count, at


@kernel
def _scan(
    data: np.ndarray,
    ends: Integers,
    kinds: np.ndarray,
    operators: Integers,
    slots: Integers,
    spellings: np.ndarray,
    ids: Integers,
    seed: int,
) -> tuple[np.ndarray, Integers, Integers]:
    """As `Tokenized`, with a space after each token. If they would fill half the slots, `starts` is empty.

    `slots` is a hash table with linear probing. A slot has a token's id, its place in `spellings`, and 1 +
    the last text that held it, which is 0 in a free slot.
    """
    mask, capacity = np.uint64(len(slots) - 1), len(slots) // 2
    starts, found = np.zeros(len(ends) + 1, np.int64), np.empty((_BATCH, 4), np.int64)
    stop = distinct = spelled = held = 0
    for text in range(len(ends)):
        while stop < ends[text]:
            count, stop = _find_tokens(data, stop, ends[text], kinds, operators, seed, found)
            for token in range(count):  # A prefetch: these reads wait for memory together.
                found[token, 3] = spellings[slots[np.uint64(found[token, 2]) & mask, 1]]
            for token in range(count):
                start, at, digest = found[token, 0], found[token, 1], np.uint64(found[token, 2])
                slot = digest & mask
                while slots[slot, 2] and not _is_spelled(spellings, int(slots[slot, 1]), data, start, at):
                    slot = (slot + np.uint64(1)) & mask
                if not slots[slot, 2]:
                    if distinct == capacity:
                        return spellings, ids, starts[:0]
                    slots[slot, 0], slots[slot, 1] = distinct, spelled
                    for place in range(start, at):
                        spellings[spelled + place - start] = data[place]
                    spelled += at - start + 1
                    spellings[spelled - 1] = _SPACE
                    distinct += 1
                if slots[slot, 2] != text + 1:
                    slots[slot, 2], ids[held] = text + 1, slots[slot, 0]
                    held += 1
        starts[text + 1] = held
    return spellings[:spelled], ids[:held].copy(), starts
