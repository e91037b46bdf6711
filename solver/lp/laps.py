"""The kernel of smoothing: a lap of steps, for which the rows near enough to carry flow stay the same.

Memory sets its speed. So it stores single floats, and measures moves in widths from where the lap began.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Integers
from solver.jit import inlined_kernel, kernel, reordering_kernel
from solver.lp.program import Rows

Singles = NDArray[np.float32]

_STEPS = 16
_STEP_SIZE = 0.85  # from about 1, events with many slack rows oscillate
_TIGHT_FLOW = 0.1  # of the attacker's threat
_LEAST_WEIGHT = 0.01  # of an event's threat, since one that breaks even has no other
_CORRECTION = 0.05  # of the overspend, in a step


class Terms(NamedTuple):
    """The program's, in a unit that keeps them within the range of single floats."""

    passing: Singles
    threat: Singles
    cost: Singles


class Point(NamedTuple):
    offsets: Floats
    success: Floats
    speeds: Singles  # rises in log u, in widths
    least: Floats  # of the offsets
    most: Floats


class Near(NamedTuple):
    rows: Integers
    attackers: Integers
    targets: Integers
    slacks: Singles


@kernel
def near_rows(rows: Rows, lengths: Floats, offsets: Floats, reach: float) -> Near:
    """The rows with less slack than `reach`."""
    lists, count = np.empty((3, len(lengths) + 1), np.uint32), 0
    for row in range(len(lengths)):
        lists[0, np.uint64(count)] = row
        attacker, target = np.uint64(rows.attackers[row]), np.uint64(rows.targets[row])
        count += lengths[row] + offsets[target] - offsets[attacker] < reach
    near = Near(lists[0, :count], lists[1, :count], lists[2, :count], np.empty(count, np.float32))
    for place, row in enumerate(near.rows):
        near.attackers[place], near.targets[place] = rows.attackers[row], rows.targets[row]
        near.slacks[place] = lengths[row] + offsets[near.targets[place]] - offsets[near.attackers[place]]
    return near


@reordering_kernel
def run_lap(
    near: Near,
    terms: Terms,
    point: Point,
    budget: float,
    price: float,
    width: float,
    momentum: float,
    price_step: float,
) -> tuple[float, float, Singles]:
    """Move the point. Returns the price, the imbalance and the near rows' flows."""
    (_, attackers, targets, slacks), (passing, threat, cost), speeds = near, terms, point.speeds
    room, flows = np.zeros((8, len(cost)), np.float32), np.empty(len(slacks), np.float32)
    rises, lowest, highest, success = room[0], room[1], room[2], room[3]
    sent, held, pushes, responses = room[4], room[5], room[6], room[7]
    for event in range(len(cost)):
        lowest[event] = (point.offsets[event] - point.most[event]) / width
        highest[event] = (point.offsets[event] - point.least[event]) / width
        success[event] = point.success[event]
    tight = np.empty_like(flows)
    for row in range(len(flows)):
        tight[row] = _TIGHT_FLOW * threat[attackers[row]] * success[attackers[row]]

    for _ in range(_STEPS):
        for row in range(len(flows)):
            flows[row] = rises[targets[row]] - rises[attackers[row]]
        for row in range(len(flows)):
            flows[row] = tight[row] * min(max(1 + (flows[row] - slacks[row] / width) / 16, 0.0), 8.0) ** 16
        for row in range(len(flows)):
            sent[attackers[row]] += flows[row]
            held[targets[row]] += flows[row]

        # A change of price acts on spending through the moves, and at once through events worth about 0.
        overspend, imbalance, movable, saving, by_moves, by_ties = -budget, 0.0, 1e-100, 0.0, 0.0, 1e-50
        for event in range(len(cost)):
            worth, u = passing[event] + price * cost[event], success[event] * _grown(width * rises[event])
            gain, out, back = (max(worth, 0.0) - threat[event]) * u, sent[event], held[event]
            slope = 1 / (4 * width * (abs(passing[event]) + 1e-30))
            weight = abs(gain) + out + back + _LEAST_WEIGHT * threat[event] * u + 1e-30
            surplus, ease = gain + out - back, _STEP_SIZE / weight
            passed = min(max(0.5 + worth * slope, 0.0), 1.0)
            saved, is_tied = cost[event] * u * passed, (passed > 0) & (passed < 1)
            move = momentum**2 * speeds[event] + (1 + momentum) * ease * surplus
            can_rise, can_fall = rises[event] < highest[event], rises[event] > lowest[event]
            is_free = np.float64(((move > 0) & can_rise) | ((move <= 0) & can_fall))
            pushes[event], responses[event] = ease * surplus, ease * saved
            overspend += cost[event] - saved
            imbalance += is_free * min(abs(surplus), abs(gain) + threat[event] * u)
            movable += is_free * saved
            saving += is_free * saved * _within(move, 1.0)
            by_moves += is_free * saved * ease * saved * (1 + momentum)
            by_ties += is_tied * u * cost[event] * cost[event] * slope * _CORRECTION / width
        sent[:] = held[:] = 0

        # What ties cannot correct is left to a shift of every u, which disturbs few flows.
        wanted, tied = _CORRECTION * overspend / width, by_ties / (by_ties + by_moves)
        change = max(_within((tied * wanted - saving) / (by_ties + by_moves), price_step), -price)
        price += change
        shift = _within((1 - tied) * wanted / movable, 0.2) if price or wanted > 0 else 0.0
        for event in range(len(cost)):
            push = pushes[event] + change * responses[event]
            speed = _within(momentum * speeds[event] + push, 1.0)
            aim = rises[event] + _within(momentum * speed + push, 1.0) + shift
            moved = min(max(aim, lowest[event]), highest[event])
            rises[event], speeds[event] = moved, speed * (moved == aim)

    for event in range(len(cost)):
        offset = point.offsets[event] - width * rises[event]
        point.offsets[event] = min(max(offset, point.least[event]), point.most[event])
        point.offsets[event] = point.least[event] if rises[event] >= highest[event] else point.offsets[event]
        point.success[event] *= _grown(width * rises[event])
    return price, imbalance + 2 * price * abs(overspend), flows


@inlined_kernel
def _grown(rise: float) -> float:
    """About exp(rise)."""
    return 1 + rise * (1 + rise * (1 / 2 + rise / 6))


@inlined_kernel
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
