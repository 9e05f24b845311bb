"""The Laplacian score of He, Cai and Niyogi (2005), which ignores the labels."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.method import Count, Positive
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel
from gridrun.kernels.nearest import offer
from gridrun.selectors.base import Filter

_ROWS = 1024  # of the samples × samples products that are held at once


@dataclass(frozen=True, kw_only=True)
class Laplacian(Filter):
    """How little a gene changes between neighbouring samples, given its variance.

    The score is negated, so that higher is better. An edge weighs exp(−distance² / t); left unset,
    `t` is the edges' mean squared length, since a fixed value underflows with thousands of genes.
    """

    cost = 6.0

    n_neighbors: Count = 5
    t: Positive | None = None

    def score(self, train: Training) -> Vector:
        edges, lengths = _edges(train.X, min(self.n_neighbors, len(train.y) - 1))
        t = self.t or lengths.mean() or 1.0
        weights = np.exp((lengths.min() - lengths) / t)  # a common factor cancels in the ratio
        degrees = np.bincount(edges.ravel(), np.repeat(weights, 2), len(train.y))
        return -_roughness(train.X, edges, weights, degrees.astype(float))


def _edges(X: Matrix, k: int) -> tuple[Indices, Vector]:
    """The pairs in which either row is among the other's `k` nearest, and their squared lengths."""
    n_samples = len(X)
    norms = np.einsum("ij,ij->i", X, X)
    rows, distances = np.zeros((n_samples, k), np.int64), np.full((n_samples, k), np.inf)
    for first in range(0, n_samples, _ROWS):
        for second in range(0, first + 1, _ROWS):
            products = X[first : first + _ROWS] @ X[second : second + _ROWS].T
            _offer_all(products, first, second, norms, rows, distances)
    pairs = np.sort([np.repeat(np.arange(n_samples), k), rows.ravel()], axis=0)
    distinct = np.unique(pairs[0] * n_samples + pairs[1], return_index=True)[1]
    return np.ascontiguousarray(pairs.T[distinct]), distances.ravel()[distinct].clip(min=0)


@kernel
def _offer_all(
    products: Matrix, first: int, second: int, norms: Vector, rows: Indices, distances: Matrix
) -> None:
    for i in range(first, first + products.shape[0]):
        for j in range(second, min(i, second + products.shape[1])):
            distance = norms[i] + norms[j] - 2 * products[i - first, j - second]
            for row, other in ((i, j), (j, i)):
                if distance < distances[row, -1]:
                    offer(distances[row], rows[row], distance, other)


@kernel
def _roughness(X: Matrix, edges: Indices, weights: Vector, degrees: Vector) -> Vector:
    """fᵀLf / fᵀDf for each gene f, centred on its mean weighted by degree."""
    n_samples, n_genes = X.shape
    change, mean, spread = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    for edge in range(len(edges)):
        a, b, weight = X[edges[edge, 0]], X[edges[edge, 1]], weights[edge]
        for gene in range(n_genes):
            change[gene] += weight * (a[gene] - b[gene]) ** 2
    total_degree = degrees.sum()
    for row in range(n_samples):
        share = degrees[row] / total_degree
        for gene in range(n_genes):
            mean[gene] += share * X[row, gene]
    for row in range(n_samples):
        degree = degrees[row]
        for gene in range(n_genes):
            spread[gene] += degree * (X[row, gene] - mean[gene]) ** 2
    for gene in range(n_genes):
        change[gene] /= spread[gene]
    return change
