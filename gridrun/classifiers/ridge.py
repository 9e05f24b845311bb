"""Ridge regression (Hoerl and Kennard 1970), and Cox's model with a ridge penalty."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.losses import Loss, loss_of
from gridrun.core.method import Positive
from gridrun.core.outcome import Number, Survival
from gridrun.core.training import Training, moments
from gridrun.kernels.gram import in_span_of_rows, weights_of_genes

_MAX_STEPS = 50


@dataclass(frozen=True, kw_only=True)
class Ridge(Linear):
    """Minimises the mean loss on standardised genes, plus `penalty` × half the squared weights."""

    cost = 100.0
    outcomes = (Survival, Number)

    penalty: Positive = 1.0

    def hyperplanes(self, train: Training) -> Hyperplanes:
        (means,), (squares,), varies = moments(train)
        scales = np.where(varies, squares / len(train.y), np.inf) ** -0.5
        Z, loss = (train.X - means) * scales, loss_of(train)
        if train.n_genes > len(Z):
            root, _ = in_span_of_rows(Z, Z[:1])
            weights = weights_of_genes(Z, root, newton(root, loss, self.penalty))
        else:
            weights = newton(Z, loss, self.penalty)
        weights = weights[None] * scales * loss.unit
        return Hyperplanes(weights, loss.origin - weights @ means, "value")


def newton(Z: Matrix, loss: Loss, penalty: float) -> Vector:
    """The weights of the centred columns of `Z`."""
    weights, ridge = np.zeros(Z.shape[1]), penalty * len(Z)
    residuals, objective = loss.at(Z @ weights)
    for _ in range(_MAX_STEPS):
        gradient = residuals @ Z - ridge * weights
        hessian = loss.curvature(Z @ weights, Z) + ridge * np.eye(len(weights))
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-10:
            break
        for _ in range(_MAX_STEPS):
            residuals, lowered = loss.at(Z @ (trial := weights + step))
            if (lowered := lowered + ridge * trial @ trial / 2) <= objective:
                break
            step /= 2
        weights, objective = trial, lowered
    return weights + step
