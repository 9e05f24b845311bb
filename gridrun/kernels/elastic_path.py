"""Logistic, linear and Cox regression along a path of elastic-net penalties (Friedman et al. 2010).

The objective is glmnet's: the weighted mean loss on standardised genes, plus
penalty × (l1_ratio·|b| + (1 − l1_ratio)·b²/2). The kernels spell out their loops, because array
expressions take several times as long to compile.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import inlined, kernel, summing_kernel
from gridrun.kernels.risk_sets import RiskSets, expected_events, means_at_risk

_STRETCH_ENDS = (10, 30, 65)  # the first are short, because a selector may need no more
_COX_ENDS = range(10, 100, 10)  # fitting again would cost more than checking often does
_SPARE_GENES = 100
_NONE = np.empty(0, np.intp)
_TOLERANCE = 1e-4  # on a coefficient's gradient, as a share of the L1 penalty
_LEAST_CURVATURE = 1e-5
_MAX_SWEEPS, _MAX_HALVINGS = 1000, 30
_STEPS_ON_ONE_HESSIAN = 10
_PRIME = 7919  # scatters the strides of successive sweeps
_SAFE_MOVE = 0.5  # of a logit: the curvature changes too little for Newton's step to overshoot


class Problem(NamedTuple):
    """What is fitted. The standardised genes are `(X - centres) * scales`."""

    X: Matrix
    centres: Vector
    scales: Vector
    targets: Matrix  # logits × rows; centred, they are the residuals of the model with no genes
    row_weights: Vector  # sum to 1
    solve: Callable[..., None]  # one of the three `*_stretch` kernels
    risk_sets: RiskSets | None = None


class Step(NamedTuple):
    """The model at one penalty. The logits are `X[:, genes] @ weights + intercepts`."""

    genes: Indices  # the rest have no weight
    weights: Matrix  # genes × logits
    intercepts: Vector
    coefficients: Matrix  # the weights of the standardised genes
    pulls: Vector  # for all the genes: the gradient over the L1 penalty. Above 1, a gene enters


def fit_path(problem: Problem, l1_ratio: float, shares: Vector) -> Iterator[Step]:
    """Yield the model at each of the falling `shares` of the least penalty that keeps all out.

    A stretch of the path is fitted on a working set of genes. One matrix product then checks all
    the other genes at all its penalties. From the first at which one should have entered, the rest
    of the stretch is fitted again.
    """
    X, centres, scales, targets, row_weights, solve, risk_sets = problem
    targets, ridge = np.ascontiguousarray(targets, float), 1 / l1_ratio - 1
    outcome: Any = targets if risk_sets is None else risk_sets
    (strongest,) = _gradients(problem, (targets * row_weights)[None])
    entry, genes = strongest.max() or 1.0, _NONE
    latest = np.zeros((2, len(targets), 1 + len(scales)))  # two models; the intercepts come first
    for penalties in np.split(entry * shares, _STRETCH_ENDS if risk_sets is None else _COX_ENDS):
        while len(penalties):
            genes = _working_set(genes, latest, strongest)
            columns = np.append(0, 1 + genes)
            Z = _standardised(X, genes, centres, scales)
            models = np.empty((2 + len(penalties), len(targets), len(columns)))
            models[:2] = latest.take(columns, axis=2)
            residuals = np.empty((len(penalties), *targets.shape))
            solve(Z, outcome, row_weights, penalties, ridge, models, residuals)
            pulls = _gradients(problem, residuals / penalties[:, None, None])
            outside = pulls.copy()
            outside[:, genes] = 0
            n_sound = np.append(outside.max(axis=1) > 1, True).argmax()
            if not n_sound:  # the working set grows until the first penalty is sound
                strongest, latest[..., columns] = outside.max(axis=0), models[2]
                continue
            sound = models[2 : 2 + n_sound]
            coefficients = sound[..., 1:].swapaxes(1, 2)
            weights = coefficients * scales[genes, None]
            intercepts = sound[..., 0] - centres[genes] @ weights
            for parts in zip(weights, intercepts, coefficients, pulls, strict=False):
                yield Step(genes, *parts)
            latest[..., columns] = models[n_sound : n_sound + 2]
            strongest, genes, penalties = pulls[-1], _NONE, penalties[n_sound:]


def _gradients(problem: Problem, residuals: Matrix) -> Matrix:
    """Each gene's largest magnitude over the logits, for penalties × logits × rows."""
    residuals = residuals - residuals.sum(axis=2, keepdims=True) * problem.row_weights
    products = residuals.reshape(-1, len(problem.X)) @ problem.X
    magnitudes = np.abs(products, out=products).reshape(*residuals.shape[:2], -1)
    largest = reduce(np.maximum, magnitudes.swapaxes(0, 1))  # copies nothing for a lone logit
    largest *= problem.scales
    return largest


