"""A gridrun classifier in the form that a scikit-learn search can try."""

from typing import Self

from sklearn.base import BaseEstimator, ClassifierMixin

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Classifier
from gridrun.core.training import Training


class Candidate(ClassifierMixin, BaseEstimator):
    """`fit` only keeps the rows, as a classifier fits and predicts in one call."""

    def __init__(self, classifier: Classifier, seed: int, classes: tuple[str, ...]) -> None:
        self.classifier = classifier
        self.seed = seed
        self.classes = classes

    def fit(self, X: Matrix, y: Indices) -> Self:
        self.train_ = Training(X, y, self.seed, classes=self.classes)
        return self

    def predict(self, X: Matrix) -> Indices:
        return self.classifier.classify(self.train_, X).labels
