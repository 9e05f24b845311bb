"""Selectors that combine one linear SVM's weights with a second criterion."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Count, Positive
from gridrun.core.training import Training
from gridrun.selectors.base import Filter, Ranker, best_first
from gridrun.selectors.embedded.hyperplanes import standardised_weights
from gridrun.selectors.filters.mean_gap import signed_snr
from gridrun.selectors.multivariate.mrmre import Mrmre
from gridrun.selectors.statistics.contrast import noiseless
from gridrun.selectors.statistics.copies import earlier_copies_first


@dataclass(frozen=True, kw_only=True)
class WeightedSnr(Filter):
    """A gene's weight in a support vector machine × its signal-to-noise ratio (Hamraz 2023).

    Interpreted: the machine is linear, on z-scored genes, and the product's magnitude is used.
    With `signed`, both factors face the same class, and a gene on which they disagree scores below
    zero. More classes average the score of each against the rest.
    """

    cost = 10.0

    C: Positive = 1.0
    signed: bool = False

    def score(self, train: Training) -> Vector:
        products = standardised_weights(train, self.C) * signed_snr(train)
        by_contrast = products if self.signed else np.abs(products)
        return np.where(noiseless(train), np.inf, by_contrast.mean(axis=0))


@dataclass(frozen=True, kw_only=True)
class SvmMrmre(Ranker):
    """The mRMR ensemble on the genes with the largest linear SVM weights (El Kafrawy 2021).

    Interpreted, since the article's rule for fusing the two was not available: the `shortlist`
    genes of greatest |weight| on z-scored values are ranked as `mrmre` ranks them, and the others
    follow by |weight|. More classes average the magnitudes of each against the rest.
    """

    cost = 15.0

    C: Positive = 1.0
    shortlist: Count = 200
    n_paths: Count = 5

    def rank(self, train: Training, size: int) -> Indices:
        weights = np.abs(standardised_weights(train, self.C)).mean(axis=0)
        ranked = best_first(weights, min(max(size, self.shortlist), len(weights)))
        listed = np.sort(ranked[: self.shortlist])
        chosen = Mrmre(n_paths=self.n_paths).rank(train.genes(listed), min(size, len(listed)))
        others = ranked[self.shortlist : size]
        return earlier_copies_first(train, np.concatenate([listed[chosen], others]))
