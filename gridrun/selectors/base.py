"""The contract for a selector. Subclass `Filter`, `Ranker` or `SubsetSelector`.

The base classes see to it that equal scores rank by column order and constant genes last.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.estimators import by_position
from gridrun.core.method import Method
from gridrun.core.outcome import Outcome
from gridrun.core.training import Training, moments, shared

_SAMPLE_STEP = 8


@dataclass(frozen=True, kw_only=True)
class Selector(Method):
    # Whether a smaller selection is the start of a larger one, so that one call serves all sizes.
    serves_all_sizes: ClassVar[bool] = False

    def select(self, train: Training, size: int) -> Indices:
        """At most `size` column numbers, best first. Only a `Ranker` must give them all."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Ranker(Selector):
    """Puts the genes in an order that does not depend on how many are asked for."""

    serves_all_sizes = True

    def rank(self, train: Training, size: int) -> Indices:
        """The best `size` columns, best first. No gene in `train` is constant."""
        raise NotImplementedError

    def select(self, train: Training, size: int) -> Indices:
        varies = moments(train).varies
        if varies.all():
            return self.rank(train, size)
        ranked = np.flatnonzero(varies)
        if len(ranked):
            ranked = ranked[self.rank(train.genes(ranked), min(size, len(ranked)))]
        return np.concatenate([ranked, np.flatnonzero(~varies)])[:size]


@dataclass(frozen=True, kw_only=True)
class Filter(Ranker):
    """Gives each gene a score."""

    def score(self, train: Training) -> Vector:
        """One score for each gene, higher being better. A constant gene's score is ignored."""
        raise NotImplementedError

    def select(self, train: Training, size: int) -> Indices:
        return best_first(scores(train, self), size)


@dataclass(frozen=True, kw_only=True)
class SubsetSelector(Selector):
    """Decides for itself how many genes to keep, among the best `size` of its `pool`."""

    pool: Ranker

    def choose(self, candidates: Training) -> Indices:
        """Any columns or none, best first. The candidates are in the pool's order and all vary."""
        raise NotImplementedError

    def select(self, train: Training, size: int) -> Indices:
        pool = select(self.pool, train, size)
        candidates = pool[moments(train).varies[pool]]
        if len(candidates) < 2:
            return pool[:1]
        return candidates[self.choose(train.genes(candidates))]


@dataclass(frozen=True, kw_only=True)
class AllGenes(Selector):
    """No selection: every gene, whatever size is asked for."""

    outcomes = (Outcome,)

    def select(self, train: Training, size: int) -> Indices:
        return np.arange(train.n_genes)


@shared
def scores(train: Training, method: Filter) -> Vector:
    """A filter's scores, with an undefined score below all others and constant genes below that."""
    with np.errstate(divide="ignore", invalid="ignore"):
        values = by_position(method.score(train)).astype(float, copy=False)
    if values.shape != (train.n_genes,):
        raise ValueError(f"gave scores of shape {values.shape} for {train.n_genes} genes")
    varies = moments(train).varies
    if varies.all() and values.min() > -np.inf:  # which NaN is not
        return values
    if np.isnan(values).all() and varies.any():
        raise ValueError("gave no gene a score")
    return np.where(varies, np.fmax(values, np.finfo(float).min), -np.inf)


def best_first(values: Vector, size: int) -> Indices:
    """The positions of the `size` highest values, with ties in their original order."""
    # A sample gives a bar that little more than `size` values pass. np.partition would be exact,
    # but is slow on the many ties that binning leaves.
    sample = np.sort(values[::_SAMPLE_STEP])
    bar = sample[max(len(sample) - int(1.2 * size / _SAMPLE_STEP) - 6, 0)]
    contenders = (values >= bar).nonzero()[0]
    if len(contenders) < size:
        contenders = np.flatnonzero(values >= np.sort(values)[-size:][0])
    return contenders[(-values[contenders]).argsort(kind="stable")[:size]]


def select(selector: Selector, train: Training, size: int) -> Indices:
    """Run a selector, and refuse an answer that breaks the contract."""
    genes = np.asarray(answer := selector.select(train, size))
    n_genes = train.n_genes
    if np.ma.is_masked(answer):
        raise ValueError("returned masked column numbers")
    if genes.size == 0:
        if selector.serves_all_sizes:
            raise ValueError("selected no genes")
        return np.empty(0, np.int64)
    if genes.ndim != 1 or genes.dtype.kind not in "iu" or genes.min() < 0 or genes.max() >= n_genes:
        raise ValueError(f"did not return column numbers from 0 to {n_genes - 1}")
    if np.bincount(genes).max() > 1:
        raise ValueError("selected the same gene more than once")
    too_many = len(genes) > size and not isinstance(selector, AllGenes)
    if too_many or (selector.serves_all_sizes and len(genes) < size):
        raise ValueError(f"selected {len(genes)} genes where {size} were asked for")
    return genes.astype(np.int64, copy=False)
