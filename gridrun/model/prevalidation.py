"""Scores for a model's own training rows, each from a fit that never saw the row."""

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.core.estimators import by_position
from gridrun.core.training import Training
from gridrun.covariates.adjustment import inner_folds, split
from gridrun.covariates.joint import Baseline, scores_of
from gridrun.selectors.base import Selector, select


def prevalidated(selector: Selector, classifier: Classifier, train: Training, size: int) -> Matrix:
    """Rows × scores, as a fold of the grid gets them. NaN where no gene was selected."""
    scores = np.full((len(train.y), train.samples.outcome.n_scores), np.nan)
    for fold in inner_folds(train):
        inner, test = split(train, fold)
        if len(genes := select(selector, inner, size)):
            answer = classifier.classify(inner.genes(genes), test.take(genes, axis=1))
            scores[fold.test] = scores_of(*map(by_position, answer))
    return scores


def final_scores(selector: Selector, classifier: Classifier, train: Training, size: int) -> Matrix:
    """`prevalidated`, joined by any covariates."""
    scores, samples = prevalidated(selector, classifier, train, size), train.samples
    if samples.covariates is None:
        return scores
    genes = Prediction(np.zeros(len(scores), np.int64), scores)
    joint = Baseline(samples).joined(scores)
    return joint.predict(samples.outcome.kind, samples.covariates, genes).scores
