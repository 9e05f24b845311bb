"""A ranking that favours genes whose classes differ alike in every cohort."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix
from gridrun.core.method import NonNegative
from gridrun.core.training import Training
from gridrun.selectors.filters.round_robin import RoundRobin, moderated_deviations
from gridrun.selectors.statistics.contrast import contrasted_classes


@dataclass(frozen=True, kw_only=True)
class AcrossCohorts(RoundRobin):
    """`RoundRobin`, with each class compared with the others within each cohort.

    The cohorts' gaps are pooled as in a random-effects meta-analysis (DerSimonian and Laird 1986).
    Their variance beyond chance, times `disagreement`, is added to the gene's own variance.
    """

    cost = 5.0

    disagreement: NonNegative = 10.0

    def merits(self, train: Training) -> Matrix:
        cohort, n_classes = train.samples.cohort, len(train.counts)
        if cohort is None:
            return super().merits(train)
        cells = np.unique(cohort, return_inverse=True)[1] * n_classes + train.y
        counts = np.bincount(cells, minlength=(cells.max() // n_classes + 1) * n_classes)
        shares = (cells == np.arange(len(counts))[:, None]) / np.maximum(counts, 1)[:, None]
        means = (shares @ train.X).reshape(-1, n_classes, train.n_genes)
        counts, variance = counts.reshape(-1, n_classes), moderated_deviations(train) ** 2

        merits = []
        for label in np.arange(n_classes)[contrasted_classes(train)]:
            others = (counts > 0) & (np.arange(n_classes) != label)
            if not (both := (counts[:, label] > 0) & others.any(axis=1)).any():
                continue
            contrast = np.eye(n_classes)[label] - others[both] / others[both].sum(1, keepdims=True)
            gaps = np.einsum("ck,ckg->cg", contrast, means[both]) / np.sqrt(variance)
            precision = 1 / (contrast**2 / np.maximum(counts[both], 1)).sum(axis=1)
            total = precision.sum()
            pooled = precision @ gaps / total
            excess = precision @ (gaps - pooled) ** 2 - (len(gaps) - 1)
            between = np.maximum(excess, 0) / max(total - precision @ precision / total, 1e-9)
            weights = 1 / (1 / precision[:, None] + between)
            gap = np.average(gaps, axis=0, weights=weights)
            merits.append(np.abs(gap) / np.sqrt(1 + self.disagreement * between))
        return np.array(merits) if merits else super().merits(train)
