"""The game written plainly, with an n×n matrix and all n² rows: what the solver must agree with."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def distances(features, others=None):
    others = others or features
    total = np.zeros((len(features), len(others)))

    def charge(differences, cost):
        total[differences > 0] += cost * differences[differences > 0]

    for mine, theirs, cost in zip(
        features.quantities.T, others.quantities.T, features.quantity_costs, strict=True
    ):
        one_missing = np.isnan(mine)[:, None] != np.isnan(theirs)
        charge(np.where(one_missing, 1.0, np.nan_to_num(np.abs(mine[:, None] - theirs))), cost)
    for mine, theirs, cost in zip(
        features.categories.T, others.categories.T, features.category_costs, strict=True
    ):
        charge(1.0 * (mine[:, None] != theirs), cost)
    if features.tokens is not None:
        columns = zip(
            features.tokens.toarray().T, others.tokens.toarray().T, features.token_costs, strict=True
        )
        for mine, theirs, cost in columns:
            charge(1.0 * (mine[:, None] != theirs), cost)
    return total


def retained(features, evasion_cost, others=None):
    apart = distances(features, others)
    return np.isfinite(apart) * np.exp(-evasion_cost * np.where(np.isfinite(apart), apart, 0.0))


def weights(game):
    attack = game.scores * game.attack_value
    return game.benign_value * (1 - game.scores) - (
        1 - game.adaptive_share
    ) * attack, game.adaptive_share * attack


def costs(game):
    return np.broadcast_to(game.inspection_cost, len(game.scores)).astype(float)


def scale(game):
    passing, threat = weights(game)
    return np.abs(passing).sum() + threat.sum()


def utility(game, inspection):
    passing, threat = weights(game)
    success = (retained(game.features, game.evasion_cost) * (1 - inspection)).max(axis=1)
    return passing @ (1 - inspection) - threat @ success


def inspection_limits(game):
    nobody = np.zeros(len(game.scores), bool)
    always = nobody if game.always_inspect is None else game.always_inspect
    never = ~always & (nobody if game.never_inspect is None else game.never_inspect)
    cost = costs(game)
    spread = max(min(game.explore_fraction * game.budget_total, game.budget_total - cost[always].sum()), 0)
    free_cost = cost[~always & ~never].sum()
    least = min(spread / free_cost, 1) if free_cost else 0
    return np.where(always, 1.0, np.where(never, 0.0, least)), np.where(never, 0.0, 1.0)


def textbook(game):
    """Equations 4a-4e of the paper. The variables are each event's share of the budget's reach, then u."""
    count, cost = len(game.scores), costs(game)
    passing, threat = weights(game)
    least, most = inspection_limits(game)
    # The most that the budget buys of each inspection is its unit, so costs from 1e-8 to 1e8 stay solvable.
    unit = np.minimum(1, np.divide(game.budget_total, cost, out=np.ones(count), where=cost > 0))
    kept = retained(game.features, game.evasion_cost).ravel()
    attackers, targets = np.divmod(np.arange(count * count), count)
    identity = sparse.eye_array(count, format="csr")
    spending = sparse.csr_array([cost * unit / (game.budget_total or 1)])
    disguises = [-sparse.diags_array(kept * unit[targets]) @ identity[targets], -identity[attackers]]
    loss = np.r_[passing * unit, threat]
    lower = np.divide(least, unit, out=np.zeros(count), where=unit > 0).clip(max=1)
    result = linprog(
        loss / (np.abs(loss).max() or 1),
        sparse.block_array([disguises, [spending, None]]),
        np.r_[-kept, 1],
        bounds=np.c_[np.r_[lower, np.zeros(count)], np.r_[most, np.ones(count)]],
    )
    assert result.success, result.message
    return (result.x[:count] * unit).clip(0, 1)
