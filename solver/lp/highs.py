"""Solve with HiGHS whatever part of the LP the presolve leaves open."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from core.arrays import Floats
from solver.arithmetic import dot
from solver.deadline import Deadline
from solver.lp.program import Bounds, Program, Relaxation, Rows

_TOLERANCES = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
_LARGEST_COST = 1e9  # in budgets. HiGHS cannot weigh more, and a budget buys next to none of it


class LpSize(NamedTuple):
    variables: int = 0
    rows: int = 0


def finish(
    program: Program, rows: Rows, bounds: Bounds, deadline: Deadline
) -> tuple[Relaxation | None, LpSize]:
    """The optimum within the bounds and under these rows, or None if time runs out. Variables are (q, u)."""
    count = len(program)
    affordable = program.cost <= _LARGEST_COST * program.budget
    most_inspection = np.where(affordable, bounds.most_inspection, bounds.least_inspection)
    lower = np.concatenate((bounds.least_inspection, bounds.least_success))
    upper = np.concatenate((most_inspection, bounds.most_success))
    loss = np.concatenate((program.passing, program.threat))
    unit = np.abs(loss).max() or 1.0
    matrix, room = _constraints(program, rows, affordable)

    is_open = lower < upper
    room = room - matrix @ np.where(is_open, 0.0, lower)
    matrix, least, most = matrix[:, is_open], lower[is_open], upper[is_open]
    can_bind = (matrix.maximum(0) @ most + matrix.minimum(0) @ least > room) & (np.diff(matrix.indptr) > 0)
    matrix, room = matrix[can_bind], room[can_bind]
    highs_size = LpSize(len(least), len(room))

    values, multipliers = lower.copy(), np.zeros(len(room))
    if is_open.any():
        from scipy.optimize import linprog  # Slow to import, and the presolve settles most games.

        options = {**_TOLERANCES, "time_limit": deadline.seconds_left()}
        limits = np.column_stack((least, most))
        result = linprog(loss[is_open] / unit, matrix, room, bounds=limits, method="highs", options=options)
        if not result.success:
            return None, highs_size
        values[is_open] = result.x.clip(least, most)
        multipliers = -unit * result.ineqlin.marginals.clip(max=0)

    # Weak duality holds for any multipliers, so the bound does not rest on HiGHS's tolerances.
    reduced = loss[is_open] + matrix.T @ multipliers
    least_loss = dot(reduced, np.where(reduced > 0, least, most)) - dot(multipliers, room)
    bound = program.passing.sum() - dot(loss[~is_open], lower[~is_open]) - least_loss
    price = multipliers[-1] / program.budget if can_bind[-1] else 0.0
    price = program.break_even[~affordable].max(initial=price)
    return Relaxation(values[:count], values[count:], float(price), float(bound)), highs_size


def _constraints(program: Program, rows: Rows, affordable: np.ndarray) -> tuple[sparse.csr_array, Floats]:
    """Q·u_j − u_i ≤ 0 for each row, then −q − u ≤ −1, and last the budget, as cost/budget·q ≤ 1."""
    identity = sparse.eye_array(len(program), format="csr")
    disguises = sparse.diags_array(rows.retained) @ identity[rows.targets] - identity[rows.attackers]
    shares = sparse.csr_array([program.cost * affordable / (program.budget or 1.0)])
    matrix = sparse.block_array([[None, disguises], [-identity, -identity], [shares, None]], format="csr")
    return matrix, np.concatenate((np.zeros(rows.size()), -np.ones(len(program)), [1.0]))
