"""scikit-learn classifiers, behind gridrun's contract."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.estimators import Plugin, seeded_clone
from gridrun.training import Training


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimator(Plugin, Classifier):
    """Any object with `fit` and `predict`."""

    def classify(self, train: Training, test: Matrix) -> Prediction:
        model = seeded_clone(self.plugin, train)
        model.fit(train.X, train.y)
        return predict(model, test, len(train.counts))


def predict(model: Any, test: Matrix, n_classes: int) -> Prediction:
    """A fitted estimator's prediction. Its scores are NaN if it offers none for each class."""
    labels = np.asarray(model.predict(test))
    scores = np.empty(0)
    if hasattr(model, "predict_proba"):
        scores = np.asarray(model.predict_proba(test), dtype=float)
    elif hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(test), dtype=float)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
    one_versus_one = getattr(model, "decision_function_shape", None) == "ovo" and n_classes > 2
    if scores.shape != (len(test), n_classes) or one_versus_one:
        scores = np.full((len(test), n_classes), np.nan)
    return Prediction(labels, scores)
