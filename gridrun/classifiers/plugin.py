"""Turning a name, a spec or a user's estimator into a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Classifier, Prediction, from_values
from gridrun.core.errors import InputError
from gridrun.core.estimators import Plugin, are_positions, by_position, seeded_clone, target
from gridrun.core.options import as_spec, instantiate, option_names, target_of
from gridrun.core.outcome import Classes, Number, Outcome, Survival
from gridrun.core.training import Training


def as_classifier(option: Any, **parameters: Any) -> Classifier:
    if isinstance(option, str | Mapping):
        option = instantiate(as_spec("classifier", option) | parameters)
    if isinstance(option, Classifier):
        return option
    if isinstance(option, type):
        raise InputError(f"Give an instance of {option.__name__}, not the class.")
    if not (hasattr(option, "fit") and hasattr(option, "predict")):
        raise InputError(f"{option!r} is not a classifier: it needs fit and predict.")
    return Estimator(plugin=option)


def prefers_largest(option: str | None) -> bool:
    """Of the option that a cube names, if it is installed. No spec from the cube is built."""
    known = option in option_names("classifier")
    target = known and target_of(as_spec("classifier", str(option)))
    return getattr(target, "prefers_largest", False)


@dataclass(frozen=True, kw_only=True, eq=False)
class Estimator(Plugin, Classifier):
    """Any object with `fit` and `predict`."""

    @property
    def outcomes(self) -> tuple[type[Outcome], ...]:  # type: ignore[override]
        from sklearn.base import BaseEstimator, is_classifier, is_regressor

        if super().outcomes == (Survival,) or not isinstance(self.plugin, BaseEstimator):
            return super().outcomes
        if is_classifier(self.plugin):
            return (Classes,)
        return (Number,) if is_regressor(self.plugin) else (Outcome,)

    def classify(self, train: Training, test: Matrix) -> Prediction:
        model = seeded_clone(self.plugin, train)
        model.fit(train.X, target(train))
        if isinstance(train.samples.outcome, Classes):
            return predict(model, test, len(train.counts))
        values = by_position(model.predict(test)).astype(float)
        if values.size != len(test) or not np.isfinite(values).all():
            raise ValueError("did not predict one finite number for each test row")
        return from_values(values.reshape(-1, 1) * (-1 if _predicts_times(model) else 1))


def _predicts_times(model: Any) -> bool:
    """Some of scikit-survival's models do, and only this attribute tells them from the rest."""
    inner = (
        model.steps[-1][1] if hasattr(model, "steps") else getattr(model, "best_estimator_", None)
    )
    if inner is not None:
        return _predicts_times(inner)
    return not getattr(model, "_predict_risk_score", True)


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
