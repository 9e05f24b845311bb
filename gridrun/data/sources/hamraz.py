"""A reconstruction of the two simulated scenarios of Hamraz et al. (2023).

The article leaves open the link function, the mix of predictors, the number of outliers and
whether N(20, 60) and N(5, 10) give deviations or variances. Here they are deviations.
"""

from dataclasses import dataclass, replace

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.method import Fraction, Whole
from gridrun.data.dataset import Dataset
from gridrun.data.sources.simulated import Size, check_arguments, synthetic
from gridrun.data.tables.limits import check_size

_N_STRONGEST = 5
_SLOPE = _THRESHOLD = 1.5
_BLOCK = 2**16  # values drawn at a time


def hamraz(
    *,
    n_samples: Size = 100,
    n_genes: Size = 120,
    n_noise: Whole = 20,
    outliers: Fraction = 0.1,
    seed: Whole | None = None,
) -> Dataset:
    """A logistic response to normal and uniform predictors, drawn afresh for each repeat.

    `n_noise` of the genes are N(5, 10) noise. In each of the five strongest predictors, which are
    the `informative` ones, a share `outliers` of the values is replaced by N(20, 60).

    Labels and informative columns stay fixed over the repeats. So each repeat draws new
    coefficients, then rows given the labels, and puts its predictors into the same scattered
    columns in order of strength: a coefficient's size times its predictor's deviation.
    """
    check_arguments(hamraz, locals())
    check_size(n_samples * n_genes)
    if n_genes < n_noise + _N_STRONGEST:
        raise InputError(f"n_genes must be at least n_noise + {_N_STRONGEST}, not {n_genes}.")
    if n_samples < 4:
        raise InputError("2 classes need n_samples of 4 or more.")

    random = np.random.default_rng([seed or 0, 0])
    y = random.permutation(np.arange(n_samples) % 2)
    columns = random.permutation(n_genes)
    scenario = Scenario(y, columns[n_noise:], columns[:n_noise], outliers, seed or 0)
    name = "hamraz_outliers" if outliers else "hamraz_clean"
    informative = np.sort(scenario.predictors[:_N_STRONGEST])
    return replace(synthetic(name, scenario(0), y, informative), redraw=scenario)


@dataclass(frozen=True, eq=False)
class Scenario:
    """Called with a repeat's number, gives its expression."""

    y: Indices
    predictors: Indices  # columns, strongest first
    noise: Indices
    outliers: float
    seed: int

    def __call__(self, repeat: int) -> Matrix:
        random = np.random.default_rng([self.seed, 1, repeat])
        n_samples, n_predictors = len(self.y), len(self.predictors)
        coefficients = random.uniform(-5, 5, n_predictors)
        deviations = np.where(np.arange(n_predictors) < n_predictors // 2, 12**-0.5, 1)
        by_strength = np.argsort(-np.abs(coefficients) * deviations)

        X = np.empty((n_samples, n_predictors + len(self.noise)))
        X[:, self.predictors] = rows_given(self.y, coefficients, random)[:, by_strength]
        X[:, self.noise] = random.normal(5, 10, (n_samples, len(self.noise)))
        for column in self.predictors[:_N_STRONGEST]:
            rows = random.choice(n_samples, round(self.outliers * n_samples), replace=False)
            X[rows, column] = random.normal(20, 60, len(rows))
        return X


def rows_given(y: Indices, coefficients: Vector, random: np.random.Generator) -> Matrix:
    """Predictors, half U(0, 1) then half N(0, 1), kept where their drawn response is wanted."""
    n_predictors = len(coefficients)
    X = np.empty((len(y), n_predictors))
    waiting = [np.flatnonzero(y == label) for label in (0, 1)]
    batch = max(min(2 * len(y), _BLOCK // n_predictors), 1)
    while any(map(len, waiting)):
        rows = random.standard_normal((batch, n_predictors))
        rows[:, : n_predictors // 2] = random.random((batch, n_predictors // 2))
        # The same as a Bernoulli draw with the chance sigmoid(slope × (x·β − threshold)).
        responses = random.logistic(size=batch) < _SLOPE * (rows @ coefficients - _THRESHOLD)
        for label, seats in enumerate(waiting):
            drawn = rows[responses == label][: len(seats)]
            X[seats[: len(drawn)]] = drawn
            waiting[label] = seats[len(drawn) :]
    return X
