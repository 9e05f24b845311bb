"""The elastic net's path, on standardised genes and with any classes weighed equally."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridrun.arrays import Vector
from gridrun.classifiers.losses import PartialLikelihood, SquaredError
from gridrun.core.outcome import Classes, Number, Survival
from gridrun.core.training import Training, moments
from gridrun.kernels.elastic_path import (
    Problem,
    Step,
    cox_stretch,
    fit_path,
    linear_stretch,
    logistic_stretch,
)

SHARES = np.geomspace(1, 0.01, 100)[1:]  # of the least penalty that keeps every gene out


def elastic_path(train: Training, l1_ratio: float, shares: Vector = SHARES) -> Iterator[Step]:
    """The model at each of the falling `shares`, on the scale of the outcome's loss.

    Of classes, there is a logit for each, or of two for class 1.
    """
    means, squares, varies = moments(train)
    variances = (squares / train.counts[:, None]).mean(axis=0) + means.var(axis=0)
    problem = Problem(
        train.X,
        centres=means.mean(axis=0),
        scales=np.where(varies & (variances > 0), variances, np.inf) ** -0.5,
        row_weights=1 / (len(train.counts) * train.counts[train.samples.outcome.codes]),
        **_FAMILIES[type(train.samples.outcome)](train),
    )
    return fit_path(problem, l1_ratio, shares)


def _logistic(train: Training) -> dict[str, Any]:
    n_classes = len(train.counts)
    return {"solve": logistic_stretch, "targets": np.eye(n_classes)[int(n_classes == 2) :, train.y]}


def _linear(train: Training) -> dict[str, Any]:
    return {"solve": linear_stretch, "targets": SquaredError.of(train.samples).y[None]}


def _cox(train: Training) -> dict[str, Any]:
    loss = PartialLikelihood.of(train.samples)
    residuals, _ = loss.at(np.zeros(len(train.y)))
    return {"solve": cox_stretch, "targets": residuals[None], "risk_sets": loss.sets}


_FAMILIES = {Classes: _logistic, Number: _linear, Survival: _cox}
