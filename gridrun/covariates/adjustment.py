"""Genes without what the covariates explain of them."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector, row_blocks, row_spans
from gridrun.core.folds import Fold, stratified_folds
from gridrun.core.training import Training
from gridrun.covariates.encoding import Encoding, centred
from gridrun.preprocess.scaling import extremes

INNER_FOLDS = 5


class Adjustment(NamedTuple):
    """Each gene's least-squares regression on the covariates. The outcome has no part in it."""

    centre: Vector
    slopes: Matrix  # covariates × genes
    shift: Vector  # keeps each gene's least training value, for methods that take no negative one

    def apply(self, X: Matrix, covariates: Matrix) -> Matrix:
        rest = centred(covariates, self.centre) @ -self.slopes
        rest += X
        rest += self.shift
        return rest

    def genes(self, columns: Indices) -> Self:
        return self._replace(slopes=self.slopes[:, columns], shift=self.shift[columns])


def adjusted(train: Training, in_place: bool = False) -> tuple[Training, Adjustment]:
    """The rows with adjusted genes and no covariates, and how to adjust other rows."""
    X, covariates = train.X, train.samples.covariates
    assert covariates is not None
    encoding, (lowest, highest) = Encoding.of(covariates), extremes(X)
    columns, rest = encoding.apply(covariates), X if in_place else np.empty(X.shape)
    slopes = columns.T @ X / len(X) * (highest > lowest)  # a constant gene stays exactly so
    for span in row_spans(X):
        np.subtract(X[span], columns[span] @ slopes, out=rest[span])
    least = rest.min(axis=0)
    for block in row_blocks(rest):
        block -= least
        block += lowest
    without = replace(train, source=rest, samples=replace(train.samples, covariates=None))
    return without, Adjustment(encoding.centre, encoding.basis @ slopes, lowest - least)


def inner_folds(train: Training) -> list[Fold]:
    """Folds of the training rows, less any that would leave part of the outcome untrained."""
    samples, random = train.samples, np.random.RandomState(train.seed)
    numbers = stratified_folds(samples.outcome.strata, INNER_FOLDS, random, samples.groups)
    return [
        Fold(train.seed + int(number), 0, np.flatnonzero(numbers == number))
        for number in np.unique(numbers)
        if len(rest := samples.take(numbers != number)) and not rest.outcome.lacking(rest.units, 1)
    ]


def split(train: Training, fold: Fold) -> tuple[Training, Matrix]:
    """An inner fold's training and test rows, adjusted for any covariates by the former alone."""
    inner, test = train.rows(np.delete(np.arange(len(train.y)), fold.test)), train.X[fold.test]
    if train.samples.covariates is None:
        return inner, test
    inner, adjustment = adjusted(inner, in_place=True)  # `rows` has made a copy
    return inner, adjustment.apply(test, train.samples.covariates[fold.test])
