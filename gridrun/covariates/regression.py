"""Unpenalised regression on a few columns. Each kind of outcome has one in `REGRESSIONS`.

`linear` is samples × scores, and `design` is samples × scores × coefficients.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Prediction, from_log_joint, from_values
from gridrun.classifiers.losses import PartialLikelihood
from gridrun.core.outcome import Classes, Number, Survival
from gridrun.core.samples import Samples

_MOST_STEPS, _MOST_HALVINGS, _CONVERGED = 50, 30, 1e-9


class Loss(NamedTuple):
    """A negative log-likelihood, with its derivatives by the coefficients."""

    value: float
    gradient: Vector
    hessian: Matrix


class Regression(NamedTuple):
    loss: Callable[[Samples, np.ndarray, Matrix], Loss]  # of the samples, `design` and `linear`
    prediction: Callable[[Matrix], Prediction]  # from `linear`


def _balanced_loss(samples: Samples, design: np.ndarray, linear: Matrix) -> Loss:
    """Classes count equally, as in the recommended procedure, and total the effective size."""
    outcome = samples.outcome
    shares = 1 / np.bincount(outcome.values)
    weights = shares[outcome.values] * len(shares) / shares.sum()
    return logistic_loss(outcome.values, weights, design, linear)


def cox_loss(samples: Samples, design: np.ndarray, linear: Matrix) -> Loss:
    """A hundredth of an event's worth of doubt keeps a level with no events finite."""
    loss = PartialLikelihood.of(samples)
    columns, risks, doubt = np.ascontiguousarray(design[:, 0]), linear[:, 0], 0.01 / len(linear)
    residuals, value = loss.at(risks)
    hessian = loss.curvature(risks, columns) + doubt * columns.T @ columns
    value += float(doubt * risks @ risks / 2)
    return Loss(value, (doubt * risks - residuals) @ columns, hessian)


def _normal_loss(samples: Samples, design: np.ndarray, linear: Matrix) -> Loss:
    """The variance is that of the residuals, so a fall in the loss is a log likelihood ratio."""
    y, columns = samples.outcome.values, design[:, 0]
    residuals = y - linear[:, 0]
    variance = residuals @ residuals / len(y) + 1e-12 * (y.var() or 1)
    hessian = columns.T @ columns / variance
    return Loss(len(y) / 2 * np.log(variance), -residuals @ columns / variance, hessian)


REGRESSIONS = {
    Classes.kind: Regression(_balanced_loss, from_log_joint),
    Survival.kind: Regression(cox_loss, from_values),
    Number.kind: Regression(_normal_loss, from_values),
}


def logistic_loss(y: Indices, weights: Vector, design: np.ndarray, linear: Matrix) -> Loss:
    """One sample's worth of doubt is spread over the labels, so a perfect split can be fitted."""
    n_classes, doubt = linear.shape[1], 1 / (weights.sum() + 1)
    targets = (1 - doubt) * np.eye(n_classes)[y] + doubt / n_classes
    logs = log_softmax(linear, axis=1)
    probabilities = np.exp(logs)
    deviations = design - probabilities[:, None] @ design
    deviations = deviations.reshape(-1, design.shape[2])
    expected, observed = ((weights[:, None] * p).ravel() for p in (probabilities, targets))
    hessian = (deviations.T * expected) @ deviations
    return Loss(-observed @ logs.ravel(), -observed @ deviations, hessian)


def minimise(
    objective: Callable[[np.ndarray, Matrix], Loss],
    design: np.ndarray,
    start: Vector | None = None,
    offset: Matrix | float = 0.0,
) -> tuple[Vector, float]:
    """The best coefficients and their loss, by Newton's method. Redundant ones stay at `start`."""
    coefficients = np.zeros(design.shape[2]) if start is None else start
    best = objective(design, design @ coefficients + offset)
    for _ in range(_MOST_STEPS):
        step = np.linalg.lstsq(best.hessian, best.gradient, rcond=1e-12)[0]
        if step @ best.gradient < _CONVERGED:
            break
        for _ in range(_MOST_HALVINGS):
            tried = objective(design, design @ (coefficients - step) + offset)
            if tried.value < best.value:
                break
            step /= 2
        else:
            break
        coefficients, best = coefficients - step, tried
    return coefficients, best.value
