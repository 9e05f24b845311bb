"""A panel grown one gene at a time, for the distance that it puts between the classes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.method import Count, Positive
from gridrun.core.training import Training, moments
from gridrun.kernels.jit import kernel
from gridrun.selectors.base import Ranker
from gridrun.selectors.filters.round_robin import RoundRobin, moderated_deviations


@dataclass(frozen=True, kw_only=True)
class Mahalanobis(Ranker):
    """Adds the gene that most raises the squared Mahalanobis distances D² between class means.

    A pair of classes counts by exp(−D²/8), a bound on how often it is still confused. The
    covariance is pooled with `prior_samples` imagined samples, in which the genes are uncorrelated
    and have their moderated variances. Only the first `shortlist` genes of `RoundRobin` compete,
    and the rest follow in its order.
    """

    cost = 5.0

    shortlist: Count = 500
    prior_samples: Positive = 400

    def rank(self, train: Training, size: int) -> Indices:
        order = RoundRobin().rank(train, min(max(size, self.shortlist), train.n_genes))
        genes = order[: self.shortlist]
        units = moderated_deviations(train)[genes]
        means = moments(train).means.take(genes, axis=1) / units
        residuals = train.genes(genes).X / units - means[train.y]
        scatter = residuals.T @ residuals + self.prior_samples * np.eye(len(genes))
        covariance = scatter / (len(train.y) - len(train.counts) + self.prior_samples)
        panel = _grow(means - means.mean(axis=0), covariance, min(size, len(genes)))
        return np.concatenate([genes[panel], order[self.shortlist :]])


@kernel
def _grow(means: Matrix, covariance: Matrix, size: int) -> Indices:
    """A Cholesky factorisation whose pivots are the panel. It overwrites `means`.

    `means` and `variances` hold what the panel so far leaves unexplained of each gene.
    """
    n_classes, n_genes = means.shape
    panel, factor = np.empty(size, np.int64), np.zeros((size, n_genes))
    variances, gains = np.empty(n_genes), np.empty(n_genes)
    for gene in range(n_genes):
        variances[gene] = covariance[gene, gene]
    distances, nearest = np.zeros((n_classes, n_classes)), 0.0
    for step in range(size):
        gains.fill(0.0)
        for a in range(n_classes):
            for b in range(a):
                confusion = np.exp((nearest - distances[a, b]) / 8)
                for gene in range(n_genes):
                    gains[gene] += confusion * (means[a, gene] - means[b, gene]) ** 2
        best, most = 0, -1.0
        for gene in range(n_genes):
            if variances[gene] > 0 and gains[gene] / variances[gene] > most:
                best, most = gene, gains[gene] / variances[gene]
        panel[step], deviation, row = best, np.sqrt(variances[best]), factor[step]
        for earlier in range(step):
            weight, other = factor[earlier, best], factor[earlier]
            for gene in range(n_genes):
                row[gene] += weight * other[gene]
        for gene in range(n_genes):
            row[gene] = (covariance[best, gene] - row[gene]) / deviation
            variances[gene] -= row[gene] ** 2
        variances[best], nearest = 0.0, np.inf
        for a in range(n_classes):
            for b in range(a):
                distances[a, b] += ((means[a, best] - means[b, best]) / deviation) ** 2
                nearest = min(nearest, distances[a, b])
        for a in range(n_classes):
            added = means[a, best] / deviation
            for gene in range(n_genes):
                means[a, gene] -= added * row[gene]
    return panel
