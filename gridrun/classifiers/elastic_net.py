"""Logistic, linear or Cox regression with an elastic-net penalty (Zou and Hastie 2005)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Indices
from gridrun.classifiers.elastic_path import SHARES, elastic_path
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.losses import loss_of
from gridrun.classifiers.tuned import inner_splits
from gridrun.core.method import Folds, Ratio, Share
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.core.training import Training
from gridrun.kernels.elastic_path import Step

_LEAST_PROBABILITY = 1e-5  # glmnet's floor, which keeps one sample from deciding the penalty
_PATIENCE = 10  # penalties


@dataclass(frozen=True, kw_only=True)
class ElasticNet(Linear):
    """glmnet's model, with any classes weighed equally.

    `penalty` is a share of the least penalty that keeps every gene out. Left unset, it is the one
    with the least deviance in inner `folds`, or the lowest if no class can be split.
    """

    cost = 5000.0
    outcomes = (Outcome,)

    l1_ratio: Ratio = 0.5
    penalty: Share | None = None
    folds: Folds = 10

    def hyperplanes(self, train: Training) -> Hyperplanes:
        penalty = self.penalty or self.best_penalty(train)
        shares = np.append(SHARES[penalty < SHARES], penalty)
        *_, step = elastic_path(train, self.l1_ratio, shares)
        weights = np.zeros((len(step.intercepts), train.n_genes))
        weights[:, step.genes] = step.weights.T
        if isinstance(train.samples.outcome, Classes):
            return Hyperplanes(weights, step.intercepts, "softmax")
        loss = loss_of(train)
        return Hyperplanes(weights * loss.unit, loss.origin + step.intercepts * loss.unit, "value")

    def best_penalty(self, train: Training) -> float:
        """The share with the least cross-validated deviance, and the lowest of any that tie."""
        held_out, ends = _TUNING[type(train.samples.outcome)]
        for end in ends:
            losses = np.zeros(end)
            for trained, tested in inner_splits(train, self.folds):
                inner = train.rows(trained)
                path = elastic_path(inner, self.l1_ratio, SHARES[:end])
                losses += list(held_out(train, inner, trained, tested, path))
            if (best := np.flatnonzero(losses == losses.min())[-1]) < end - _PATIENCE:
                break
        return float(SHARES[best])


def _log_losses(
    train: Training, inner: Training, trained: Indices, tested: Indices, path: Iterator[Step]
) -> Iterator[float]:
    X, y = train.X[tested], train.y[tested]
    for step in path:
        model = Hyperplanes(step.weights.T, step.intercepts, "softmax")
        own = model.predict(X[:, step.genes]).scores[np.arange(len(y)), y]
        yield -np.log(np.maximum(own, _LEAST_PROBABILITY)) @ (1 / train.counts[y])


def _added_losses(
    train: Training, inner: Training, trained: Indices, tested: Indices, path: Iterator[Step]
) -> Iterator[float]:
    """What the tested rows add to the loss of the rest (Verweij and van Houwelingen 1993)."""
    whole, part, genes = loss_of(train), loss_of(inner), None
    for step in path:
        if step.genes is not genes:  # they change only between stretches
            genes, X = step.genes, train.X.take(step.genes, axis=1)
        values = X @ step.weights[:, 0] + step.intercepts[0]
        predicted = (part.origin - whole.origin + part.unit * values) / whole.unit
        yield whole.at(predicted)[1] - part.at(values[trained])[1] * (part.unit / whole.unit) ** 2


# The end of a Cox path is slow and overfits, so it is followed only while the deviance improves.
_TUNING = {
    Classes: (_log_losses, [len(SHARES)]),
    Number: (_added_losses, [len(SHARES)]),
    Survival: (_added_losses, [30, 50, len(SHARES)]),
}
