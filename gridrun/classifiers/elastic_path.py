"""Logistic regression along a path of elastic-net penalties (Friedman et al. 2010).

The objective is glmnet's: the weighted mean log loss on standardised genes, plus
penalty × (l1_ratio·|b| + (1 − l1_ratio)·b²/2). More than two classes are multinomial.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.training import Training, moments
from gridrun.kernels.jit import summing_kernel

SHARES = np.geomspace(1, 0.01, 100)[1:]  # of the least penalty that keeps every gene out
_STRETCH = 10  # penalties that share one pass over all the genes
_SPARE_GENES = 100
_TOLERANCE = 2e-3  # on a coefficient's gradient, as a share of the penalty
_LEAST_CURVATURE = 1e-5
_MAX_SWEEPS = 1000
_SAFE_MOVE = 0.5  # of a logit: the curvature changes too little for Newton's step to overshoot


class Step(NamedTuple):
    """The model at one penalty. The logits are `X[:, genes] @ weights + intercepts`."""

    genes: Indices  # the rest have no weight
    weights: Matrix  # genes × logits: one for each class, or only that of class 1 if there are two
    intercepts: Vector
    coefficients: Matrix  # the weights of the standardised genes
    pulls: Vector  # for all the genes: the gradient as a share of what it takes to enter


def elastic_path(train: Training, l1_ratio: float, shares: Vector = SHARES) -> Iterator[Step]:
    """The model at each of the falling `shares`, with the classes weighed equally.

    A stretch of the path is fitted on a working set of genes. One matrix product then checks all
    the other genes at all its penalties, and it is fitted again if any of them should have entered.
    """
    n_classes = len(train.counts)
    row_weights = 1 / (n_classes * train.counts[train.y])
    targets = np.eye(n_classes)[int(n_classes == 2) :, train.y]
    centres, scales = _standardisation(train)

    def gradients(residuals: Matrix) -> Matrix:
        """Each gene's largest magnitude over the logits, for penalties × logits × rows."""
        residuals = residuals - residuals.sum(axis=2, keepdims=True) * row_weights
        products = residuals.reshape(-1, len(train.y)) @ train.X
        return np.abs(products).reshape(*residuals.shape[:2], -1).max(axis=1) * scales

    pulls = gradients((targets * row_weights)[None])
    entry = pulls.max() or 1.0
    model = np.zeros((len(targets), 1 + train.n_genes))  # the intercepts come first
    for start in range(0, len(shares), _STRETCH):
        penalties = entry * shares[start : start + _STRETCH]
        wanted = np.count_nonzero(model[:, 1:], axis=0) > 0
        size = min(train.n_genes, _SPARE_GENES + 3 * wanted.sum())
        wanted[np.argpartition(-pulls[-1], size - 1)[:size]] = True
        while True:
            genes = np.flatnonzero(wanted)
            columns = np.append(0, 1 + genes)
            Z = np.ones((len(columns), len(train.y)))
            Z[1:] = ((train.X.take(genes, axis=1) - centres[genes]) * scales[genes]).T
            models, residuals = _fit_stretch(
                Z, targets, row_weights, model.take(columns, axis=1), penalties, 1 / l1_ratio - 1
            )
            pulls = gradients(residuals) / penalties[:, None]
            if wanted[pulls.max(axis=0) > 1].all():
                break
            wanted |= pulls.max(axis=0) > 0.9
        model[:, columns] = models[-1]
        for fitted, pull in zip(models, pulls, strict=True):
            coefficients = fitted[:, 1:].T
            weights = coefficients * scales[genes, None]
            yield Step(genes, weights, fitted[:, 0] - centres[genes] @ weights, coefficients, pull)


def _standardisation(train: Training) -> tuple[Vector, Vector]:
    """Each gene's mean, and 1 / its deviation or 0, with the classes weighed equally."""
    means, squares, varies = moments(train)
    variances = (squares / train.counts[:, None]).mean(axis=0) + means.var(axis=0)
    return means.mean(axis=0), np.where(varies & (variances > 0), variances, np.inf) ** -0.5


@summing_kernel
def _fit_stretch(
    Z: Matrix, targets: Matrix, row_weights: Vector, model: Matrix, penalties: Vector, ridge: float
) -> tuple[Matrix, Matrix]:
    """The model and the weighted residuals at each L1 penalty. `Z` is genes × rows."""
    models = np.empty((len(penalties), *model.shape))
    residuals = np.empty((len(penalties), *targets.shape))
    for step, penalty in enumerate(penalties):
        if step > 1:  # the path is nearly straight, so start further along it
            ahead = 2 * model - models[step - 2]
            model = np.where(ahead * model > 0, ahead, 0.0)
        logits = np.dot(model, Z)
        odds = _odds(logits)
        fixed = 1.0 if len(model) == 1 else 0.0  # the odds of class 0, if it has no logit
        for _ in range(_MAX_SWEEPS):
            worst = 0.0
            for k in range(len(model)):
                fitted = odds[k] / (odds.sum(axis=0) + fixed)
                curvature = row_weights * np.maximum(fitted * (1 - fitted), _LEAST_CURVATURE)
                before = row_weights * (targets[k] - fitted)
                after, point = before.copy(), model[k].copy()
                worst = max(worst, _descend(Z, curvature, after, point, penalty, ridge * penalty))
                moves = (before - after) / curvature
                while np.abs(moves).max() > _SAFE_MOVE:
                    losses = np.log(1 + 1e-15 + fitted * np.expm1(moves)) - targets[k] * moves
                    dearer = _cost(point, ridge) - _cost(model[k], ridge)
                    if (row_weights * losses).sum() + penalty * dearer <= 0:
                        break
                    point, moves = (point + model[k]) / 2, moves / 2
                model[k] = point
                logits[k] += moves
                odds[k] = _odds(logits[k])
            if worst < _TOLERANCE * penalty:
                break
        models[step] = model
        residuals[step] = row_weights * (targets - odds / (odds.sum(axis=0) + fixed))
    return models, residuals


@summing_kernel
def _odds(logits: Matrix) -> Matrix:
    return np.exp(np.minimum(np.maximum(logits, -300), 300))  # an outlier's could overflow


@summing_kernel
def _cost(point: Vector, ridge: float) -> float:
    return (np.abs(point[1:]) + ridge / 2 * point[1:] ** 2).sum()


@summing_kernel
def _descend(
    Z: Matrix, curvature: Vector, residuals: Vector, point: Vector, lasso: float, ridge: float
) -> float:
    """Lower one logit's penalised quadratic in place. Returns the largest gradient at first."""
    diagonal, first_worst = np.zeros(len(point)), 0.0
    for sweep in range(_MAX_SWEEPS):
        worst = 0.0
        for gene in range(len(point)):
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
                    total += curvature[row] * Z[gene, row] ** 2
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
