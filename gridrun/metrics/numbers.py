"""The metrics of a predicted number, over the pooled predictions of all folds."""

from math import inf

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.outcome import Number, Outcome
from gridrun.kernels.jit import kernel
from gridrun.metrics.base import Metric, Tests

# Resampling the predictions misses that other samples would train another model, and that the final
# one trains on more. These allow for each, and are fitted on simulations.
_MODEL_VARIANCE, _ROOM_TO_IMPROVE = 0.5, 1.5


class NumberMetric(Metric):
    form, needs, outcomes = ".3f", "score", (Number,)

    def chance(self, outcome: Outcome) -> float:
        return 0.0

    def n_effective(self, sizes: Indices) -> float:
        return float(sizes.sum())


class Rmse(NumberMetric):
    title = "RMSE"
    meaning = "the root of the mean squared error, in the units of the target"
    form, sign, limits = ".4g", -1, (0, inf)
    averages = True

    def chance(self, outcome: Outcome) -> float:
        return float(outcome.values.std())

    def least_interval(self, value: float, n: float) -> list[float]:
        return [value * np.sqrt(factor) for factor in _error_factors(2, n)]

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        return _squared_errors(tests, predictions)

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        with np.errstate(invalid="ignore"):
            return np.sqrt(_weighted_sums(summary, weights) / weights.sum(axis=1, keepdims=True))


class R2(NumberMetric):
    title = "R²"
    meaning = (
        "the share of the target’s variance that the predictions explain, and is below 0 where "
        "they do worse than its mean"
    )
    limits, averages = (-inf, 1), True

    def least_interval(self, value: float, n: float) -> list[float]:
        return [1 - (1 - value) * factor for factor in _error_factors(4 * max(value, 0), n)]

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        return _squared_errors(tests, predictions)

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        y = tests.outcome.values[tests.starts]
        with np.errstate(invalid="ignore"):
            spread = (weights * _deviations(y, weights) ** 2).sum(axis=1, keepdims=True)
            return 1 - _weighted_sums(summary, weights) / np.where(spread > 0, spread, np.nan)


class Spearman(NumberMetric):
    title = "Spearman correlation"
    meaning = "the correlation between the ranks of the predicted and of the observed values"
    limits = (-1, 1)

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        return predictions[..., 0]

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        """0 where either side is constant."""
        weights = (weights / np.bincount(tests.trial)).take(tests.trial, axis=1)
        truth = _unit_ranks(tests.outcome.values, weights) * weights
        by_test = (np.ascontiguousarray(each.T) for each in (weights, truth))
        scores = _rank_correlations(np.ascontiguousarray(summary), summary.argsort(), *by_test)
        return np.where(np.isnan(summary).any(axis=1), np.nan, scores.T)


def _error_factors(variance: float, n: float) -> Vector:
    """The 95% range of a squared error, as factors. Its logarithm's variance is `variance / n`."""
    return np.exp(
        1.96 * np.sqrt((variance + _MODEL_VARIANCE) / n) * np.array([-_ROOM_TO_IMPROVE, 1])
    )


def _squared_errors(tests: Tests, predictions: np.ndarray) -> Matrix:
    return tests.by_trial((predictions[..., 0] - tests.outcome.values) ** 2)


def _weighted_sums(summary: Matrix, weights: Matrix) -> Matrix:
    """Not a matrix product, whose rounding depends on the other configurations."""
    return np.einsum("dt,ct->dc", weights, np.ascontiguousarray(summary))


def _deviations(values: Vector, weights: Matrix) -> Matrix:
    """Draws × values, from each draw's mean. Exactly 0 where the values that it holds are equal."""
    shifted = values - values[weights.argmax(axis=1), None]
    return shifted - (weights * shifted).sum(axis=1, keepdims=True) / weights.sum(axis=1)[:, None]


def _unit_ranks(values: Vector, weights: Matrix) -> Matrix:
    """Draws × values: mid-ranks by weight, centred, and with a weighted length of 1."""
    order = values.argsort()
    _, firsts, at = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(weights.take(order, axis=1), firsts, axis=1)
    through = tied.cumsum(axis=1)
    ranks = through - (tied + through[:, -1:]) / 2
    length = np.sqrt((tied * ranks**2).sum(axis=1, keepdims=True))
    return (ranks / np.where(length > 0, length, np.inf)).take(at[order.argsort()], axis=1)


@kernel
def _rank_correlations(values: Matrix, order: Indices, weights: Matrix, truth: Matrix) -> Matrix:
    """Rows of `values` × draws. `truth` is its `_unit_ranks` times `weights`, as tests × draws."""
    n_tests, n_draws = weights.shape
    totals, products = weights.sum(axis=0), np.zeros((len(values), n_draws))
    for row in range(len(values)):
        below, tied, tied_truth, squares = np.zeros((4, n_draws))
        for place in range(n_tests):
            test = order[row, place]
            for draw in range(n_draws):
                tied[draw] += weights[test, draw]
                tied_truth[draw] += truth[test, draw]
            if place + 1 < n_tests and values[row, order[row, place + 1]] == values[row, test]:
                continue
            for draw in range(n_draws):
                rank = below[draw] + (tied[draw] - totals[draw]) / 2
                products[row, draw] += rank * tied_truth[draw]
                squares[draw] += tied[draw] * rank * rank
                below[draw] += tied[draw]
                tied[draw] = tied_truth[draw] = 0
        for draw in range(n_draws):
            varies = squares[draw] > 1e-12 * totals[draw] ** 3
            products[row, draw] = products[row, draw] / np.sqrt(squares[draw]) if varies else 0
    return products
