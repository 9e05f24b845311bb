"""The regression of the outcome on the covariates and on the genes' score."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Matrix, Vector
from gridrun.classifiers.base import Prediction
from gridrun.core.samples import Samples
from gridrun.covariates.encoding import Encoding, centred
from gridrun.covariates.regression import REGRESSIONS, minimise

# The likelihood-ratio statistic below which the genes get no weight. Noise seldom passes it.
_HURDLE = 3.0
_LEAST_FLOOR = 1e-12


class Joint(NamedTuple):
    centre: Vector
    coefficients: Matrix  # covariates × scores
    intercepts: Vector
    weight: float = 0.0  # of the genes' score
    floor: float = 0.0  # for `linear_scale`

    def predict(self, kind: str, covariates: Matrix, genes: Prediction | None = None) -> Prediction:
        """`kind` is that of the outcome."""
        linear = centred(covariates, self.centre) @ self.coefficients + self.intercepts
        if genes is not None and self.weight:
            linear += self.weight * linear_scale(scores_of(*genes), self.floor)
        return REGRESSIONS[kind].prediction(linear)


class Baseline:
    """The covariates' own regression, which each gene score then tries to improve on."""

    def __init__(self, samples: Samples) -> None:
        assert samples.covariates is not None
        self._objective = partial(REGRESSIONS[samples.outcome.kind].loss, samples)
        self._independent = len(np.unique(samples.units)) / len(samples)
        self._encoding = Encoding.of(samples.covariates)
        columns = np.column_stack([np.ones(len(samples)), self._encoding.apply(samples.covariates)])
        n_scores = samples.outcome.n_scores
        self._free = np.eye(n_scores)[n_scores > 1 :]  # the first of several is the reference
        design = np.einsum("ic,fs->iscf", columns, self._free)
        self._design = design.reshape(len(samples), n_scores, -1)
        self._coefficients, self._loss = minimise(self._objective, self._design)
        self.alone = self._joint(self._coefficients)

    def joined(self, scores: Matrix) -> Joint:
        """With the genes' out-of-fold `scores` of these samples, NaN where there are none.

        The weight is never negative, and is shrunk by how little evidence there is for it. So
        genes that add nothing mostly leave the covariates' own model as it is.
        """
        floor = floor_of(scores)
        genes = np.nan_to_num(linear_scale(scores, floor))
        if not (spread := genes.std(axis=0).max()) > 1e-9 * abs(genes).max():
            return self.alone
        design = np.dstack([self._design, genes / spread])
        both, value = minimise(self._objective, design, np.append(self._coefficients, 0))
        evidence = 2 * (self._loss - value) * self._independent
        if both[-1] <= 0 or evidence <= _HURDLE:
            return self.alone
        weight = (1 - _HURDLE / evidence) * both[-1] / spread
        coefficients, _ = minimise(self._objective, self._design, both[:-1], weight * genes)
        return self._joint(coefficients)._replace(weight=weight, floor=floor)

    def _joint(self, coefficients: Vector) -> Joint:
        by_score = coefficients.reshape(-1, len(self._free)) @ self._free
        return Joint(self._encoding.centre, self._encoding.basis @ by_score[1:], by_score[0])


def scores_of(labels: np.ndarray, scores: Matrix) -> Matrix:
    """A classifier that gives no scores gets 1 for the class that it names, and 0 for the rest."""
    named = np.asarray(labels)[..., None] == np.arange(scores.shape[-1])
    return np.where(np.isnan(scores), named, scores)


def floor_of(scores: Matrix) -> float:
    """0 unless these are probabilities. Then it stands in for 0, which has no logarithm."""
    known = scores[~np.isnan(scores).any(axis=1)]
    if not known.size or known.min() < 0 or not np.allclose(known.sum(axis=1), 1):
        return 0.0
    return max(float(known[known > 0].min()) / 2 if known.min() == 0 else 0, _LEAST_FLOOR)


def linear_scale(scores: Matrix, floor: float) -> Matrix:
    """Logarithms of probabilities, and any other scores as they are."""
    return np.log(np.maximum(scores, 0) + floor) if floor else scores
