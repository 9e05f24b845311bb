"""The training rows of one fold: all that a method may learn from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.jit import kernel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Training:
    """Preprocessed training rows. Methods share them and must not write to them."""

    X: Matrix  # finite
    y: Indices  # class numbers from 0, each of which occurs
    seed: int = 0  # the source of all of a method's randomness; below 2**32
    groups: Indices | None = None  # rows with the same number stay together in an inner split
    classes: tuple[str, ...] = ()  # their names, where they have any
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def counts(self) -> Indices:
        """The number of rows in each class."""
        return np.bincount(self.y)

    def genes(self, columns: Indices) -> "Training":
        """The same rows with only these genes, in this order."""
        return replace(self, X=self.X.take(columns, axis=1))

    def rows(self, rows: Indices) -> "Training":
        """Only these rows, which must hold every class."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)

    def __reduce__(self) -> tuple[Any, ...]:
        return Training, (self.X, self.y, self.seed, self.groups, self.classes)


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


class Moments(NamedTuple):
    means: Matrix  # classes × genes
    squares: Matrix  # classes × genes: summed squared deviations, exactly 0 where there are none
    varies: Mask  # by gene: not constant over all the rows


@shared
def moments(train: Training) -> Moments:
    """Each class's means and spreads, in one pass over the rows."""
    return Moments(*_moments(train.X, train.y, len(train.counts)))


class Between(NamedTuple):
    grand_mean: Vector
    squares: Vector  # each class mean's squared deviation from it, summed over the rows


@shared
def between_classes(train: Training) -> Between:
    return Between(*_between(moments(train).means, train.counts))


def spreads(train: Training) -> Vector:
    """Each gene's summed squared deviations from its mean."""
    return moments(train).squares.sum(axis=0) + between_classes(train).squares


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
def _moments(X: Matrix, y: Indices, n_classes: int) -> tuple[Matrix, Matrix, Mask]:
    n_samples, n_genes = X.shape
    means = np.zeros((n_classes, n_genes))
    squares = np.zeros((n_classes, n_genes))
    varies = np.zeros(n_genes, np.bool_)
    rows = np.zeros(n_samples + 4, np.int64)
    for label in range(n_classes):
        total, square = means[label], squares[label]
        count = 0
        for row in range(n_samples):
            rows[count] = row
            count += y[row] == label
        # Deviations from the class's first row avoid cancellation without a second pass.
        origin = X[rows[0]]
        rows[count:].fill(rows[0])  # which adds nothing to the last four
        for i in range(1, count, 4):  # four rows at a time quarter the writes
            a, b, c, d = X[rows[i]], X[rows[i + 1]], X[rows[i + 2]], X[rows[i + 3]]
            for gene in range(n_genes):
                zero = origin[gene]
                p, q, r, s = a[gene] - zero, b[gene] - zero, c[gene] - zero, d[gene] - zero
                total[gene] += (p + q) + (r + s)
                square[gene] += (p * p + q * q) + (r * r + s * s)
        first = X[0]
        for gene in range(n_genes):
            varies[gene] |= (square[gene] > 0) | (origin[gene] != first[gene])
        for gene in range(n_genes):
            shift = total[gene] / count
            square[gene] = max(square[gene] - total[gene] * shift, 0.0)
            total[gene] = origin[gene] + shift
    return means, squares, varies
