"""Four classifiers for a few dozen examples, where a call to scikit-learn is nearly all overhead.

Each fits `seen` (n, d) to `outcomes` (n,) in [0, 1], which are not all equal, and rates `offered` (m, d):
the higher, the likelier to succeed. The tests hold each to the estimator that its docstring names. None uses
BLAS, whose sums depend on the number of threads.
"""

import numpy as np

from core.arrays import Floats, Integers
from solver.jit import kernel

NEIGHBOURS = 5
_MOST_NEWTON_STEPS = 50
_SVM_TOLERANCE = 1e-3


@kernel
def logistic(seen: Floats, outcomes: Floats, offered: Floats) -> Floats:
    """`LogisticRegression(solver="liblinear").decision_function`, which penalises the intercept too:

    minimise  ‖w‖² / 2 + Σ log(1 + exp(w·x_i)) − y_i w·x_i
    """
    rows = _with_ones(seen)
    columns = rows.T.copy()
    weights, margins = np.zeros(len(columns)), np.zeros(len(rows))
    loss = _logistic_loss(weights, margins, outcomes)
    for _ in range(_MOST_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-margins))
        gradient = weights + _combine(rows, chances - outcomes)
        if _dot(gradient, gradient) < 1e-8:
            break
        step = _newton_step(rows, columns, chances * (1 - chances), gradient)
        before, size = loss, 1.0
        while size > 1e-9:
            moved = weights - size * step
            margins = _combine(columns, moved)
            loss = _logistic_loss(moved, margins, outcomes)
            if loss <= before:
                break
            size /= 2
        weights = moved
    return np.array([_dot(offered[place], weights) + weights[-1] for place in range(len(offered))])


@kernel
def _logistic_loss(weights: Floats, margins: Floats, outcomes: Floats) -> float:
    loss = _dot(weights, weights) / 2
    for row, margin in enumerate(margins):
        loss += max(margin, 0.0) + np.log1p(np.exp(-abs(margin))) - outcomes[row] * margin
    return loss


@kernel
def _newton_step(rows: Floats, columns: Floats, curvatures: Floats, gradient: Floats) -> Floats:
    """Roughly solves (I + XᵀDX)·step = gradient by conjugate gradients, which stay cheap on wide data."""
    step, residual, direction = np.zeros(len(gradient)), gradient.copy(), gradient.copy()
    error = _dot(residual, residual)
    enough = 1e-3 * error
    for _ in range(2 * len(gradient)):
        image = _combine(rows, curvatures * _combine(columns, direction))
        length = error / (_dot(direction, image) + _dot(direction, direction))
        for feature in range(len(step)):
            step[feature] += length * direction[feature]
            residual[feature] -= length * (image[feature] + direction[feature])
        previous, error = error, _dot(residual, residual)
        if error < enough:
            break
        for feature in range(len(step)):
            direction[feature] = residual[feature] + error / previous * direction[feature]
    return step


@kernel
def tree(seen: Floats, outcomes: Floats, offered: Floats) -> Floats:
    """`DecisionTreeRegressor().predict`. Only the branches that an offered attack takes are grown."""
    columns = seen.T.copy()
    orders = np.empty(columns.shape, np.int64)
    for feature in range(len(columns)):
        for place, row in enumerate(np.argsort(columns[feature])):
            orders[feature, place] = row
    seen_at, offered_at = np.zeros(len(seen), np.int64), np.zeros(len(offered), np.int64)
    ratings = np.empty(len(offered))
    node, nodes = 0, 1
    while node < nodes:
        if node in offered_at:
            mean, feature, threshold = _best_split(columns, orders, outcomes, seen_at, node)
            ratings[offered_at == node] = mean
            if feature >= 0:
                _descend(seen_at, node, nodes, seen, feature, threshold)
                _descend(offered_at, node, nodes, offered, feature, threshold)
                nodes += 2
        node += 1
    return ratings


@kernel
def _descend(places: Integers, node: int, left: int, rows: Floats, feature: int, threshold: float) -> None:
    for row in range(len(rows)):
        if places[row] == node:
            places[row] = left + (rows[row, feature] > threshold)


