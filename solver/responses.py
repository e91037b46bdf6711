"""Each attacker's best response to a policy, over all pairs of events."""

import numpy as np

from core.arrays import Floats, Mask
from solver.arithmetic import negative_log
from solver.batch import MergedBatch
from solver.deadline import Deadline
from solver.game import BestResponses
from solver.lp.program import Rows
from solver.search.repeated import RepeatedSearch

STAY_PUT_MARGIN = 1e-6

_ROUNDING = 1e-12
_TOO_SMALL = 1e-200  # a chance near underflow proves nothing
_BOUNDED_BY = 1.04  # of the time for the search, if that was cut short


def best_responses(
    batch: MergedBatch,
    passes: Floats,
    deadline: Deadline,
    rows: Rows | None = None,
    repeated: RepeatedSearch | None = None,
) -> BestResponses:
    """Each attacker's best target. A move must be strictly better than staying.

    Any `rows` give the same answer, but by the triangle inequality those that bind spare most pairs a search:

    - An event whose own attacker does as well at a less inspected one is no better a target than that one.
    - If some attacker's best response is to imitate an event, then that event's own attacker stays put.
    """
    everyone, offsets = np.arange(len(batch)), negative_log(passes)
    attackers, imitated, retained = rows or Rows.none()
    own, theirs = passes[attackers], passes[imitated]
    offers = retained * theirs
    is_target = passes > 0
    is_target[attackers[(offers >= own * (1 - _ROUNDING)) & (theirs > own)]] = False
    repeated = repeated or RepeatedSearch(batch.index, batch.evasion_cost)
    index, distance, is_known = everyone.copy(), np.zeros(len(batch)), passes == passes.max()

    def search(is_wanted: Mask) -> Floats:
        events = everyone[is_wanted & ~is_known]
        found = repeated.search(events, offsets[events], everyone[is_target], offsets[is_target], deadline)
        index[events] = np.where(found.targets[:, 0] < 0, events, found.targets[:, 0])
        distance[events], is_known[events] = found.distances[:, 0], found.is_complete
        return np.exp(-batch.evasion_cost * distance) * passes[index]

    success = search(~is_target)
    is_best = is_known[attackers] & (offers >= success[attackers] * (1 - _ROUNDING)) & (offers > _TOO_SMALL)
    is_known[imitated[is_best]] = True
    success = search(is_target)
    if is_known.all():
        return BestResponses(index, distance, success)

    targets = batch.index.targets(everyone[is_target], offsets[is_target], batch.evasion_cost)
    least = batch.index.least_possible_costs(offsets, targets, deadline.scaled(_BOUNDED_BY))
    shortest = (least - offsets.min()).clip(0) / targets.rate if batch.evasion_cost else 0.0
    index, distance = np.where(is_known, index, passes.argmax()), np.where(is_known, distance, shortest)
    return BestResponses(index, distance, np.exp(-batch.evasion_cost * distance) * passes[index], False)


def for_each_event(batch: MergedBatch, responses: BestResponses, passes: Floats) -> BestResponses:
    """The responses in the caller's order, without moves that gain next to nothing."""
    kind, stays = batch.kind, responses.success <= passes + STAY_PUT_MARGIN
    index = np.where(stays[kind], np.arange(len(kind)), batch.first[responses.index][kind])
    distance = np.where(stays, 0.0, responses.distance)
    success = np.where(stays, passes, responses.success)
    return BestResponses(index, distance[kind], success[kind], responses.is_complete)
