"""Filling gaps from the main patterns of expression (after Troyanskaya et al. 2001)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.method import Count, Rule
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import SOME_GENES, THEIR_VALUES, VALUES, State
from gridrun.preprocess.imputation import Imputer, fill_with_means
from gridrun.preprocess.summary import summarise

Components = Annotated[int, Rule("a whole number from 1 to 100", lambda n: 1 <= n <= 100)]
_LEAST_RIDGE = 1e-9
_LOADINGS, _RIDGES = (np.float64, "some", "component"), (np.float64, "component")


@dataclass(frozen=True, kw_only=True)
class ImputeSvd(Imputer):
    """Fit a row's known values with the training rows' principal components, and read off the rest.

    Learning the components and filling the training rows' gaps alternate. Each component is
    shrunk by its ratio of noise to signal, so a row with few known values gets about the means.
    """

    cost = 100.0
    across_genes = True
    layout = (VALUES, SOME_GENES, _LOADINGS, _RIDGES, THEIR_VALUES, THEIR_VALUES)

    n_components: Components = 5
    iterations: Count = 20

    def fit(self, X: Matrix) -> State:
        summary = summarise(X)
        mean, varying = summary.mean, np.flatnonzero(summary.varies)
        centred = X.take(varying, axis=1)
        low, high = np.fmin.reduce(centred), np.fmax.reduce(centred)
        gaps = _centre(centred, mean[varying])
        # A fixed start, from which each round takes one step of subspace iteration.
        rank = min(self.n_components, *centred.shape)
        scores = np.random.default_rng(0).normal(size=(len(X), rank))
        for _ in range(self.iterations):
            loadings, ridge = _components(centred, scores)
            centred[gaps] = 0
            scores, centred[gaps] = _estimate(centred, gaps, loadings, ridge)
            drift = centred.mean(axis=0)
            centred -= drift
            mean[varying] += drift
        return mean, varying, loadings, ridge, low, high

    def apply(self, X: Matrix, state: State) -> None:
        mean, varying, loadings, ridge, low, high = state
        centred = X.take(varying, axis=1)
        rows, genes = gaps = _centre(centred, mean[varying])
        estimates = mean[varying[genes]] + _estimate(centred, gaps, loadings, ridge)[1]
        X[rows, varying[genes]] = estimates.clip(low[genes], high[genes])
        fill_with_means(X, mean)


def _centre(X: Matrix, mean: Vector) -> tuple[Indices, Indices]:
    """Subtract the means and zero the gaps, whose rows and genes are returned."""
    gaps = np.divmod(np.flatnonzero(np.isnan(X)), X.shape[1])
    X -= mean
    X[gaps] = 0
    return gaps


def _components(centred: Matrix, scores: Matrix) -> tuple[Matrix, Vector]:
    """Orthonormal loadings, genes × components, and each one's ratio of noise to signal."""
    projected = np.linalg.qr(scores).Q.T @ centred
    loadings, singular, _ = np.linalg.svd(projected.T, full_matrices=False)
    signal = singular**2
    noise = max(np.vdot(centred, centred) - signal.sum(), 0) / max(centred.shape[1], 1)
    ridge = noise / np.maximum(signal, _LEAST_RIDGE * signal.max(initial=0)) + _LEAST_RIDGE
    return np.ascontiguousarray(loadings), ridge


def _estimate(
    centred: Matrix, gaps: tuple[Indices, Indices], loadings: Matrix, ridge: Vector
) -> tuple[Matrix, Vector]:
    """Each row's ridge regression on its known genes, and its values in the gaps, which hold 0."""
    normal = np.diag(1 + ridge) - _overlap(*gaps, loadings, len(centred))
    scores = np.linalg.solve(normal, (centred @ loadings)[..., None])[..., 0]
    return scores, _predict(*gaps, loadings, scores)


@kernel
def _overlap(rows: Indices, genes: Indices, loadings: Matrix, n_rows: int) -> np.ndarray:
    """For each row, the inner products between the components over its gaps."""
    rank = loadings.shape[1]
    overlap = np.zeros((n_rows, rank, rank))
    for gap in range(len(rows)):
        row, gene = rows[gap], genes[gap]
        for one in range(rank):
            for other in range(rank):
                overlap[row, one, other] += loadings[gene, one] * loadings[gene, other]
    return overlap


@kernel
def _predict(rows: Indices, genes: Indices, loadings: Matrix, scores: Matrix) -> Vector:
    values = np.zeros(len(rows))
    for gap in range(len(rows)):
        for component in range(loadings.shape[1]):
            values[gap] += scores[rows[gap], component] * loadings[genes[gap], component]
    return values
