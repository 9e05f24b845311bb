"""From a model's risk to a probability of surviving."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.covariates.regression import cox_loss, minimise

_MOST_LOG_HAZARD = 100


class Hazard(NamedTuple):
    """A Cox model on the risk alone: survival is exp(−baseline × exp(slope × (risk − centre)))."""

    centre: float
    slope: float
    times: Vector  # of the training samples, ascending
    baseline: Vector  # Breslow's cumulative hazard at each

    @classmethod
    def of(cls, samples: Samples, risks: Vector) -> Self:
        """`risks` must be out of fold, since a model's own are far too sure. NaN is no risk."""
        centre = float(np.nansum(risks) / max(np.isfinite(risks).sum(), 1))
        risks = np.nan_to_num(risks - centre)
        slope = max(minimise(partial(cox_loss, samples), risks[:, None, None])[0][0], 0.0)
        time, event = samples.outcome.values.T
        times, at = np.unique(time, return_inverse=True)
        at_risk = np.bincount(at, _relative(slope * risks))[::-1].cumsum()[::-1]
        return cls(centre, slope, times, np.cumsum(np.bincount(at, event) / at_risk))

    def survival(self, risks: Vector, at: Vector) -> Matrix:
        """Samples × times: the probability of having no event by then."""
        if not ((at >= 0) & (at <= self.times[-1])).all():
            raise InputError(
                f"at must be from 0 to {self.times[-1]:g}, the longest time in the model's "
                "training, and in the same unit."
            )
        baseline = np.append(0, self.baseline)[self.times.searchsorted(at, "right")]
        return np.exp(-np.outer(_relative(self.slope * (risks - self.centre)), baseline))


def _relative(log_hazards: Vector) -> Vector:
    return np.exp(log_hazards.clip(-_MOST_LOG_HAZARD, _MOST_LOG_HAZARD))
