"""Where one configuration goes right and wrong, from its out-of-fold predictions."""

import numpy as np
import pandas as pd

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Source, results_of
from gridrun.analysis.statistics import Roc, roc_curve


def confusion(
    source: Source, dataset: str | None = None, configuration: Configuration | None = None
) -> pd.DataFrame:
    """True × predicted classes. A sample counts once for each time that it was tested."""
    results = results_of(source, dataset)
    predicted = results.out_of_fold("predicted", chosen_number(results, configuration))
    n, names = len(results.classes), results.classes
    counts = np.bincount((results.y * n + predicted)[predicted >= 0], minlength=n * n)
    return pd.DataFrame(
        counts.reshape(n, n), pd.Index(names, name="true"), pd.Index(names, name="predicted")
    )


def class_rates(
    source: Source, dataset: str | None = None, configuration: Configuration | None = None
) -> pd.DataFrame:
    """Sensitivity and specificity of each class against the rest."""
    table = confusion(source, dataset, configuration)
    counts = table.to_numpy()
    actual, right = counts.sum(axis=1), counts.diagonal()
    with np.errstate(invalid="ignore"):
        rates = {
            "sensitivity": right / actual,
            "specificity": 1 - (counts.sum(axis=0) - right) / (counts.sum() - actual),
        }
    return pd.DataFrame(rates, table.index.rename("class"))


def roc(
    source: Source, dataset: str | None = None, configuration: Configuration | None = None
) -> dict[str, Roc]:
    """Each class against the rest, pooled over the folds; of two classes, only the second.

    Empty for a classifier that gives no scores.
    """
    results = results_of(source, dataset)
    repeats, samples = np.nonzero(results.test_fold >= 0)
    scores = results.out_of_fold("score", chosen_number(results, configuration))[repeats, samples]
    y, curves = results.y[samples], {}
    for label in [1] if len(results.classes) == 2 else range(len(results.classes)):
        if 0 < np.count_nonzero(y == label) < len(y) and not np.isnan(scores[:, label]).any():
            curves[results.classes[label]] = roc_curve(y == label, scores[:, label])
    return curves


def misclassified(
    source: Source, dataset: str | None = None, configuration: Configuration | None = None
) -> pd.DataFrame:
    """The samples that the configuration got wrong every time: worth a look at their labels.

    `wrong_in_grid` is the share of wrong predictions among all the candidate configurations.
    """
    results = results_of(source, dataset)
    predicted = results.out_of_fold("predicted", chosen_number(results, configuration))
    n_tests = np.count_nonzero(predicted >= 0, axis=0)
    # In redrawn data a sample's name stands for other values in every repeat.
    always = (n_tests > 0) & ~(predicted == results.y).any(axis=0) & (not results.redrawn)
    samples = np.flatnonzero(always)
    trials = (n_tests > 0).cumsum()[samples] - 1
    called = [np.bincount(column[column >= 0]).argmax() for column in predicted.T[samples]]
    table = {
        "sample": results.data["sample"].values[samples].tolist(),
        "label": [results.classes[label] for label in results.y[samples]],
        "predicted": [results.classes[label] for label in called],
        "n_tests": n_tests[samples],
        "wrong_in_grid": 1 - results.hits[np.ix_(results.candidates, trials)].mean(axis=0),
    }
    return pd.DataFrame(table).sort_values(
        "wrong_in_grid", ascending=False, kind="stable", ignore_index=True
    )
