"""Covariates as a fold's training rows encode them."""

from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Matrix, Vector

_REDUNDANT = 1e-8  # of the largest singular value


class Encoding(NamedTuple):
    """`centred(covariates, centre) @ basis` has uncorrelated columns with a variance of 1.

    A column that is constant in training, or that others add up to, has no effect.
    """

    centre: Vector
    basis: Matrix  # covariates × columns

    @classmethod
    def of(cls, covariates: Matrix) -> Self:
        varies = np.fmax.reduce(covariates) > np.fmin.reduce(covariates)
        centre = np.nansum(covariates, axis=0) / np.maximum((~np.isnan(covariates)).sum(axis=0), 1)
        values = centred(covariates, centre)
        units = np.where(varies, values.std(axis=0), np.inf)
        _, spreads, directions = np.linalg.svd(values / units, full_matrices=False)
        kept = spreads > _REDUNDANT * spreads[0]
        basis = directions[kept].T / spreads[kept] / units[:, None] * np.sqrt(len(values))
        return cls(centre, basis)

    def apply(self, covariates: Matrix) -> Matrix:
        return centred(covariates, self.centre) @ self.basis


def centred(covariates: Matrix, centre: Vector) -> Matrix:
    """A gap gets the training mean. In a category's columns, that is each level's share."""
    return np.nan_to_num(covariates - centre)
