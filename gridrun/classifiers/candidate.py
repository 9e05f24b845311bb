"""A gridrun classifier in the form that a scikit-learn search can try."""

from dataclasses import replace
from typing import Self

from sklearn.base import BaseEstimator, ClassifierMixin

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Classifier
from gridrun.core.outcome import Outcome
from gridrun.core.samples import Samples
from gridrun.core.training import Training


class Candidate(ClassifierMixin, BaseEstimator):
    """`fit` only keeps the rows, as a classifier fits and predicts in one call."""

    def __init__(self, classifier: Classifier, seed: int, outcome: Outcome) -> None:
        self.classifier = classifier
        self.seed = seed
        self.outcome = outcome

    def fit(self, X: Matrix, y: Indices) -> Self:
        self.train_ = Training(X, Samples(replace(self.outcome, values=y)), self.seed)
        return self

    def predict(self, X: Matrix) -> Indices:
        return self.classifier.classify(self.train_, X).labels
