import subprocess
import sys

from tests.support.processes import ROOT

# In a fresh process, since other tests compile kernels too.
SCRIPT = """
import sys
from dataclasses import replace
import numpy as np
from numba.core.dispatcher import Dispatcher
from solver.draw import draw
from solver.solve import solve
from solver.standing import StandingPolicy
from solver.warmup import warm_up
from tests.solver.games import random_game, traffic, with_rules

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("solver.")]
    kernels = [item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)]
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

warm_up()
ready = compiled()
frozen = traffic(0, 3000)
quantities = np.asfortranarray(frozen.features.quantities)
quantities.flags.writeable = False
frozen = replace(frozen, features=replace(frozen.features, quantities=quantities))
for game in [frozen, *(with_rules(random_game(seed), seed) for seed in range(40))]:
    solution = solve(game)
    draw(solution.inspection, game.inspection_cost, np.random.default_rng(0))
    StandingPolicy.fit(game, solution).inspection(game.features, game.scores)
assert len(ready) > 8
assert compiled() == ready, compiled() - ready
"""


def test_no_game_needs_a_kernel_that_the_warm_up_has_not_compiled():
    result = subprocess.run([sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
