"""The elastic net's path, on standardised genes and with the classes weighed equally."""

from collections.abc import Iterator

import numpy as np

from gridrun.arrays import Vector
from gridrun.core.training import Training, moments
from gridrun.kernels.elastic_path import Problem, Step, fit_path

SHARES = np.geomspace(1, 0.01, 100)[1:]  # of the least penalty that keeps every gene out


def elastic_path(train: Training, l1_ratio: float, shares: Vector = SHARES) -> Iterator[Step]:
    """The model at each of the falling `shares`: a logit for each class, or of two for class 1."""
    n_classes = len(train.counts)
    means, squares, varies = moments(train)
    variances = (squares / train.counts[:, None]).mean(axis=0) + means.var(axis=0)
    problem = Problem(
        train.X,
        centres=means.mean(axis=0),
        scales=np.where(varies & (variances > 0), variances, np.inf) ** -0.5,
        targets=np.eye(n_classes)[int(n_classes == 2) :, train.y],
        row_weights=1 / (n_classes * train.counts[train.y]),
    )
    return fit_path(problem, l1_ratio, shares)