def _working_set(genes: Indices, models: Matrix, pulls: Vector) -> Indices:
    """The `genes`, those in the models, and those that pull hardest."""
    wanted = np.count_nonzero(models[..., 1:], axis=(0, 1)) > 0
    size = min(len(pulls), _SPARE_GENES + 3 * int(wanted.sum()))
    wanted[genes] = wanted[np.argpartition(-pulls, size - 1)[:size]] = True
    return np.flatnonzero(wanted)


@kernel
def _standardised(X: Matrix, genes: Indices, centres: Vector, scales: Vector) -> Matrix:
    """Genes × rows, after a first row of ones."""
    Z = np.empty((1 + len(genes), len(X)))
    Z[0].fill(1)
    for first in range(0, len(X), 8):  # a cache line of `Z` at a time
        for place, gene in enumerate(genes):
            centre, scale = centres[gene], scales[gene]
            for row in range(first, min(first + 8, len(X))):
                Z[1 + place, row] = (X[row, gene] - centre) * scale
    return Z


@summing_kernel
def logistic_stretch(
    Z: Matrix,
    targets: Matrix,
    row_weights: Vector,
    penalties: Vector,
    ridge: float,
    models: Matrix,
    residuals: Matrix,
) -> None:
    """Fill in the model and the weighted residuals at each L1 penalty.

    `Z` is genes × rows, and `models` starts with the two that precede the stretch.
    `targets` are 0 and 1: one logit is binomial, and more are multinomial.
    """
    n_logits, n_rows = targets.shape
    logits, odds = np.empty(targets.shape), np.empty(targets.shape)
    for step in range(len(penalties)):
        model, penalty = models[step + 2], penalties[step]
        for k in range(n_logits):
            _extrapolate(Z, models[step, k], models[step + 1, k], model[k], logits[k])
            for row in range(n_rows):
                odds[k, row] = _odds(logits[k, row])
        for _ in range(_MAX_SWEEPS):
            worst = 0.0
            for k in range(n_logits):
                fitted = _fitted(odds, k)
                gradient, moves = _newton_step(
                    Z, targets[k], row_weights, fitted, model[k], penalty, ridge
                )
                worst = max(worst, gradient)
                for row in range(n_rows):
                    logits[k, row] += moves[row]
                    odds[k, row] = _odds(logits[k, row])
            if worst < _TOLERANCE * penalty:
                break
        for k in range(n_logits):
            fitted = _fitted(odds, k)
            for row in range(n_rows):
                residuals[step, k, row] = row_weights[row] * (targets[k, row] - fitted[row])


@summing_kernel
def linear_stretch(
    Z: Matrix,
    targets: Matrix,
    row_weights: Vector,
    penalties: Vector,
    ridge: float,
    models: Matrix,
    residuals: Matrix,
) -> None:
    """As `logistic_stretch`, for half the squared error."""
    for step in range(len(penalties)):
        point, penalty, left = models[step + 2, 0], penalties[step], residuals[step, 0]
        _extrapolate(Z, models[step, 0], models[step + 1, 0], point, left)
        for row in range(len(left)):
            left[row] = row_weights[row] * (targets[0, row] - left[row])
        for _ in range(_MAX_SWEEPS):
            gradient = _descend(Z, row_weights, left, point, penalty, ridge * penalty)
            if gradient < _TOLERANCE * penalty:
                break


