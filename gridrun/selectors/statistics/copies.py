"""Finding identical genes, so that chance and rounding do not rank them differently."""

import numpy as np

from gridrun.arrays import Indices
from gridrun.core.training import Training, moments, shared


@shared
def originals(train: Training) -> Indices:
    """For each gene, the first column with the same values."""
    # Only genes with the same class means can be identical, and few have them.
    prints = sum(np.pi**-label * means for label, means in enumerate(moments(train).means))
    _, kinds, counts = np.unique(prints, return_inverse=True, return_counts=True)
    first = np.arange(len(kinds))
    seen: dict[bytes, int] = {}
    for gene in np.flatnonzero(counts[kinds] > 1).tolist():
        first[gene] = seen.setdefault(train.X[:, gene].tobytes(), gene)
    return first


def without_copies(train: Training) -> tuple[Training, Indices]:
    """The first of each set of identical genes, and each gene's column among those."""
    first = originals(train)
    distinct = first == np.arange(len(first))
    if distinct.all():
        return train, first
    return train.genes(np.flatnonzero(distinct)), np.cumsum(distinct)[first] - 1


def earlier_copies_first(train: Training, ranking: Indices) -> Indices:
    """The same ranking, whole or not, with identical genes taking their ranks in column order."""
    first = originals(train)
    by_original, ranks = np.argsort(first, kind="stable"), np.argsort(first[ranking], kind="stable")
    wanted = first[ranking[ranks]]
    turn = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    result = np.empty_like(ranking)
    result[ranks] = by_original[np.searchsorted(first[by_original], wanted) + turn]
    return result
