"""Genes without what the covariates explain of them."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.folds import Fold, stratified_folds
from gridrun.core.training import Training
from gridrun.covariates.encoding import Encoding, centred

INNER_FOLDS = 5


class Adjustment(NamedTuple):
    """Each gene's least-squares regression on the covariates. The outcome has no part in it."""

    centre: Vector
    slopes: Matrix  # covariates × genes
    shift: Vector  # keeps each gene's least training value, for methods that take no negative one

    def apply(self, X: Matrix, covariates: Matrix) -> Matrix:
        return X - centred(covariates, self.centre) @ self.slopes + self.shift

    def genes(self, columns: Indices) -> Self:
        return self._replace(slopes=self.slopes[:, columns], shift=self.shift[columns])


def adjusted(train: Training) -> tuple[Training, Adjustment]:
    """The rows with adjusted genes and no covariates, and how to adjust other rows."""
    X, covariates = train.X, train.samples.covariates
    assert covariates is not None
    encoding, lowest = Encoding.of(covariates), X.min(axis=0)
    columns, rest = encoding.apply(covariates), X - lowest  # a constant gene stays exactly so
    slopes = columns.T @ rest / len(X)
    rest -= columns @ slopes
    drop = rest.min(axis=0)
    rest -= drop
    rest += lowest
    without = replace(train, source=rest, samples=replace(train.samples, covariates=None))
    return without, Adjustment(encoding.centre, encoding.basis @ slopes, -drop)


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
    inner, adjustment = adjusted(inner)
    return inner, adjustment.apply(test, train.samples.covariates[fold.test])
