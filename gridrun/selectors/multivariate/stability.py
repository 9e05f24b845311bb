"""Stability selection (Meinshausen and Bühlmann 2010), with decoys as in Hédou et al. (2024)."""

from dataclasses import dataclass
from itertools import islice
from math import ceil

import numpy as np

from gridrun.arrays import Indices
from gridrun.core.method import Count, Share
from gridrun.core.samples import Samples
from gridrun.core.training import Training, moments, shared
from gridrun.selectors.base import Selector, select
from gridrun.selectors.multivariate.consensus import depth_for, resamples


@dataclass(frozen=True, kw_only=True)
class Stability(Selector):
    """The genes that `base` ranks high on halves of the rows, down to where decoys do so too.

    A set of decoys is a copy of all the genes with its rows shuffled together, so it keeps their
    correlations. Each of 2 / `fdr` sets competes with the genes on `resamples` halves. The decoys
    above a threshold estimate the false discoveries, whose share is held to `fdr`.

    Interpreted: stability is the frequency of selection, averaged over panel sizes on a log scale.
    At one size, decoys too would be selected every time.
    """

    cost = 600.0

    base: Selector
    fdr: Share = 0.1
    resamples: Count = 10

    def select(self, train: Training, size: int) -> Indices:
        if not moments(train).varies.any():
            return np.arange(1)  # as every selector does
        return _stable_genes(train, self, min(depth_for(size), 2 * train.n_genes))[:size]


@shared
def _stable_genes(train: Training, method: Stability, depth: int) -> Indices:
    random, n_sets = np.random.default_rng(train.seed), ceil(2 / method.fdr)
    worth = np.log((depth + 1) / np.arange(1, depth + 1))
    points = np.zeros((n_sets, 2 * train.n_genes))
    for earned in points:
        # Decoys come first, so that they win ties.
        X = np.hstack([train.X[_donors(train.samples, random)], train.X])
        contest = Training(X, train.samples, int(random.integers(2**31)))
        for half in islice(resamples(contest, 2), method.resamples):
            columns = select(method.base, half, depth)[:depth]
            earned[columns] += worth[: len(columns)]

    decoys, genes = np.hsplit(points * np.tile(moments(train).varies, 2), 2)
    stability = genes.mean(axis=0)
    order = np.argsort(-stability, kind="stable")[: np.count_nonzero(stability)]
    n_decoys = np.searchsorted(np.sort(-decoys[decoys > 0]), -stability[order], side="right")
    false_shares = (1 + n_decoys) / n_sets / np.arange(1, len(order) + 1)
    return order[: np.flatnonzero(false_shares <= method.fdr).max(initial=-1) + 1]


def _donors(samples: Samples, random: np.random.Generator) -> Indices:
    """The row that gives each row its decoys.

    A group of several classes shuffles its own rows. The others swap rows whole, within a cohort,
    with groups of their size. Sizes that only one class has swap among themselves, and a smaller
    group's rows are then repeated to fill a larger one.
    """
    _, first, units, sizes = np.unique(
        samples.units, return_index=True, return_inverse=True, return_counts=True
    )
    y, giver = samples.outcome.values, np.arange(len(first))
    mixed = np.bincount(units, y != y[first][units]) > 0
    cohorts = np.zeros(len(first)) if samples.cohort is None else samples.cohort[first]
    in_several = [size for size in set(sizes) if len(set(y[first][~mixed & (sizes == size)])) > 1]
    kinds = sizes * np.isin(sizes, in_several)
    for cohort, kind in np.unique([cohorts, kinds], axis=1).T:
        alike = ~mixed & (cohorts == cohort) & (kinds == kind)
        giver[alike] = random.permutation(giver[alike])

    starts, givers = np.cumsum(sizes) - sizes, giver[units]
    places = np.argsort(np.argsort(units, kind="stable")) - starts[units]
    shuffled = np.argsort(units + random.random(len(units)))
    return shuffled[starts[givers] + places % sizes[givers]]
