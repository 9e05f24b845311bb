"""The weights that linear support vector machines give to the genes."""

import numpy as np

from gridrun.arrays import Matrix
from gridrun.core.training import Training, between_classes, moments, shared, spreads
from gridrun.kernels.interior_point import fit_primal
from gridrun.kernels.jit import kernel
from gridrun.kernels.smo import TOLERANCE, most_rows, solve, submatrix
from gridrun.selectors.statistics.contrast import contrasted_classes
from gridrun.selectors.statistics.copies import originals

_FEW_SAMPLES = 2000  # up to here, the Gram matrix is used however few the genes
PATIENCE, _AS_LONG_AS_PRIMAL = 10.0, 0.3  # steps of SMO for each pair of genes


@shared
def standardised_weights(train: Training, C: float) -> Matrix:
    """Contrasts × genes: the weights of z-scored genes, positive for the contrast's class."""
    deviations = np.sqrt(spreads(train) / (len(train.y) - 1))
    Z = train.X - between_classes(train).grand_mean
    Z *= 1 / np.where(moments(train).varies & (deviations > 0), deviations, np.inf)
    signs = np.where(train.y == contrasted_classes(train)[:, None], 1.0, -1.0)
    return fit_weights(Z, signs, C)[:, originals(train)]


def fit_weights(X: Matrix, signs: Matrix, C: float) -> Matrix:
    """Machines × genes, for machines whose `signs` are as `one_versus_one` gives them."""
    n_samples, n_genes = X.shape
    if n_samples <= max(most_rows(n_genes), _FEW_SAMPLES):
        coefficients = np.zeros(signs.shape)
        patience = PATIENCE if n_samples <= _FEW_SAMPLES else _AS_LONG_AS_PRIMAL
        if fit_dual(X @ X.T, patience * n_genes**2, signs, float(C), coefficients):
            return coefficients @ X
    return fit_primal(X, signs, C)[0]


@kernel
def fit_dual(gram: Matrix, patience: float, signs: Matrix, C: float, coefficients: Matrix) -> bool:
    """Fit the machines' `coefficients` in place, or give up where `fit_primal` would be quicker.

    SMO can take millions of steps on a few unscaled genes that do not separate the classes.
    """
    n_machines, n = signs.shape
    max_steps = min(10_000 + 20 * n + int(patience), 1_000_000)
    rows = np.empty(n, np.int64)
    for machine in range(n_machines):
        size = 0
        for row in range(n):
            rows[size] = row
            size += signs[machine, row] != 0
        block, sides, solution = gram, np.empty(size), np.empty(size)
        for i in range(size):
            sides[i], solution[i] = signs[machine, rows[i]], coefficients[machine, rows[i]]
        if size < n:
            block = submatrix(gram, rows[:size])
        if np.isnan(solve(block, sides, C, TOLERANCE, solution, max_steps)):
            return False
        for i in range(size):
            coefficients[machine, rows[i]] = solution[i]
    return True
