"""sigFeature (Das et al. 2020): as its R package runs, and as Hamraz et al. (2023) describe it."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Positive
from gridrun.core.training import Training, shared
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.kernels.interior_point import one_versus_one
from gridrun.selectors.base import Filter, Ranker, scores
from gridrun.selectors.embedded.elimination import eliminate
from gridrun.selectors.embedded.hyperplanes import fit_weights
from gridrun.selectors.filters.anova import Anova
from gridrun.selectors.filters.ttest import welch
from gridrun.selectors.statistics.copies import originals

# Fits from zero × samples². SMO's start only swaps near ties, so few fits need be cold.
_COLD_WORK = 2**21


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
        return eliminate(train, self.C, _COLD_WORK // len(train.y) ** 2, _p_values(train))[:size]


@dataclass(frozen=True, kw_only=True)
class SigFeatureOneShot(Filter):
    """One linear SVM's weight × Welch's p, smallest first.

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
    from scipy.special import fdtrc, stdtr

    n_samples, n_classes = len(train.y), len(train.counts)
    if n_classes == 2:
        t, degrees = welch(train)
        return 2 * stdtr(degrees[0], -np.abs(t[0]))
    F = np.maximum(scores(train, Anova()), 0)
    return fdtrc(n_classes - 1, max(n_samples - n_classes, 1), F)
