"""The training rows of one fold: all that a method may learn from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Strings, Vector
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.kernels.jit import kernel
from gridrun.kernels.scaled import NEGLIGIBLE, Scaled, scale

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class GeneNames(NamedTuple):
    ids: Strings
    symbols: Strings  # the ids, where there are none


@dataclass(frozen=True, eq=False)
class Training:
    """Preprocessed training rows. Methods share them and must not write to them."""

    source: Matrix | Scaled  # finite
    samples: Samples
    seed: int = 0  # the source of all of a method's randomness; below 2**32
    # What the last step multiplied each gene by, if it rescaled them. It hides their own spreads.
    factors: Vector | None = None
    names: GeneNames | None = None  # only for methods that declare `needs_names`
    # For rows that `genes` gave: the same rows with every gene, and these genes' columns there.
    taken_from: tuple["Training", Indices] | None = field(default=None, repr=False)
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, X: Matrix, y: Indices, seed: int = 0, groups: Indices | None = None) -> Self:
        """From plain arrays, where `y` numbers the classes from 0."""
        return cls(X, Samples(Classes(y), groups), seed)

    @property
    def y(self) -> np.ndarray:
        """The outcome's values. Of classes, their numbers from 0, each of which occurs."""
        return self.samples.outcome.values

    @property
    def groups(self) -> Indices | None:
        """Rows with the same number must stay together in an inner split."""
        return self.samples.groups

    @property  # on Python 3.11, a cached one would make all threads queue for one lock
    def X(self) -> Matrix:
        """Samples × genes."""
        return _whole(self) if isinstance(self.source, Scaled) else self.source

    @property
    def unscaled(self) -> tuple[Matrix, Indices]:
        """A matrix, and its rows that equal `X` but for each gene's origin and unit."""
        if isinstance(self.source, Scaled):
            return self.source.values, self.source.rows
        return self.source, np.arange(len(self.y))

    @property
    def n_genes(self) -> int:
        return (self.source.room if isinstance(self.source, Scaled) else self.source).shape[1]

    @cached_property
    def counts(self) -> Indices:
        """The number of rows in each class. An outcome with no classes counts as one."""
        return np.bincount(self.samples.outcome.codes)

    def genes(self, columns: Indices) -> "Training":
        """The same rows with only these genes, in this order."""
        source = self.source
        taken = source.take(columns) if isinstance(source, Scaled) else source.take(columns, axis=1)
        factors = None if self.factors is None else self.factors[columns]
        names = self.names and GeneNames(*(each[columns] for each in self.names))
        whole, places = self.taken_from or (self, None)
        taken_from = whole, columns if places is None else places[columns]
        return Training(taken, self.samples, self.seed, factors, names, taken_from)

    def rows(self, rows: Indices) -> "Training":
        """Only these rows, which must hold every class."""
        return Training(self.X[rows], self.samples.take(rows), self.seed, self.factors, self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Training, (self.X, self.samples, self.seed, self.factors, self.names)


def shared(
    compute: Callable[Concatenate[Training, Arguments], Result],
) -> Callable[Concatenate[Training, Arguments], Result]:
    """Compute once for each `Training` and arguments, however many methods ask."""

    @wraps(compute)
    def recall(train: Training, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        # A plug-in need not be hashable, and may differ from another that it equals.
        arguments = [id(arg) if getattr(arg, "has_plugin", False) else arg for arg in args]
        key = (compute, *arguments, *kwargs.items())
        if key not in train._shared:
            train._shared[key] = compute(train, *args, **kwargs)
        return train._shared[key]

    return recall


@shared
def _whole(train: Training) -> Matrix:
    assert isinstance(train.source, Scaled)
    return train.source.whole()


class Moments(NamedTuple):
    means: Matrix  # classes × genes
    squares: Matrix  # classes × genes: summed squared deviations, exactly 0 where there are none
    varies: Mask  # by gene: not constant over all the rows


@shared
def moments(train: Training) -> Moments:
    """Each class's means and spreads, in one pass over the rows."""
    source = train.source
    origin, factor = (source.origin, source.factor) if isinstance(source, Scaled) else (None, None)
    codes = train.samples.outcome.codes
    return Moments(*_moments(*train.unscaled, origin, factor, codes, len(train.counts)))


class Between(NamedTuple):
    grand_mean: Vector
    squares: Vector  # each class mean's squared deviation from it, summed over the rows


@shared
def between_classes(train: Training) -> Between:
    return Between(*_between(moments(train).means, train.counts))


def spreads(train: Training) -> Vector:
    """Each gene's summed squared deviations from its mean."""
    return moments(train).squares.sum(axis=0) + between_classes(train).squares


def prominence(train: Training) -> Vector:
    """From 0 to 1: each gene's spread before any rescaling, over that plus the median spread.

    Genes that hardly vary are mostly noise, however well they happen to follow the outcome.
    """
    varies = moments(train).varies
    own = np.sqrt(spreads(train)) / (1 if train.factors is None else train.factors) * varies
    return own / (own + (np.median(own[varies]) if varies.any() else 1))


@kernel
def _between(means: Matrix, counts: Indices) -> tuple[Vector, Vector]:
    # Not a matrix product, whose rounding differs between columns and would break ties.
    n_classes, n_genes = means.shape
    grand_mean, squares = np.zeros(n_genes), np.zeros(n_genes)
    for label in range(n_classes):
        share = counts[label] / counts.sum()
        for gene in range(n_genes):
            grand_mean[gene] += share * means[label, gene]
    for label in range(n_classes):
        count = counts[label]
        for gene in range(n_genes):
            squares[gene] += count * (means[label, gene] - grand_mean[gene]) ** 2
    return grand_mean, squares


@kernel
def _moments(
    X: Matrix,
    rows: Indices,
    origin: Vector | None,
    factor: Vector | None,
    y: Indices,
    n_classes: int,
) -> tuple[Matrix, Matrix, Mask]:
    n_genes = X.shape[1]
    means = np.zeros((n_classes, n_genes))
    squares = np.zeros((n_classes, n_genes))
    varies = np.zeros(n_genes, np.bool_)
    own, base = np.zeros(len(rows) + 4, np.int64), np.empty(n_genes)
    for label in range(n_classes):
        total, square = means[label], squares[label]
        count = 0
        for place in range(len(rows)):
            own[count] = rows[place]
            count += y[place] == label
        # Deviations from the class's first row avoid cancellation without a second pass.
        a = X[own[0]]
        for gene in range(n_genes):
            base[gene] = scale(a[gene], gene, origin, factor)
        own[count:].fill(own[0])  # which adds nothing to the last four
        for i in range(1, count, 4):  # four rows at a time quarter the writes
            a, b, c, d = X[own[i]], X[own[i + 1]], X[own[i + 2]], X[own[i + 3]]
            for gene in range(n_genes):
                p = scale(a[gene], gene, origin, factor) - base[gene]
                q = scale(b[gene], gene, origin, factor) - base[gene]
                r = scale(c[gene], gene, origin, factor) - base[gene]
                s = scale(d[gene], gene, origin, factor) - base[gene]
                total[gene] += (p + q) + (r + s)
                square[gene] += (p * p + q * q) + (r * r + s * s)
        first = X[rows[0]]
        for gene in range(n_genes):
            differs = abs(base[gene] - scale(first[gene], gene, origin, factor)) > NEGLIGIBLE
            varies[gene] |= (square[gene] > NEGLIGIBLE**2) | differs
        for gene in range(n_genes):
            shift = total[gene] / count
            square[gene] = max(square[gene] - total[gene] * shift, 0.0)
            total[gene] = base[gene] + shift
    return means, squares, varies