@summing_kernel
def cox_stretch(
    Z: Matrix,
    sets: RiskSets,
    row_weights: Vector,
    penalties: Vector,
    ridge: float,
    models: Matrix,
    residuals: Matrix,
) -> None:
    """As `logistic_stretch`, for the partial likelihood. The rows weigh alike.

    In the Hessian, the risk sets' means are further rows with a negative curvature. Neighbouring
    means are alike, so they are pooled. That overstates the curvature a little, which is safe.
    """
    n, share = len(row_weights), row_weights[0]
    Z[0] = 0  # there is no intercept
    edges = _pool_edges(sets)
    # In single precision, twice as many genes stay in the processor's cache.
    rows: Any = np.zeros((len(Z), n + len(edges) - 1), np.float32)
    curvature, left = np.full(rows.shape[1], -share), np.empty(rows.shape[1])
    values, moves, turn = np.empty(n), np.empty(n), 0
    for gene in range(len(Z)):
        for row in range(n):
            rows[gene, row] = Z[gene, row]
    by_row = rows[:, :n].T.copy()
    for step in range(len(penalties)):
        point, penalty, own = models[step + 2, 0], penalties[step], residuals[step, 0]
        _extrapolate(rows, models[step, 0], models[step + 1, 0], point, values)
        expected, loss = expected_events(sets, values)
        gradient = np.inf
        for _ in range(_MAX_SWEEPS):
            left.fill(0)
            for place, row in enumerate(sets.rows):
                own[row] = left[row] = share * (sets.event[place] - expected[row])
            if gradient < _TOLERANCE * penalty:
                break
            turn += 1
            if turn % _STEPS_ON_ONE_HESSIAN == 1:
                _pool(means_at_risk(sets, values, by_row), edges, rows, n)
                for row in range(n):
                    curvature[row] = share * max(expected[row], _LEAST_CURVATURE**2)
            old, before = point.copy(), share * loss + penalty * _cost(point, ridge)
            gradient = _descend(rows, curvature, left, point, penalty, ridge * penalty)
            for row in range(n):
                moves[row] = (own[row] - left[row]) / curvature[row]
                values[row] += moves[row]
            for _ in range(_MAX_HALVINGS):
                expected, loss = expected_events(sets, values)
                if share * loss + penalty * _cost(point, ridge) <= before + 1e-12:
                    break
                for row in range(n):
                    moves[row] /= 2
                    values[row] -= moves[row]
                for gene in range(len(point)):
                    point[gene] = (point[gene] + old[gene]) / 2


@summing_kernel
def _pool_edges(sets: RiskSets) -> Indices:
    """Each block's means go in pools of 1, 2, 3 and so on, as small risk sets differ the most."""
    edges, n_pools, size = np.zeros(len(sets.rows) + 1, np.int64), 0, 0
    for place in range(len(sets.rows)):
        size *= not sets.opens[place]
        if sets.deaths[place]:
            if size == 0 or edges[n_pools] - edges[n_pools - 1] == size:
                n_pools, size = n_pools + 1, size + 1
                edges[n_pools] = edges[n_pools - 1]
            edges[n_pools] += 1
    return edges[: n_pools + 1]


@summing_kernel
def _pool(means: Matrix, edges: Indices, by_gene: Matrix, start: int) -> None:
    """Write each pool's sum over the root of its size to the columns from `start`."""
    for pool in range(len(edges) - 1):
        members = means[edges[pool] : edges[pool + 1]]
        total, weight = np.zeros(len(by_gene)), len(members) ** -0.5
        for member in range(len(members)):
            for gene in range(len(total)):
                total[gene] += members[member, gene]
        for gene in range(len(total)):
            by_gene[gene, start + pool] = weight * total[gene]


@summing_kernel
def _extrapolate(Z: Matrix, older: Vector, last: Vector, point: Vector, logits: Vector) -> None:
    """Start `point` and its `logits` further along the path, which is nearly straight."""
    logits[:] = 0.0
    for gene in range(len(point)):
        ahead = 2 * last[gene] - older[gene]
        point[gene] = ahead if ahead * last[gene] > 0 else 0.0
        if point[gene] != 0:
            for row in range(len(logits)):
                logits[row] += ahead * Z[gene, row]


