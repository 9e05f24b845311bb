"""SVM-RFE (Guyon et al. 2002)."""

from dataclasses import dataclass

from gridrun.arrays import Indices
from gridrun.core.method import Positive
from gridrun.core.training import Training
from gridrun.kernels.gram import MAX_SAMPLES
from gridrun.selectors.base import Ranker
from gridrun.selectors.embedded.elimination import eliminate

# Fits from zero × samples². The order is sensitive to SMO's start, so nearly all fits are cold.
_COLD_WORK = 2**30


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
        return eliminate(train, self.C, _COLD_WORK // len(train.y) ** 2)[:size]
