"""Find equal events, and number them in an order that does not depend on the order of the batch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Integers
from solver.arithmetic import places_in
from solver.features import Features, PlainFeatures
from solver.jit import inner_kernel, kernel


class Repeats(NamedTuple):
    """Kinds of event, sorted by a hash of their content. So one in every few is a fair sample."""

    first: Integers  # the first event of each kind
    kind: Integers  # of each event
    hashes: NDArray[np.uint64]  # of each kind


def find_repeats(features: Features, terms: Floats | None = None) -> Repeats:
    """Group the events that agree on every feature and on their row of `terms`."""
    terms = np.empty((len(features), 0)) if terms is None else terms
    plain, slots = features.plain(), np.full(2 << len(features).bit_length(), -1, np.int32)
    width = plain.quantities.shape[1] + terms.shape[1] + plain.categories.shape[1]
    longest = width + int(np.diff(plain.token_starts).max(initial=0))
    first, kind, hashes = _number_kinds(plain, terms, longest, slots)
    order = np.argsort(hashes)
    return Repeats(first[order], places_in(order)[kind], hashes[order])


def fixed_groups(features: Features) -> Floats | None:
    """A whole number for each event, shared by those that agree on every fixed feature, in any batch."""
    fixed = features.fixed()
    if fixed is None:
        return None
    repeats = find_repeats(fixed)
    return (repeats.hashes >> np.uint64(11)).astype(np.float64)[repeats.kind]


@kernel
def _number_kinds(
    features: PlainFeatures, terms: Floats, longest: int, slots: Integers
) -> tuple[Integers, Integers, NDArray[np.uint64]]:
    """Number the kinds with an open-addressing hash table. Events of equal hash are also compared."""
    count, mask = len(terms), len(slots) - 1
    first, kind, hashes = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.uint64)
    mine, theirs = np.empty(longest), np.empty(longest)
    words, kinds = mine.view(np.uint64), 0
    for event in range(count):
        length = _serialise(features, terms, event, mine)
        digest = _hash(words[:length])
        slot = np.int64(digest) & mask
        while slots[slot] >= 0:
            known = np.int64(slots[slot])
            if hashes[known] == digest and _serialise(features, terms, first[known], theirs) == length:
                differences = 0
                for position in range(length):
                    differences += mine[position] != theirs[position]
                if not differences:
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], first[kinds], hashes[kinds] = kinds, event, digest
            kinds += 1
        kind[event] = slots[slot]
    return first[:kinds], kind, hashes[:kinds]


@inner_kernel
def _serialise(features: PlainFeatures, terms: Floats, event: int, out: Floats) -> int:
    """Write an event as one run of floats, with one form for zero and one for a missing value."""
    end = 0
    for matrix in (features.quantities, terms):
        for column in range(matrix.shape[1]):
            value = matrix[event, column]
            out[end + column] = np.inf if np.isnan(value) else value + 0.0
        end += matrix.shape[1]
    for column in range(features.categories.shape[1]):
        out[end + column] = features.categories[event, column]
    end += features.categories.shape[1]
    for entry in range(features.token_starts[event], features.token_starts[event + 1]):
        out[end] = features.tokens[entry]
        end += 1
    return end


@inner_kernel
def _hash(words: NDArray[np.uint64]) -> np.uint64:
    """A sum and not a chain, so that the loop vectorises."""
    total = np.uint64(0)
    for position in range(len(words)):
        mixed = words[position] + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
        total += mixed ^ (mixed >> np.uint64(32))
    return total
