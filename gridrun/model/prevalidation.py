"""Scores for a model's own training rows, each from a fit that never saw the row."""

from dataclasses import dataclass

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.core.estimators import by_position
from gridrun.core.method import Method
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.covariates.adjustment import inner_folds, split
from gridrun.covariates.joint import Baseline, scores_of
from gridrun.selectors.base import Selector, select


@dataclass(frozen=True, kw_only=True, eq=False)
class Prevalidation(Method):
    """Both methods as one, which `call_once` runs in a child if either has a plug-in."""

    selector: Selector
    classifier: Classifier

    def scores(self, train: Training, size: int, as_read: Training | None) -> Matrix:
        """Rows × scores, as a fold of the grid gets them. NaN where no gene was selected.

        `as_read` is the same rows before preprocessing, for a classifier that takes those.
        """
        scores = np.full((len(train.y), train.samples.outcome.n_scores), np.nan)
        for fold in inner_folds(train):
            inner, test = split(train, fold)
            if len(genes := select(self.selector, inner, size)):
                inner, test = split(as_read, fold) if as_read else (inner, test)
                answer = self.classifier.classify(inner.genes(genes), test.take(genes, axis=1))
                scores[fold.test] = scores_of(*map(by_position, answer))
        return scores


def with_covariates(scores: Matrix, samples: Samples) -> Matrix:
    """The genes' pre-validated scores, joined by any covariates."""
    if samples.covariates is None:
        return scores
    genes = Prediction(np.zeros(len(scores), np.int64), scores)
    joint = Baseline(samples).joined(scores)
    return joint.predict(samples.outcome.kind, samples.covariates, genes).scores
