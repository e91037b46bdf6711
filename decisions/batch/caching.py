"""What a decision keeps in the cache, under two keys.

A plan is found from the bytes of the request, before any event is parsed. A solution is found from the
game, so it also serves the same events in another format, or with other options for the reply.
"""

import struct
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

import numpy as np
import orjson
from blake3 import blake3
from scipy import sparse

from decisions.batch.plan import Plan
from solver.features import Features
from solver.game import BestResponses, Game, Solution
from solver.solve import SOLVER_VERSION
from storage.cache import Cache

ENTRY_FORMAT = 1
# Past this, writing an entry would hold up the reply, and push many others out of the cache.
MAX_ENTRY_BYTES = 32 * 2**20

_HEADER_LENGTH = struct.Struct("<Q")

Stored = TypeVar("Stored")


def game_digest(game: Game, *context: Any) -> str:
    digest = blake3(repr(context).encode())
    _absorb(digest, game)
    return digest.hexdigest()


def find_plan(store: Cache, digest: str) -> Plan | None:
    return _find(store, f"plan:{digest}", lambda entry: Plan(**_unpack(entry)))


def keep_plan(store: Cache, digest: str, plan: Plan) -> None:
    _keep(store, f"plan:{digest}", _pack(vars(plan)))


def find_solution(store: Cache, digest: str) -> Solution | None:
    return _find(store, f"solution:{digest}", unpack_solution)


def keep_solution(store: Cache, digest: str, entry: bytes) -> None:
    _keep(store, f"solution:{digest}", entry)


def pack_solution(solution: Solution) -> bytes:
    return _pack(vars(solution) | {"responses": vars(solution.responses)})


def unpack_solution(entry: bytes) -> Solution:
    parts = _unpack(entry)
    return Solution(**parts | {"responses": BestResponses(**parts["responses"])})


def _find(store: Cache, key: str, unpack: Callable[[bytes], Stored]) -> Stored | None:
    entry = store.get(_namespace() + key)
    try:
        return None if entry is None else unpack(entry)
    except (ValueError, TypeError, KeyError, struct.error):
        return None


def _keep(store: Cache, key: str, entry: bytes) -> None:
    if len(entry) <= MAX_ENTRY_BYTES:
        store.set(_namespace() + key, entry)


def _absorb(digest: blake3, part: Any) -> None:
    if isinstance(part, Game | Features):
        for field in fields(part):
            _absorb(digest, getattr(part, field.name))
    elif isinstance(part, sparse.csr_array):
        for array in (part.indptr, part.indices):
            _absorb(digest, array)
    elif isinstance(part, np.ndarray):
        digest.update(f"{part.dtype.char}{part.shape};".encode())
        digest.update(_bytes_of(part))
    else:
        digest.update(f"{part!r};".encode())


@cache
def _namespace() -> str:
    return f"{version('spotcheck-server')}:{SOLVER_VERSION}:{ENTRY_FORMAT}:"


def _pack(tree: dict[str, Any]) -> bytes:
    """An entry is a JSON header and then raw arrays, which the header lists by their paths in the tree."""
    arrays: list[tuple[list[str], np.ndarray]] = []
    rest = _lift_arrays(tree, [], arrays)
    layout = [(path, array.dtype.str, len(array)) for path, array in arrays]
    header = orjson.dumps([rest, layout], option=orjson.OPT_SERIALIZE_NUMPY)
    return b"".join([_HEADER_LENGTH.pack(len(header)), header, *(_bytes_of(array) for _, array in arrays)])


def _unpack(entry: bytes) -> Any:
    offset = _HEADER_LENGTH.size + _HEADER_LENGTH.unpack_from(entry)[0]
    tree, layout = orjson.loads(memoryview(entry)[_HEADER_LENGTH.size : offset])
    for (*branches, leaf), dtype, length in layout:
        parent = tree
        for branch in branches:
            parent = parent[branch]
        # A copy is aligned and writable, and so of the type that the kernels were compiled for.
        parent[leaf] = np.frombuffer(entry, dtype, length, offset).copy()
        offset += parent[leaf].nbytes
    return tree


def _lift_arrays(node: Any, path: list[str], arrays: list[tuple[list[str], np.ndarray]]) -> Any:
    if isinstance(node, np.ndarray):
        arrays.append((path, node))
        return None
    if isinstance(node, dict):
        return {name: _lift_arrays(child, [*path, name], arrays) for name, child in node.items()}
    return node


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.ravel().view(np.uint8).data
