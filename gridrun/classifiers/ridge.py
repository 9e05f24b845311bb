"""Ridge regression (Hoerl and Kennard 1970), and Cox's model with a ridge penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor
from scipy.linalg.lapack import dpotrs

from gridrun.arrays import Matrix, Vector
from gridrun.classifiers.linear import Hyperplanes, Linear
from gridrun.classifiers.losses import Loss, PartialLikelihood, loss_of
from gridrun.core.method import Positive
from gridrun.core.outcome import Number, Survival
from gridrun.core.training import Training, moments
from gridrun.kernels.cox_ridge import descend
from gridrun.kernels.gram import in_span_of_rows, weights_of_genes

_MAX_STEPS, _CONVERGED = 100, 1e-10
_ROUNDING = 1e-12  # of a loss over many rows, in which a smaller gain cannot be seen
_SIZES, _RIDGE_PER_GENE = (5, 20, 50, 100), 10.0


@dataclass(frozen=True, kw_only=True)
class Ridge(Linear):
    """Minimises the mean loss on standardised genes, plus `penalty` × half the squared weights.

    Left unset, `penalty` is genes / samples, which expects as much signal as noise. It is not
    tuned, because on genes that were selected from the same rows, tuning finds far too little.
    """

    cost = 100.0
    outcomes = (Survival, Number)

    penalty: Positive | None = None

    def hyperplanes(self, train: Training) -> Hyperplanes:
        ridge = self.penalty * len(train.y) if self.penalty else train.n_genes
        return in_own_units(train, ridge_weights(standardised(train), loss_of(train), ridge))


@dataclass(frozen=True, kw_only=True)
class AveragedCox(Linear):
    """The mean of ridge Cox models on the first 5, 20, 50 and 100 genes, and on all of them.

    Events are few and noisy, so the penalty is heavy and nothing is tuned. Each model is divided
    by the spread of its risks, which gives each an equal say.
    """

    cost = 200.0
    outcomes = (Survival,)
    prefers_largest = True

    def hyperplanes(self, train: Training) -> Hyperplanes:
        Z, weights = standardised(train), np.zeros(train.n_genes)
        sizes = [size for size in _SIZES if size < train.n_genes] + [train.n_genes]
        for size in sizes:
            panel = np.ascontiguousarray(Z[:, :size])
            own = ridge_weights(panel, loss_of(train), _RIDGE_PER_GENE * size)
            weights[:size] += own / (len(sizes) * (panel @ own).std() or 1)
        return in_own_units(train, weights)


def standardised(train: Training) -> Matrix:
    """A constant gene is 0 throughout."""
    Z = train.X - moments(train).means
    Z *= _scales(train)
    return Z


def in_own_units(train: Training, weights: Vector) -> Hyperplanes:
    """From the weights of the `standardised` genes, on the scale of the loss."""
    loss = loss_of(train)
    own = weights[None] * _scales(train) * loss.unit
    return Hyperplanes(own, loss.origin - own @ moments(train).means[0], "value")


def ridge_weights(Z: Matrix, loss: Loss, ridge: float) -> Vector:
    """For the centred columns of `Z`, the least loss plus `ridge` × half the squared weights."""
    if Z.shape[1] > 2 * len(Z):
        span, _ = in_span_of_rows(Z, Z[:1])
        return weights_of_genes(Z, span, ridge_weights(span, loss, ridge))
    weights = np.zeros(Z.shape[1])
    if isinstance(loss, PartialLikelihood) and descend(loss.sets, Z, float(ridge), weights):
        return weights
    return _by_newton(Z, loss, ridge)


def _by_newton(Z: Matrix, loss: Loss, ridge: float) -> Vector:
    weights, values = np.zeros(Z.shape[1]), np.zeros(len(Z))
    residuals, objective = loss.at(values)
    root, gain = None, np.inf
    for _ in range(_MAX_STEPS):  # a Hessian is kept while it serves well
        if root is None:
            hessian = loss.curvature(values, Z)
            hessian.flat[:: len(weights) + 1] += ridge
            root, _ = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
        gradient = residuals @ Z - ridge * weights
        step, _ = dpotrs(root, gradient)
        before, gain = gain, gradient @ step
        if loss.is_quadratic or gain < max(_CONVERGED, _ROUNDING * objective):
            break
        root = root if gain < before / 4 else None
        for _ in range(_MAX_STEPS):
            residuals, lowered = loss.at(values := Z @ (trial := weights + step))
            if (lowered := lowered + ridge * trial @ trial / 2) <= objective:
                break
            step /= 2
        weights, objective = trial, lowered
    return weights + step


def _scales(train: Training) -> Vector:
    _, (squares,), varies = moments(train)
    return np.where(varies, squares / len(train.y), np.inf) ** -0.5
