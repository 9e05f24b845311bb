"""Filling gaps from the most similar training samples."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.method import Count
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import SOME_GENES, VALUES, State
from gridrun.preprocess.imputation import Imputer, fill_with_means
from gridrun.preprocess.summary import summarise

_PAIRS, _GENES = 2**21, 256  # the blocks that distances are worked out in
_FAR = 1e38


@dataclass(frozen=True, kw_only=True)
class ImputeKnn(Imputer):
    """Fill a gap with the gene's mean over the nearest training samples that have it.

    Distance is the mean squared difference over the varying genes that both samples have.
    """

    cost = 50.0
    max_samples = 20_000
    across_genes = True
    layout = ((np.float64, "sample", "gene"), VALUES, SOME_GENES)

    n_neighbors: Count = 5

    def fit(self, X: Matrix) -> State:
        summary = summarise(X)
        return X.copy(), summary.mean, np.flatnonzero(summary.varies)

    def apply(self, X: Matrix, state: State) -> None:
        donors, mean, varying = state
        incomplete = np.flatnonzero(np.isnan(X).any(axis=1, where=~np.isnan(mean)))
        step = max(_PAIRS // len(donors), 1)
        for start in range(0, len(incomplete), step):
            rows = incomplete[start : start + step]
            distances = _distances(X, rows, donors, mean, varying).clip(max=_FAR)
            # Single precision hides the product's rounding, so that ties go to the earlier donor.
            order = np.argsort(distances.astype(np.float32), kind="stable")
            reachable = (distances < _FAR).sum(axis=1)
            _fill(X, rows, donors, order, reachable, varying, self.n_neighbors)
        fill_with_means(X, mean)


def _distances(X: Matrix, rows: Indices, donors: Matrix, mean: Vector, genes: Indices) -> Matrix:
    """Rows × donors, infinite where they share no gene.

    One product gives the distances with every gap at the mean. Each gap's part is then taken out.
    """
    all_donors = np.arange(len(donors))
    squares, unshared = np.zeros((2, len(rows), len(donors)))
    squares_back, unshared_back = np.zeros((2, len(donors), len(rows)))
    row_norms, donor_norms = np.zeros(len(rows)), np.zeros(len(donors))
    for start in range(0, len(genes), _GENES):
        block = genes[start : start + _GENES]
        ours, our_gaps = _centred(X, rows, block, mean, row_norms)
        theirs, their_gaps = _centred(donors, all_donors, block, mean, donor_norms)
        squares += ours.T @ (-2 * theirs)
        _discount(our_gaps, theirs, their_gaps, squares, unshared)
        _discount(their_gaps, ours, our_gaps, squares_back, unshared_back)
    squares += squares_back.T + row_norms[:, None] + donor_norms
    shared = len(genes) - unshared - unshared_back.T
    return np.where(shared > 0, np.abs(squares) / np.maximum(shared, 1), np.inf)


@kernel
def _centred(
    X: Matrix, rows: Indices, genes: Indices, mean: Vector, norms: Vector
) -> tuple[Matrix, Mask]:
    """Genes × rows: deviations from the mean, 0 in a gap, and the gaps. Adds to `norms`."""
    values, gaps = np.empty((len(genes), len(rows))), np.empty((len(genes), len(rows)), np.bool_)
    for first in range(0, len(genes), 8):  # a cache line of each row at a time
        for i in range(len(rows)):
            for j in range(first, min(first + 8, len(genes))):
                deviation = X[rows[i], genes[j]] - mean[genes[j]]
                gaps[j, i] = np.isnan(deviation)
                values[j, i] = 0.0 if np.isnan(deviation) else deviation
    for j in range(len(genes)):
        for i in range(len(rows)):
            norms[i] += values[j, i] ** 2
    return values, gaps


@kernel
def _discount(
    gaps: Mask, others: Matrix, other_gaps: Mask, squares: Matrix, unshared: Matrix
) -> None:
    """Take each gap's gene out of its sample's distances. A gap in both counts half from each."""
    n_genes, n_samples = gaps.shape
    for sample in range(n_samples):
        for gene in range(n_genes):
            if gaps[gene, sample]:
                for other in range(others.shape[1]):
                    squares[sample, other] -= others[gene, other] ** 2
                    unshared[sample, other] += 0.5 if other_gaps[gene, other] else 1.0


@kernel
def _fill(
    X: Matrix,
    rows: Indices,
    donors: Matrix,
    order: Indices,
    reachable: Indices,
    genes: Indices,
    n_neighbors: int,
) -> None:
    """A gap that no donor can fill stays."""
    for i in range(len(rows)):
        values = X[rows[i]]
        for gene in genes:
            if not np.isnan(values[gene]):
                continue
            total, count = 0.0, 0
            for place in range(reachable[i]):
                value = donors[order[i, place], gene]
                if not np.isnan(value):
                    total += value
                    count += 1
                    if count == n_neighbors:
                        break
            values[gene] = total / count
