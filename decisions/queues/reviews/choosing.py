"""Which open cases are next: the inspection game over the backlog, with the count as its budget."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core import calls
from core.arrays import Floats, Integers
from decisions.draw import draw_cases
from decisions.queues.options import QueueOptions
from decisions.queues.priority.backlog import Backlog
from ingest import table_from_json
from ingest.table.overlay import with_blanks
from ingest.tools import PRESETS
from ingest.tools.spelling import plain_name
from models.features.distances import Space
from models.features.encoding import EncodedTable
from solver.features import Features
from solver.game import Game
from solver.solve import respond_to, solve

_NUDGE = 1e-3


class Choice(NamedTuple):
    place: int  # in the backlog
    chosen_by: str
    probability: float
    disguises: int = 0  # the higher-scoring cases whose attackers would do as well by imitating it


Chooser = Callable[[Backlog, Integers, int, int | None], list[Choice]]


def choose(backlog: Backlog, count: int, seed: int | None, chooser: Chooser) -> list[Choice]:
    """At most `count` cases. Those under a rule go first, oldest first, and then audits that came back."""
    audited = backlog.column("audited") > 0
    due = [Choice(place, "rule", 1.0) for place in np.flatnonzero(backlog.rules > 0)[:count].tolist()]
    due += [Choice(place, "audit", 1.0) for place in np.flatnonzero(audited & (backlog.rules <= 0)).tolist()]
    free = np.flatnonzero((backlog.rules <= 0) & ~audited)
    room = min(count - len(due), int(np.count_nonzero(backlog.rules[free] == 0)))
    return due[:count] + (chooser(backlog, free, room, seed) if room > 0 else [])


def by_game(backlog: Backlog, free: Integers, count: int, seed: int | None) -> list[Choice]:
    """Draws `count` of the cases at the places `free`, the likeliest first."""
    game = game_of(backlog, free, count)
    start = time.perf_counter()
    solution = solve(
        game,
        time_limit=backlog.options.time_limit,
        presolve=backlog.options.presolve,
        should_stop=calls.abandonment(),
    )
    calls.note_solve(solution, time.perf_counter() - start)
    chances = _filled(solution.inspection, backlog.rules[free] == 0, count)
    drawn = draw_cases(chances, 1.0, seed)[:count]
    drawn = drawn[np.lexsort((-game.scores[drawn], -chances[drawn].round(6)))]
    disguises = _disguises(replace(game, evasion_cost=solution.evasion_cost), solution.inspection, drawn)
    return [Choice(int(free[x]), "policy", float(chances[x]), int(disguises[x])) for x in drawn.tolist()]


def game_of(backlog: Backlog, free: Integers, count: int) -> Game:
    options, costs = backlog.options, backlog.column("inspection_cost")
    costs = costs / costs.mean() if costs.any() else np.ones(len(costs))
    return Game(
        _features(backlog, options).take(free),
        backlog.scores[free],
        float(count),
        attack_value=backlog.values(costs, count)[free],
        benign_value=0.0,
        inspection_cost=costs[free],
        adaptive_share=options.adaptive_share,
        evasion_cost=options.evasion_cost,
        never_inspect=backlog.rules[free] < 0,
        explore_fraction=options.explore_fraction,
    )


def _features(backlog: Backlog, options: QueueOptions) -> Features:
    """A key's values are categories. So is any field with a word in it, lest one odd event stop reviews."""
    table = table_from_json(list(backlog.features))
    table = with_blanks(table, [*options.fixed_features, *(options.feature_costs or ())])
    logs = PRESETS[options.preset].logs if options.preset else ()
    quantities = {plain_name(name) for log in logs for name in log.quantities}
    declared = set(map(table.find, options.categorical_features or ()))
    may_be_numbers = bool(options.features or options.model)
    categories = [
        name
        for name in table.names
        if name in declared
        or not (may_be_numbers or plain_name(name) in quantities)
        or not table.is_numeric(name)
    ]
    encoded = EncodedTable(table)
    space = Space.fit(
        encoded,
        distance=options.distance,
        features=table.names,
        categorical=categories,
        feature_costs=options.feature_costs,
        fixed_features=options.fixed_features,
    )
    return space.features(encoded)


def _filled(chances: Floats, eligible: np.ndarray, count: int) -> Floats:
    """Scaled to sum to `count`, which they miss where costs differ or no further review pays."""
    total = chances.sum()
    if total >= count:
        return chances * (count / total)
    room = (1 - chances) * eligible
    return np.minimum(chances + room * ((count - total) / room.sum()), 1.0)


def _disguises(game: Game, chances: Floats, drawn: Integers) -> Integers:
    """For each drawn case, how many higher-scoring ones have an attacker who does as well by imitating it.

    The optimum leaves those attackers indifferent. A slightly better chance to pass, the more so the lower a
    case scores, makes them show themselves.
    """
    counts, watched = np.zeros(len(chances), np.int64), np.flatnonzero(chances > 0)
    if not game.adaptive_share or len(watched) < 2:
        return counts
    nudged = chances.copy()
    nudged[drawn] -= _NUDGE * (1 - chances[drawn]) * (2 - game.scores[drawn] / game.scores.max())
    part = Game(game.features.take(watched), game.scores[watched], 0.0, evasion_cost=game.evasion_cost)
    (responses,) = respond_to(part, [nudged[watched].clip(0, 1)])
    targets = responses.index[part.scores > part.scores[responses.index]]
    counts[watched] = np.bincount(targets, minlength=len(watched))
    return counts
