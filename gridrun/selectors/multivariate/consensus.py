"""What several selectors agree on, over resamples of the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.errors import InputError
from gridrun.core.folds import stratified_folds
from gridrun.core.method import Count
from gridrun.core.training import Training, moments, shared
from gridrun.selectors.base import Selector, best_first, select

_PARTS = 5  # a resample leaves out one part
_DAMPING = 10  # a first place counts twice as much as an eleventh
_LEAST_DEPTH = 64


@dataclass(frozen=True, kw_only=True)
class Consensus(Selector):
    """Reciprocal rank fusion: each member, on each resample, gives 1 / (10 + place) to its genes.

    A resample is a stratified four fifths of the rows that keeps groups whole. Members rank the
    first of 64, 256, 1024, ... genes that covers the size asked for, and places count from 0.
    """

    cost = 10.0

    members: tuple[Selector, ...]
    resamples: Count = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.members:
            raise InputError("members must name at least one selector.")

    def select(self, train: Training, size: int) -> Indices:
        points = _points(train, self, min(depth_for(size), train.n_genes))
        ranked = best_first(np.where(moments(train).varies, points, -1.0), size)
        return ranked[points[ranked] > 0]


@shared
def _points(train: Training, method: Consensus, depth: int) -> Vector:
    points = np.zeros(train.n_genes)
    for resample in islice(resamples(train, _PARTS), method.resamples):
        for member in method.members:
            genes = select(member, resample, depth)
            points[genes] += 1 / (_DAMPING + np.arange(len(genes)))
    return points


def depth_for(size: int) -> int:
    """How many genes to rank for a selection of `size`: few values, so that sizes share work."""
    depth = _LEAST_DEPTH
    while depth < size:
        depth *= 4
    return depth


def resamples(train: Training, n_parts: int) -> Iterator[Training]:
    """Without end, the rows less one of `n_parts`, with every class present and groups whole."""
    random, units = np.random.RandomState(train.seed), train.samples.units
    while True:
        parts = stratified_folds(train.y, n_parts, random, train.groups)
        for part in range(n_parts):
            kept = parts != part
            lost = np.bincount(train.y[kept], minlength=len(train.counts)) == 0
            rows = train.rows(np.flatnonzero(kept | np.isin(units, units[lost[train.y]])))
            yield replace(rows, seed=int(random.randint(2**31)))