@kernel
def _best_split(
    columns: Floats, orders: Integers, outcomes: Floats, places: Integers, node: int
) -> tuple[float, int, float]:
    """The node's mean, and the split that lowers its variance most. A leaf has the feature −1."""
    count, total, lowest, highest = 0, 0.0, np.inf, -np.inf
    for row, outcome in enumerate(outcomes):
        if places[row] == node:
            count, total = count + 1, total + outcome
            lowest, highest = min(lowest, outcome), max(highest, outcome)
    if lowest == highest:
        return lowest, -1, 0.0
    best, best_feature, best_threshold = -1.0, -1, 0.0
    for feature in range(len(columns)):
        left_count, left_total, previous = 0, 0.0, np.inf
        for row in orders[feature]:
            if places[row] != node:
                continue
            value = columns[feature, row]
            if value > previous:
                merit = left_total**2 / left_count + (total - left_total) ** 2 / (count - left_count)
                if merit > best:
                    best, best_feature, best_threshold = merit, feature, (previous + value) / 2
            left_count, left_total, previous = left_count + 1, left_total + outcomes[row], value
    return total / count, best_feature, best_threshold


@kernel
def neighbours(seen: Floats, outcomes: Floats, offered: Floats) -> Floats:
    """`KNeighborsRegressor(5, weights="distance").predict`, with all that were seen while there are fewer."""
    columns = seen.T.copy()
    ratings = np.empty(len(offered))
    for place in range(len(offered)):
        distances = _squared_distances(columns, offered[place])
        total, weights = 0.0, 0.0
        for _ in range(min(NEIGHBOURS, len(seen))):
            nearest = distances.argmin()
            weight = 1 / (np.sqrt(distances[nearest]) + 1e-12)
            total, weights = total + weight * outcomes[nearest], weights + weight
            distances[nearest] = np.inf
        ratings[place] = total / weights
    return ratings


@kernel
def svm(seen: Floats, outcomes: Floats, offered: Floats) -> Floats:
    """`SVC().decision_function` less its intercept. Outcomes above their mean count as successes."""
    columns = seen.T.copy()
    spread = seen.shape[1] * seen.var()
    gamma = 1 / spread if spread > 0 else 1.0
    similarity = np.ones((len(seen), len(seen)))
    for row in range(len(seen)):
        distances = _squared_distances(columns, seen[row])
        for other in range(row):
            similarity[row, other] = similarity[other, row] = np.exp(-gamma * distances[other])
    weights = _dual_weights(similarity, outcomes)
    ratings = np.zeros(len(offered))
    for place in range(len(offered)):
        distances = _squared_distances(columns, offered[place])
        for row, weight in enumerate(weights):
            if weight != 0:
                ratings[place] += weight * np.exp(-gamma * distances[row])
    return ratings


@kernel
def _dual_weights(similarity: Floats, outcomes: Floats) -> Floats:
    """Sequential minimal optimisation. A success's weight lies in [0, 1] and a failure's in [−1, 0]."""
    count, ceilings = len(outcomes), 1.0 * (outcomes > outcomes.mean())
    weights, slopes = np.zeros(count), 2 * ceilings - 1
    for _ in range(100 * count):
        up, down, highest, lowest = 0, 0, -np.inf, np.inf
        for row, slope in enumerate(slopes):
            if slope > highest and weights[row] < ceilings[row]:
                up, highest = row, slope
            if slope < lowest and weights[row] > ceilings[row] - 1:
                down, lowest = row, slope
        if highest - lowest < _SVM_TOLERANCE:
            break
        room = min(ceilings[up] - weights[up], weights[down] - (ceilings[down] - 1))
        step = min(room, (highest - lowest) / max(2 - 2 * similarity[up, down], 1e-12))
        weights[up] += step
        weights[down] -= step
        for row in range(count):
            slopes[row] -= step * (similarity[up, row] - similarity[down, row])
    return weights


@kernel
def _squared_distances(columns: Floats, point: Floats) -> Floats:
    distances = np.zeros(columns.shape[1])
    for feature, value in enumerate(point):
        for row in range(len(distances)):
            distances[row] += (columns[feature, row] - value) ** 2
    return distances


@kernel
def _combine(rows: Floats, weights: Floats) -> Floats:
    """`weights @ rows`, a row at a time, which the compiler can vectorise without reordering a sum."""
    total = np.zeros(rows.shape[1])
    for row, weight in enumerate(weights):
        for column in range(len(total)):
            total[column] += weight * rows[row, column]
    return total


@kernel
def _dot(short: Floats, other: Floats) -> float:
    total = 0.0
    for place in range(len(short)):
        total += short[place] * other[place]
    return total


@kernel
def _with_ones(rows: Floats) -> Floats:
    wider = np.ones((len(rows), rows.shape[1] + 1))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            wider[row, column] = rows[row, column]
    return wider
