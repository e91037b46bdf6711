import sys
from dataclasses import replace

import numpy as np
from numba.core.dispatcher import Dispatcher

from solver.draw import draw
from solver.solve import solve
from solver.standing import StandingPolicy
from solver.warmup import warm_up
from tests.solver.games import random_game, traffic, with_rules


def test_no_game_needs_a_kernel_that_the_warm_up_has_not_compiled():
    warm_up()
    frozen = traffic(0, 3000)
    frozen = replace(
        frozen, features=replace(frozen.features, quantities=np.asfortranarray(frozen.features.quantities))
    )
    frozen.features.quantities.flags.writeable = False
    for game in [frozen, *(with_rules(random_game(seed), seed) for seed in range(40))]:
        solution = solve(game)
        draw(solution.inspection, game.inspection_cost, np.random.default_rng(0))
        StandingPolicy.fit(game, solution).inspection(game.features, game.scores)

    modules = [module for name, module in sys.modules.items() if name.startswith("solver.")]
    kernels = {
        value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)
    }
    entries = {
        "scan",
        "_sorted_and_distinct",
        "run_simplex",
        "_pack",
        "_too_wide",
        "_assign_bits",
        "_number_kinds",
        "_pivotal_sample",
    }
    entries |= {"least_costs", "_take_rows"}
    compiled = {kernel.__name__: len(kernel.signatures) for kernel in kernels if kernel.__name__ in entries}
    assert compiled == dict.fromkeys(entries, 1)
