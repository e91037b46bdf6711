"""A search for a few events at a time, among targets that stay the same.

Laying out every target would cost a lone event far more than its distances do. So the targets are laid out
once, and their sparse part is listed by column: an event reads only the columns that it has.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from core.arrays import Floats, Integers
from solver.jit import kernel
from solver.search import simd
from solver.search.points import Points
from solver.search.scan import Targets
from solver.search.simd import LANES
from solver.search.tiles import distances_from_overlap


class Postings(NamedTuple):
    starts: Integers  # of each column
    holders: Integers
    values: Floats
    dense: Floats  # this and the next two are in tiles of LANES targets
    norms: Floats
    offsets: Floats
    rate: float

    @classmethod
    def of(cls, points: Points, targets: Targets) -> Self:
        events, shape = targets.events, (len(points.norms), points.column_count)
        by_column = sparse.csr_array((points.values, points.columns, points.starts), shape)[events].tocsc()
        return cls(
            by_column.indptr.astype(np.int64),
            by_column.indices.astype(np.uint32),
            by_column.data,
            _in_tiles(points.dense[events]),
            _in_tiles(points.norms[events, None]),
            _in_tiles(targets.offsets[:, None], padding=np.inf),
            targets.rate,
        )


def _in_tiles(matrix: np.ndarray, padding: float = 0) -> np.ndarray:
    """From (targets, columns) to (tiles, columns, LANES)."""
    padded = np.pad(matrix, ((0, -len(matrix) % LANES), (0, 0)), constant_values=padding)
    return padded.reshape(len(padded) // LANES, LANES, matrix.shape[1]).transpose(0, 2, 1).copy()


@kernel
def least_costs(sources: Points, attackers: Integers, postings: Postings, limit: float) -> Floats:
    """Each attacker's cheapest disguise, or the limit. It equals what `scan` finds, to the last bit."""
    starts, holders, values, dense, norms, offsets, rate = postings
    costs, overlaps = np.empty(len(attackers)), np.empty(len(offsets) * LANES)
    for row, attacker in enumerate(attackers):
        overlaps.fill(0.0)
        for entry in range(sources.starts[attacker], sources.starts[attacker + 1]):
            column, value = sources.columns[entry], sources.values[entry]
            for posting in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
                overlaps[holders[posting]] += min(value, values[posting])
        least = simd.minimum(limit, limit)
        for tile in range(len(offsets)):
            overlap, offset = simd.load(overlaps, tile * LANES), simd.load(offsets[tile], 0)
            distance = distances_from_overlap(sources, attacker, overlap, norms[tile, 0], dense[tile])
            least = simd.minimum(offset + distance * rate, least)
        costs[row] = simd.least(least, ~np.uint64(0))
    return costs
