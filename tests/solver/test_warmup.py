import subprocess
import sys

from tests.support.processes import ROOT

# In a fresh process, since other tests compile kernels too.
SCRIPT = """
from dataclasses import replace
import numpy as np
from solver.draw import draw
from solver.lp import row_generation
from solver.solve import solve
from solver.standing import StandingPolicy
from solver.warmup import warm_up
from tests.solver.games import random_game, traffic, with_rules
from tests.support.kernels import compiled

warm_up()
ready = compiled("solver")
frozen = traffic(0, 3000)
quantities = np.asfortranarray(frozen.features.quantities)
quantities.flags.writeable = False
frozen = replace(frozen, features=replace(frozen.features, quantities=quantities))
row_generation._ALLOWANCE = -1
for game in [frozen, *(with_rules(random_game(seed), seed) for seed in range(40))]:
    solution = solve(game)
    draw(solution.inspection, game.inspection_cost, np.random.default_rng(0))
    StandingPolicy.fit(game, solution).inspection(game.features, game.scores)
assert len(ready) > 8
names = [name for name, _ in ready]
entries = "scan run_simplex _sorted_and_distinct _pack _take_rows _spare_usual_values _number_kinds"
for entry in (*entries.split(), "_pivotal_sample", "least_costs", "run_lap", "near_rows", "_span"):
    assert names.count(entry) == 1, entry
assert compiled("solver") == ready, compiled("solver") - ready
"""


def test_no_game_needs_a_kernel_that_the_warm_up_has_not_compiled():
    result = subprocess.run([sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