@inlined
def _odds(logit: float) -> float:
    return np.exp(min(max(logit, -300.0), 300.0))  # an outlier's could overflow


@summing_kernel
def _fitted(odds: Matrix, k: int) -> Vector:
    """Each row's probability for logit `k`. A lone logit is set against odds of 1."""
    fitted = np.empty(odds.shape[1])
    for row in range(len(fitted)):
        total = 1.0 if len(odds) == 1 else 0.0
        for other in range(len(odds)):
            total += odds[other, row]
        fitted[row] = odds[k, row] / total
    return fitted


@summing_kernel
def _newton_step(
    Z: Matrix,
    target: Vector,
    row_weights: Vector,
    fitted: Vector,
    point: Vector,
    penalty: float,
    ridge: float,
) -> tuple[float, Vector]:
    """Improve one logit's `point` in place. Returns its largest gradient, and each row's move."""
    n_rows, old = len(target), point.copy()
    curvature, residuals, moves = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    for row in range(n_rows):
        curvature[row] = row_weights[row] * max(fitted[row] * (1 - fitted[row]), _LEAST_CURVATURE)
        residuals[row] = moves[row] = row_weights[row] * (target[row] - fitted[row])
    gradient = _descend(Z, curvature, residuals, point, penalty, ridge * penalty)
    longest = 0.0
    for row in range(n_rows):
        moves[row] = (moves[row] - residuals[row]) / curvature[row]
        longest = max(longest, abs(moves[row]))
    while longest > _SAFE_MOVE:  # halve the step until it lowers the objective
        rise = penalty * (_cost(point, ridge) - _cost(old, ridge))
        for row in range(n_rows):
            growth = np.log(1 + 1e-15 + fitted[row] * np.expm1(moves[row]))
            rise += row_weights[row] * (growth - target[row] * moves[row])
        if rise <= 0:
            break
        longest /= 2
        for row in range(n_rows):
            moves[row] /= 2
        for gene in range(len(point)):
            point[gene] = (point[gene] + old[gene]) / 2
    return gradient, moves


@summing_kernel
def _cost(point: Vector, ridge: float) -> float:
    total = 0.0
    for gene in range(1, len(point)):
        total += abs(point[gene]) + ridge / 2 * point[gene] * point[gene]
    return total


@summing_kernel
def _descend(
    Z: Matrix, curvature: Vector, residuals: Vector, point: Vector, lasso: float, ridge: float
) -> float:
    """Lower one logit's penalised quadratic in place. Returns the largest gradient at first."""
    diagonal, first_worst = np.zeros(len(point)), 0.0
    for sweep in range(_MAX_SWEEPS):
        # In a fixed order, genes that share a common factor take far more sweeps.
        worst, stride = 0.0, 1 + sweep * _PRIME % len(point)
        while math.gcd(stride, len(point)) > 1:
            stride += 1
        gene = -stride
        for _ in range(len(point)):
            gene += stride if gene + stride < len(point) else stride - len(point)
            if sweep and gene and point[gene] == 0:
                continue
            l1, l2 = (lasso, ridge) if gene else (0.0, 0.0)
            pull = 0.0
            for row in range(len(residuals)):
                pull += Z[gene, row] * residuals[row]
            if point[gene] == 0 and abs(pull) <= l1:
                continue
            if diagonal[gene] == 0:
                total = 0.0
                for row in range(len(residuals)):
                    total += curvature[row] * Z[gene, row] * Z[gene, row]
                diagonal[gene] = total
            pull += diagonal[gene] * point[gene]
            value = np.copysign(max(abs(pull) - l1, 0.0), pull) / (diagonal[gene] + l2)
            change, point[gene] = value - point[gene], value
            for row in range(len(residuals)):
                residuals[row] -= change * curvature[row] * Z[gene, row]
            worst = max(worst, (diagonal[gene] + l2) * abs(change))
        first_worst = first_worst if sweep else worst
        if worst < max(_TOLERANCE * lasso, first_worst / 10):
            break
    return first_worst
