"""A panel grown one gene at a time, for the distance that it puts between the classes."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.method import Count, Positive
from gridrun.core.training import Training, moments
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


def _grow(means: Matrix, covariance: Matrix, size: int) -> Indices:
    """A Cholesky factorisation whose pivots are the panel. It overwrites `means`.

    `means` and `variances` hold what the panel so far leaves unexplained of each gene.
    """
    n_classes, n_genes = means.shape
    panel, factor = np.empty(size, np.int64), np.empty((size, n_genes))
    variances = covariance.diagonal().copy()
    distances = np.diag(np.full(n_classes, np.inf))
    for step in range(size):
        confusion = np.exp((distances.min() - distances) / 8)
        # Each pair's confusion × its squared gap, summed as one quadratic form.
        pulls = (np.diag(confusion.sum(axis=1)) - confusion) @ means
        gains = (pulls * means).sum(axis=0) / variances
        gains[panel[:step]] = -np.inf
        panel[step] = gene = gains.argmax()

        deviation = np.sqrt(variances[gene])
        factor[step] = (covariance[gene] - factor[:step, gene] @ factor[:step]) / deviation
        added = means[:, gene : gene + 1] / deviation
        distances += (added - added.T) ** 2
        means -= added * factor[step]
        variances -= factor[step] ** 2
        variances[gene] = np.inf  # rather than 0, which is no divisor
    return panel
