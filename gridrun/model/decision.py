"""The calibration and the cut-off that a model of two classes carries."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from gridrun.analysis.calibration import Calibration, cut_off, margins
from gridrun.analysis.decisions import first_scores, obstacle, positive_class
from gridrun.analysis.results import Results
from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.aim import Aim
from gridrun.covariates.adjustment import INNER_FOLDS
from gridrun.covariates.joint import floor_of
from gridrun.model.prevalidation import with_covariates


class Rule(NamedTuple):
    positive: int  # the class's number
    floor: float  # for `margins`
    intercept: float
    slope: float
    cut_off: float  # on the margin; NaN leaves the call to the classifier

    def probability(self, scores: Matrix) -> Vector:
        margin = margins(scores, self.positive, self.floor)
        return Calibration(self.intercept, self.slope).probability(margin)

    def labels(self, labels: Indices, scores: Matrix) -> Indices:
        if np.isnan(self.cut_off):
            return labels
        called = margins(scores, self.positive, self.floor) > self.cut_off
        return np.where(called, self.positive, 1 - self.positive)

    def scaled(self, factor: float) -> Self:
        """The same rule, for margins that are multiplied by `factor`."""
        return self._replace(slope=self.slope / factor, cut_off=self.cut_off * factor)


def fit_rule(
    results: Results, number: int, aim: Aim, gene_scores: Callable[[], Matrix]
) -> Rule | None:
    """From the cube's out-of-fold scores, or from `gene_scores` where those cannot serve."""
    if len(results.classes) != 2:
        return None
    test_fold, scores = first_scores(results, number)
    if np.isnan(scores[test_fold >= 0]).all():  # the classifier gives none
        return None
    rows, positive = results.training_rows, positive_class(results)
    held_out = float(np.count_nonzero(results.test_fold >= 0) / results.n_folds / len(rows))
    if not rows.all() or obstacle(results, number):
        scores = with_covariates(gene_scores(), results.samples.take(rows))[None]
        held_out = 1 / INNER_FOLDS
    known = np.isfinite(scores).all(axis=2)
    is_positive = np.broadcast_to(results.y[rows] == positive, known.shape)[known]
    if is_positive.all() or not is_positive.any():
        return None
    margin = margins(scores[known], positive, floor := floor_of(scores[known]))
    calibration = Calibration.of(margin, is_positive, known.sum() / known.any(axis=0).sum())
    calibration = calibration.sharpened(held_out, is_positive.mean())
    cuts = (cut_off(margin, is_positive, *target) for target in aim.targets.items())
    return Rule(positive, floor, *calibration, next(cuts, np.nan))
