"""SVM-mRMRe (El Kafrawy et al. 2021)."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices
from gridrun.core.method import Count, Positive
from gridrun.core.training import Training
from gridrun.selectors.base import Ranker, best_first
from gridrun.selectors.embedded.hyperplanes import standardised_weights
from gridrun.selectors.multivariate.mrmre import Mrmre
from gridrun.selectors.statistics.copies import earlier_copies_first


@dataclass(frozen=True, kw_only=True)
class SvmMrmre(Ranker):
    """The mRMR ensemble, run on the genes to which a linear SVM gives the largest weights.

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
