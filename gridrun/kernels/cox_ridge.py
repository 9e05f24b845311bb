"""Cox's model with a ridge penalty, by conjugate gradients, which need no Hessian."""

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.kernels.jit import summing_kernel
from gridrun.kernels.pseudo_inverse import dot
from gridrun.kernels.risk_sets import RiskSets, expected_events, means_at_risk

_MOST_STEPS = 50  # about the cost of Newton's method; a heavy penalty needs far fewer
_CONVERGED, _ROUNDING = 1e-12, 1e-12


@summing_kernel
def descend(sets: RiskSets, Z: Matrix, ridge: float, weights: Vector) -> bool:
    """Improve `weights`, which start at 0, and tell whether that reached the optimum."""
    n, n_genes = Z.shape
    values, slopes = np.zeros(n), np.empty((n, 1))
    direction, gradient, before = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    expected, objective = expected_events(sets, values)
    for turn in range(_MOST_STEPS):
        for gene in range(n_genes):
            before[gene], gradient[gene] = gradient[gene], -ridge * weights[gene]
        for place, row in enumerate(sets.rows):
            residual = sets.event[place] - expected[row]
            for gene in range(n_genes):
                gradient[gene] += residual * Z[row, gene]
        size = dot(gradient, gradient)
        if size < _CONVERGED * ridge:  # which bounds the gain that is left
            return True
        # Polak and Ribière's share of the last direction
        kept = 0.0
        if turn:
            kept = max(size - dot(gradient, before), 0.0) / dot(before, before)
        for gene in range(n_genes):
            direction[gene] = gradient[gene] + kept * direction[gene]

        curvature = ridge * dot(direction, direction)
        for row in range(n):
            slopes[row, 0] = dot(direction, Z[row])
            curvature += expected[row] * slopes[row, 0] ** 2
        means = means_at_risk(sets, values, slopes).ravel()
        length = dot(gradient, direction) / (curvature - dot(means, means))
        for row in range(n):
            values[row] += length * slopes[row, 0]
        for gene in range(n_genes):
            weights[gene] += length * direction[gene]
        expected, lowered = expected_events(sets, values)
        lowered += ridge * dot(weights, weights) / 2
        if not lowered <= objective * (1 + _ROUNDING):
            return False
        objective = lowered
    return False
