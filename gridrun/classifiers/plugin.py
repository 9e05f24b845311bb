"""scikit-learn classifiers, behind gridrun's contract."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.core.estimators import Plugin, are_positions, by_position, seeded_clone
from gridrun.core.training import Training


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimator(Plugin, Classifier):
    """Any object with `fit` and `predict`."""

    def classify(self, train: Training, test: Matrix) -> Prediction:
        model = seeded_clone(self.plugin, train)
        model.fit(train.X, train.y)
        return predict(model, test, len(train.counts))


def predict(model: Any, test: Matrix, n_classes: int) -> Prediction:
    """A fitted estimator's prediction. Its scores are NaN if it offers none for each class."""
    import pandas as pd

    labels, answer = by_position(model.predict(test)), ()
    if hasattr(model, "predict_proba"):
        answer = model.predict_proba(test)
    elif hasattr(model, "decision_function"):
        answer = model.decision_function(test)
    scores = by_position(answer).astype(float)
    if scores.ndim == 1 and not hasattr(model, "predict_proba"):
        scores = np.column_stack([-scores, scores])
    one_versus_one = getattr(model, "decision_function_shape", None) == "ovo" and n_classes > 2
    if scores.shape != (len(test), n_classes) or one_versus_one:
        return Prediction(labels, np.full((len(test), n_classes), np.nan))
    # The scores follow `classes_`, unless the plug-in headed a DataFrame with the classes.
    columns = getattr(answer, "columns", pd.RangeIndex(0))
    if isinstance(columns, pd.RangeIndex) or not are_positions(columns):
        scores = scores[:, np.argsort(getattr(model, "classes_", range(n_classes)))]
    return Prediction(labels, scores)
