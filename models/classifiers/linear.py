"""Logistic regression, plain and against an attacker."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from core.arrays import Floats, Integers
from models.features.inputs import Examples, Inputs, scaled_rank
from models.options import TrainingOptions
from solver.jit import kernel

_WIDEST_FOR_NEWTON = 200


class Linear(NamedTuple):
    weights: Floats  # of the numbers, and then of the flags
    bias: float

    def log_odds(self, inputs: Inputs) -> Floats:
        return _weighted_sums(*inputs, self.weights, self.bias)


def fit_logistic(examples: Examples, options: TrainingOptions) -> Linear:
    from sklearn.linear_model import LogisticRegression

    matrix, columns = examples.matrix(np.float64)
    narrow = not sparse.issparse(matrix) and len(columns) <= _WIDEST_FOR_NEWTON
    fitted = LogisticRegression(solver="newton-cholesky" if narrow else "lbfgs", tol=1e-6, max_iter=2000)
    fitted.fit(matrix, examples.malicious, examples.counts)
    return _with_all_weights(examples, columns, fitted.coef_[0], fitted.intercept_[0])


def fit_bruckner_scheffer(examples: Examples, options: TrainingOptions) -> Linear:
    """Adversarial logistic regression (Brückner and Scheffer, 2011). The attacker moves x to x − κw, so

        minimise  Σ log(1 + exp(−y_i (w·x_i + b − κ_i ‖w‖²))) + ‖w‖² / 2

    with y = ±1, and κ_i = `attacker_step` on malicious events and 0 on benign ones, which keeps it convex.
    """
    from scipy import optimize

    matrix, columns = examples.matrix(np.float64)
    signs = np.where(examples.malicious, 1.0, -1.0)
    steps = options.attacker_step * examples.malicious
    result = optimize.minimize(
        _adversarial_loss,
        np.zeros(len(columns) + 1),
        args=(matrix, signs, steps, examples.counts),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": 2000, "gtol": 1e-6, "ftol": 1e-14, "maxcor": 30},
    )
    return _with_all_weights(examples, columns, result.x[:-1], result.x[-1])


def _adversarial_loss(
    point: Floats, matrix: Any, signs: Floats, steps: Floats, counts: Floats
) -> tuple[float, Floats]:
    weights, bias = point[:-1], point[-1]
    squared_norm = weights @ weights
    margins = signs * (matrix @ weights + bias - steps * squared_norm)
    slopes = -signs * counts * special.expit(-margins)
    loss = squared_norm / 2 - counts @ special.log_expit(margins)
    gradient = np.append(slopes @ matrix + (1 - 2 * (slopes @ steps)) * weights, slopes.sum())
    return loss / counts.sum(), gradient / counts.sum()


def _with_all_weights(examples: Examples, columns: Integers, fitted: Floats, bias: float) -> Linear:
    weights = np.zeros(examples.inputs.ranks.shape[1] + examples.schema.flag_count)
    weights[columns] = fitted
    return Linear(weights, float(bias))


@kernel
def _weighted_sums(ranks: Floats, starts: Integers, flags: Integers, weights: Floats, bias: float) -> Floats:
    """Dot products, summed in a fixed order (unlike BLAS) so that an event scores the same in any batch."""
    count, width = ranks.shape
    sums = np.empty(count)
    for event in range(count):
        total = bias
        for feature in range(width):
            total += weights[feature] * scaled_rank(ranks[event, feature])
        for entry in range(starts[event], starts[event + 1]):
            total += weights[width + flags[entry]]
        sums[event] = total
    return sums
