"""Draw the events to inspect from their inspection probabilities."""

import numpy as np

from core.arrays import Floats, Integers, Mask
from solver.jit import kernel


def draw(inspection: Floats, inspection_cost: Floats | float, rng: np.random.Generator) -> Mask:
    """Choose the events to inspect, by pivotal sampling in random order.

    Each event is inspected with exactly its probability, and the cost of the draw is within one
    inspection of the expected cost. Independent coin flips would miss it by about its square root.
    """
    chances = np.array(inspection, dtype=np.float64)
    costs = np.empty_like(chances)
    costs[:] = inspection_cost
    undecided = rng.permutation(np.flatnonzero((chances > 0) & (chances < 1)))
    _pivotal_sample(chances, costs, undecided, rng.random(len(undecided) + 1))
    return chances >= 1


@kernel
def _pivotal_sample(chances: Floats, costs: Floats, undecided: Integers, uniforms: Floats) -> None:
    """Let two events at a time trade probability at a constant expected cost, until one holds 0 or 1."""
    holder = -1
    for turn, event in enumerate(undecided):
        if costs[event] == 0:
            chances[event] = uniforms[turn] < chances[event]
            continue
        if holder < 0:
            holder = event
            continue
        holder_room, holder_stake = (1 - chances[holder]) * costs[holder], chances[holder] * costs[holder]
        event_room, event_stake = (1 - chances[event]) * costs[event], chances[event] * costs[event]
        gain, loss = min(holder_room, event_stake), min(event_room, holder_stake)
        winner, loser = (holder, event) if uniforms[turn] * (gain + loss) < loss else (event, holder)
        room, stake = (1 - chances[winner]) * costs[winner], chances[loser] * costs[loser]
        if stake < room:
            chances[winner] += stake / costs[winner]
            chances[loser] = 0.0
            holder = winner
        else:
            chances[loser] -= room / costs[loser]
            chances[winner] = 1.0
            holder = loser
    if holder >= 0:
        chances[holder] = uniforms[-1] < chances[holder]
