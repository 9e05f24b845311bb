"""What a linear model of survival or of a number minimises, as a sum over the training rows.

A loss takes a value for each row, which stands for the prediction `origin + unit * value`. `at`
gives the residuals, which are the negative gradient, and the loss. `curvature` gives the Hessian,
by the weights of the columns of `Z`.
"""

from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.outcome import Number, Survival, centred, risk_sets
from gridrun.core.samples import Samples
from gridrun.core.training import Training, shared
from gridrun.kernels.risk_sets import RiskSets, expected_events, means_at_risk


class SquaredError(NamedTuple):
    """Half the squared error of the standardised target, which is centred in each cohort."""

    y: Vector
    origin: float
    unit: float
    is_quadratic: bool = True

    @classmethod
    def of(cls, samples: Samples) -> Self:
        y = centred(samples.outcome.values, samples.cohort)
        unit = float(y.std()) or 1.0
        return cls(y / unit, float(samples.outcome.values.mean()), unit)

    def at(self, values: Vector) -> tuple[Vector, float]:
        residuals = self.y - values
        return residuals, float(residuals @ residuals) / 2

    def curvature(self, values: Vector, Z: Matrix) -> Matrix:
        return Z.T @ Z


class PartialLikelihood(NamedTuple):
    """Cox's, with Breslow's ties and a baseline hazard for each cohort. Values are log hazards."""

    sets: RiskSets
    event: Vector
    origin: float = 0.0
    unit: float = 1.0
    is_quadratic: bool = False

    @classmethod
    def of(cls, samples: Samples) -> Self:
        return cls(risk_sets(samples.outcome, samples.cohort), samples.outcome.values[:, 1].copy())

    def at(self, values: Vector) -> tuple[Vector, float]:
        expected, loss = expected_events(self.sets, values)
        return self.event - expected, loss

    def curvature(self, values: Vector, Z: Matrix) -> Matrix:
        weighted = Z * np.sqrt(expected_events(self.sets, values)[0])[:, None]
        means = means_at_risk(self.sets, values, Z)
        return weighted.T @ weighted - means.T @ means


Loss = SquaredError | PartialLikelihood
_LOSSES: dict[type, type[Loss]] = {Survival: PartialLikelihood, Number: SquaredError}


@shared
def loss_of(train: Training) -> Loss:
    return _LOSSES[type(train.samples.outcome)].of(train.samples)
