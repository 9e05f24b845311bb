"""Tuning any classifier's parameters inside the training rows."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Any

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.classifiers.plugin import Estimator, as_classifier
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.errors import unknown
from gridrun.core.folds import stratified_folds
from gridrun.core.method import Folds, Rule
from gridrun.core.training import Training


def _is_grid(grid: Any) -> bool:
    return isinstance(grid, dict) and all(
        isinstance(values, list | tuple) and values for values in grid.values()
    )


@dataclass(frozen=True, kw_only=True)
class Tuned(Classifier):
    """The `estimator` with the combination from `grid` that wins an inner cross-validation.

    `estimator` is a classifier's name or spec, gridrun's or scikit-learn's. dask-ml's
    `GridSearchCV` pools the balanced accuracy over stratified folds that keep groups whole, and a
    tie goes to the earlier values. A class too small to be split stays in every inner training set;
    if all are, the first combination is used.
    """

    cost = 20_000.0

    estimator: Any = field(hash=False)
    grid: Annotated[Any, Rule("a list of values for each parameter", _is_grid)] = field(hash=False)
    folds: Folds = 5
    class_weight: ClassWeight = None  # if set, it is given to the estimator

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "estimator", as_classifier(self.estimator))
        self._candidates()  # refuses a bad grid before any work is done

    @property
    def foreign(self) -> bool:
        return True

    def classify(self, train: Training, test: Matrix) -> Prediction:
        return self.best(train).classify(train, test)

    def best(self, train: Training) -> Classifier:
        from dask_ml.model_selection import GridSearchCV

        from gridrun.classifiers.candidate import Candidate

        candidates = self._candidates()
        splits = inner_splits(train, self.folds)
        if not splits:
            return candidates[0]
        search = GridSearchCV(
            Candidate(candidates[0], train.seed, train.samples.outcome),
            {"classifier": candidates},
            # The search weights folds by their size, so this adds up to the classes' recalls.
            scoring=lambda model, X, y: np.mean((model.predict(X) == y) / train.counts[y]),
            cv=splits,
            refit=False,
            scheduler="synchronous",  # the grid around it already keeps the cores busy
        )
        search.fit(train.X, train.y)
        return candidates[search.cv_results_["mean_test_score"].round(12).argmax()]

    def _candidates(self) -> list[Classifier]:
        fixed = {"class_weight": self.class_weight} if self.class_weight else {}
        return [
            _with(self.estimator, fixed | dict(zip(self.grid, values, strict=True)))
            for values in product(*self.grid.values())
        ]


def _with(classifier: Classifier, parameters: dict[str, Any]) -> Classifier:
    """A copy of a classifier with some parameters changed."""
    if isinstance(classifier, Estimator):
        model = deepcopy(classifier.plugin)
        _refuse_unknown(parameters, model.get_params())
        return Estimator(plugin=model.set_params(**parameters))
    _refuse_unknown(parameters, vars(classifier))
    return replace(classifier, **parameters)


def _refuse_unknown(parameters: dict[str, Any], known: dict[str, Any]) -> None:
    for name in parameters.keys() - known.keys():
        raise unknown("parameter to tune", name, known)


def inner_splits(train: Training, n_folds: int) -> list[tuple[Indices, Indices]]:
    """(training rows, test rows) of up to `n_folds` folds, each with every class to train on."""
    strata, groups = train.samples.outcome.strata, train.samples.units
    folds = stratified_folds(strata, n_folds, np.random.RandomState(train.seed), train.groups)
    codes = train.samples.outcome.codes
    for label in range(len(train.counts)):
        members = codes == label
        if np.ptp(folds[members]) == 0:
            folds[np.isin(groups, groups[members])] = -1
    tested = np.unique(folds[folds >= 0])
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in tested]
