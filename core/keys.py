"""API keys and the roles that they carry."""

import hashlib
import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

SHORTEST_KEY = 8


class Role(IntEnum):
    """Each role may do all that the ones before it may."""

    PUBLIC = 0
    MONITOR = 1
    DECIDE = 2
    ADMIN = 3


@dataclass(frozen=True)
class Key:
    """Holds the key's SHA-256 and not the key, so that no traceback or dump can show it."""

    role: Role
    digest: bytes
    is_short: bool


def parse_keys(text: str) -> tuple[Key, ...]:
    """Reads role:key entries, parted by commas or lines. Errors give a position and never quote a key."""
    entries = [entry.strip() for entry in re.split(r"[,\n]", re.sub(r"(?m)(^|\s)#.*", "", text))]
    keys = tuple(_parse_key(entry, position) for position, entry in enumerate(filter(None, entries), 1))
    if not keys:
        raise ValueError("it holds no key; write decide:KEY,admin:KEY")
    return keys


def _parse_key(entry: str, position: int) -> Key:
    found = re.fullmatch(r"(monitor|decide|admin)\s*:\s*([!-~]+)", entry, re.IGNORECASE | re.ASCII)
    if not found:
        raise ValueError(f"entry {position} is not decide:KEY, admin:KEY or monitor:KEY")
    return Key(Role[found[1].upper()], _digest(found[2]), len(found[2]) < SHORTEST_KEY)


def find_key(keys: Iterable[Key], presented: str) -> Key | None:
    """Compares equal-length digests with every key, so that the time taken says nothing about any."""
    digest = _digest(presented)
    matches = [key for key in keys if hmac.compare_digest(key.digest, digest)]
    return matches[0] if matches else None


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def fingerprint(key: Key, secret: bytes) -> str:
    """Names a key in logs and jobs. It is keyed, so that a leaked log cannot be used to test guesses."""
    return hmac.digest(secret, b"api key " + key.digest, "sha256")[:8].hex()
