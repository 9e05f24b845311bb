"""Entropy from counts."""

from functools import lru_cache

import numpy as np

from gridrun.arrays import Vector


@lru_cache(maxsize=8)
def entropy_terms(n_samples: int) -> Vector:
    """c·log₂c for every count c. A table's entropy times n is `terms[n] - terms[cells].sum()`.

    The terms are rounded until their sums are exact. Tables that differ only in the order of
    their cells then tie exactly, as they should.
    """
    counts = np.arange(n_samples + 1)
    terms = counts * np.log2(np.maximum(counts, 1))
    grain = 4 * np.spacing(terms[-1] + 1)
    return np.round(terms / grain) * grain
