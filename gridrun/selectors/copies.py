"""Scoring genes that repeat one another, for methods that would share the credit among them."""

import numpy as np

from gridrun.arrays import Indices
from gridrun.training import Training, moments, shared


@shared
def without_copies(train: Training) -> tuple[Training, Indices]:
    """The first of each set of identical genes, and each gene's column among those."""
    n_genes = train.X.shape[1]
    # Only genes whose first class has the same mean can be identical, and few do.
    _, kinds, counts = np.unique(moments(train).means[0], return_inverse=True, return_counts=True)
    originals = np.arange(n_genes)
    seen: dict[bytes, int] = {}
    for gene in np.flatnonzero(counts[kinds] > 1).tolist():
        originals[gene] = seen.setdefault(train.X[:, gene].tobytes(), gene)
    distinct, columns = np.unique(originals, return_inverse=True)
    return train.genes(distinct), columns
