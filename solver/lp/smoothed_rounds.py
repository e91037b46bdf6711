"""Row generation on the smoothed LP. A round halves the width, relaxes, and searches for rows."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats
from solver.arithmetic import dot
from solver.lp import estimates
from solver.lp.program import Relaxation
from solver.lp.row_pool import RowPool
from solver.lp.smoothing import Smoothing

_NARROWING = 512
_MOST_EVENTS = 30_000  # for that narrowing: among more, rows that do not bind lie closer to those that do
_MOST_ROUNDS = 20
_ROWS_DRAWN = 2
_HELD_BACK = 0.005  # of the events: while more have far to go, a narrower width would only slow them
_DOUBTFUL_SHARE = 0.03  # of the events, on either side of the price, which get rows in both roles

# Laps, and the imbalance that ends them early.
_ROUGH, _STEADY, _LAST = (range(4, 17), 6.0), (range(4, 21), 1.5), (range(8, 49), 2.0)

# In widths. A shortfall is what attackers gain by rows that were missing.
_NOISE = 3
_MARGIN = 1.5  # a smaller violation is likely to pass as the width shrinks
_STRAYED = 6
_LOST_SHORTFALL, _STEADY_SHORTFALL, _CROWD_SHORTFALL, _SMALL_SHORTFALL = 3, 0.6, 0.4, 0.1

# New rows for each event in the last search.
_LOW_NOVELTY, _HIGH_NOVELTY = 0.05, 0.3


def smoothed_rounds(point: Smoothing, pool: RowPool) -> Iterator[Relaxation | float]:
    """Bring the point near the optimum. Each round yields a proven bound, and may yield a policy."""
    program, too_narrow_to_search, shortfall = point.program, point.width / _NARROWING, 1.0
    narrowest = too_narrow_to_search / max(len(program) / _MOST_EVENTS, 1)
    novelty = 1.0
    pool.add_neighbours()
    for number in range(_MOST_ROUNDS):
        is_held_back = shortfall < _STEADY_SHORTFALL and point.held_back > _HELD_BACK
        point.width /= 2 if shortfall < _LOST_SHORTFALL and not is_held_back else 1
        is_steady, is_last = number > 2 and shortfall < _STEADY_SHORTFALL, point.width <= narrowest
        effort = _LAST if is_last else _STEADY if shortfall < _STEADY_SHORTFALL else _ROUGH
        point.relax(pool.rows, is_steady, *effort, pool.deadline)
        if is_last or pool.deadline.has_passed():
            return
        yield point.bound()
        if point.width <= too_narrow_to_search or shortfall < _SMALL_SHORTFALL or novelty < _LOW_NOVELTY:
            shortfall, novelty = min(2 * shortfall, _CROWD_SHORTFALL), 2 * novelty
            continue
        claimed, slack = np.exp(-point.offsets), (-_MARGIN if number else _NOISE) * point.width
        known = pool.rows.size()
        success = _add_rows(point, pool, slack, shortfall > _CROWD_SHORTFALL and novelty > _HIGH_NOVELTY)
        novelty = (pool.rows.size() - known) / len(program)
        shortfall = dot(program.threat, (success - claimed).clip(0)) / (point.width * program.scale or 1.0)
        if not pool.deadline.has_passed():
            yield estimates.within_budget(program, point.price, success)


def _add_rows(point: Smoothing, pool: RowPool, slack: float, for_all_covers: bool) -> Floats:
    """Add rows that are violated, or within this slack of it. Returns the u that they give.

    An event that strayed for want of rows would draw everyone's. So it is no target, and is put back.
    """
    offsets, is_cover = point.offsets, point.program.break_even <= point.price
    rise, far = point.before - offsets, _STRAYED * point.width
    rose, fell = rise > max(far, np.quantile(rise, 0.8)), rise < min(-far, np.quantile(rise, 0.2))
    border, doubtful = np.count_nonzero(~is_cover), int(_DOUBTFUL_SHARE * len(offsets))
    attackers = np.sort(pool.strongest_last[: border + doubtful])
    covers = np.sort(pool.strongest_last[max(border - doubtful, 0) :])
    covers = covers[rose[covers] | for_all_covers]

    search, reached = (offsets, _ROWS_DRAWN, _NOISE * point.width), offsets.copy()
    found = pool.add_spread(attackers, slack + offsets[attackers], np.flatnonzero(is_cover & ~rose), *search)
    reached[attackers] = np.minimum(found.costs[:, 0], offsets[attackers])
    tempted = np.flatnonzero(~is_cover & ~fell)
    found = pool.add_spread(covers, slack - offsets[covers], tempted, *search, converse=True)
    reached[covers] = np.maximum(reached[covers], np.where(rose[covers], -found.costs[:, 0], 0.0))
    point.offsets = np.where(rose | fell, reached, offsets)
    return np.exp(-reached)
