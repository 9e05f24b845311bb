"""SVM-RFE (Guyon et al. 2002) and its variant sigFeature (Das et al. 2020)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Positive
from gridrun.core.training import Training, shared
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.kernels.interior_point import one_versus_one
from gridrun.selectors.base import Filter, Ranker, scores
from gridrun.selectors.embedded.elimination import eliminate
from gridrun.selectors.embedded.hyperplanes import fit_weights
from gridrun.selectors.filters.anova import Anova
from gridrun.selectors.filters.mean_gap import welch
from gridrun.selectors.statistics.copies import originals

# Divided by samples², these give how many of the last fits start from zero: see `eliminate`.
_RFE_COLD_WORK = 2**30  # nearly all, as its order is sensitive to where SMO starts
_SIGF_COLD_WORK = 2**21  # few, as the start only swaps near ties


@dataclass(frozen=True, kw_only=True)
class SvmRfe(Ranker):
    """Refits a linear SVM and drops the gene with the least squared weight, one at a time.

    `C` and the lack of scaling are those of the R package sigFeature. Interpreted: more classes
    sum the squared weights of the one-versus-one machines, as scikit-learn's `RFE` does.
    """

    cost = 500.0
    max_samples = MAX_SAMPLES

    C: Positive = 10.0

    def rank(self, train: Training, size: int) -> Indices:
        return eliminate(train, self.C, _RFE_COLD_WORK // len(train.y) ** 2)[:size]


@dataclass(frozen=True, kw_only=True)
class SigFeature(Ranker):
    """Refits a linear SVM and drops the gene with the largest p × Σ multiplier × expression.

    p is Welch's. The sum is the package's: it ignores the labels, so it is not the gene's weight,
    and it favours a gene with a negative mean. Use it on values that are not centred. Interpreted:
    more classes take p from the F-test, and sum over the one-versus-one machines. A gene without
    negative values counts as at least a hundredth of its mean in the support vectors.
    """

    cost = 200.0
    max_samples = MAX_SAMPLES

    C: Positive = 10.0

    def rank(self, train: Training, size: int) -> Indices:
        n_cold = _SIGF_COLD_WORK // len(train.y) ** 2
        return eliminate(train, self.C, n_cold, _p_values(train))[:size]


@dataclass(frozen=True, kw_only=True)
class SigFeatureOneShot(Filter):
    """One linear SVM's weight × Welch's p, smallest first: sigFeature in Hamraz et al. (2023).

    Interpreted: the weight's magnitude is used, and `C` and the lack of scaling are the package's.
    More classes take p from the F-test, and the norm of the one-versus-one machines' weights.
    """

    cost = 20.0

    C: Positive = 10.0

    def score(self, train: Training) -> Vector:
        weights = fit_weights(train.X, one_versus_one(train.y), self.C)
        return -np.linalg.norm(weights, axis=0)[originals(train)] * _p_values(train)


@shared
def _p_values(train: Training) -> Vector:
    n_samples, n_classes = len(train.y), len(train.counts)
    if n_classes == 2:
        t, degrees = welch(train)
        return 2 * stdtr(degrees[0], -np.abs(t[0]))
    F = np.maximum(scores(train, Anova()), 0)
    return fdtrc(n_classes - 1, max(n_samples - n_classes, 1), F)
