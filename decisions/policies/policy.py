"""A standing policy, with the frozen space that measures new events against its reference events."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from models.features.distances import Space
from models.features.ranks import Ranks, RankTable
from models.features.schema import Schema
from solver.features import Features
from solver.fresh import FreshRule
from solver.game import Game, Solution
from solver.standing import StandingPolicy


@dataclass(frozen=True, eq=False)
class Policy:
    """A fitted policy. `settings` say how to read events for it, and `card` describes it, in plain JSON."""

    space: Space
    standing: StandingPolicy
    settings: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(cls, space: Space, game: Game, solution: Solution, fresh_rule: FreshRule | None = None) -> Self:
        """Makes a policy from a solved game, whose `features` must come from `space`."""
        standing = StandingPolicy.fit(game, solution)
        space, reference = _drop_unused_values(space, standing.reference)
        return cls(space, replace(standing, reference=reference, fresh_rule=fresh_rule))


def _drop_unused_values(space: Space, kept: Features) -> tuple[Space, Features]:
    """Drops the addresses, names and codes that no kept event has. As unseen values they are just as far."""
    codes, used = kept.categories.copy(), []
    for column in codes.T:
        is_present = column >= 0
        values, column[is_present] = np.unique(column[is_present], return_inverse=True)
        used.append(values)
    levels = [
        Ranks(ranks.values[rows], ranks.below[rows], ranks.up_to[rows])
        for ranks, rows in zip(space.levels.split(), used, strict=False)
    ]
    labels = {
        name: [known[code] for code in rows.tolist()]
        for (name, known), rows in zip(space.labels.items(), used[len(levels) :], strict=True)
    }
    schema = Schema(tuple(replace(feature, categories=()) for feature in space.schema.features))
    narrowed = replace(space, schema=schema, levels=RankTable.join(levels), labels=labels)
    return narrowed, replace(kept, categories=codes)
