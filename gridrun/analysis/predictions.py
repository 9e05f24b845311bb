"""Where one configuration goes right and wrong, from its out-of-fold predictions."""

from itertools import compress

import numpy as np
import pandas as pd

from gridrun.analysis.choice import chosen_number
from gridrun.analysis.results import Configuration, Results, Source, results_of
from gridrun.analysis.statistics import Roc, mean_curve, roc_curve
from gridrun.core.errors import InputError


def confusion(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return true × predicted classes, in samples. Each repeat counts as a share of its sample.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = _of_classes(source, dataset, metric)
    predicted = results.out_of_fold("predicted", chosen_number(results, configuration))
    n, names = len(results.classes), results.classes
    calls = np.array([np.count_nonzero(predicted == label, axis=0) for label in range(n)]).T
    # In redrawn data every repeat has samples of its own.
    shares = calls if results.redrawn else calls / calls.sum(axis=1, keepdims=True).clip(1)
    counts = np.array([shares[results.y == label].sum(axis=0) for label in range(n)]).round(10)
    index = pd.Index(names, name="true")
    return pd.DataFrame(counts, index, index.rename("predicted"))


def class_rates(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return the sensitivity and specificity of each class against the rest.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    table = confusion(source, dataset, configuration, metric=metric)
    counts = table.to_numpy()
    actual, right = counts.sum(axis=1), counts.diagonal()
    with np.errstate(invalid="ignore"):
        rates = {
            "sensitivity": right / actual,
            "specificity": 1 - (counts.sum(axis=0) - right) / (counts.sum() - actual),
        }
    return pd.DataFrame(rates, table.index.rename("class"))


def roc(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> dict[str, Roc]:
    """Return the ROC curve of each class against the rest; of two classes, only the second.

    It is the mean of the folds' curves, weighted by their pairs. There is none without scores, or
    where most folds test a single class.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = _of_classes(source, dataset, metric)
    repeats, samples = np.nonzero(results.first_repeats >= 0)
    number, n_repeats = chosen_number(results, configuration), len(results.first_repeats)
    scores = results.out_of_fold("score", number, n_repeats)[repeats, samples]
    folds = pd.Series(samples).groupby(results.test_fold[repeats, samples]).indices.values()
    curves = {}
    for label in [1] if len(results.classes) == 2 else range(len(results.classes)):
        positive, own = results.y[samples] == label, scores[:, label]
        sides = np.array([np.bincount(positive[rows], minlength=2) for rows in folds])
        pairs = sides.prod(axis=1)
        if (2 * sides[pairs > 0].sum(axis=0) > sides.sum(axis=0)).any() and not np.isnan(own).any():
            by_fold = [roc_curve(positive[rows], own[rows]) for rows in compress(folds, pairs)]
            curves[results.classes[label]] = mean_curve(by_fold, pairs[pairs > 0])
    return curves


def misclassified(
    source: Source,
    dataset: str | None = None,
    configuration: Configuration | None = None,
    *,
    metric: str | None = None,
) -> pd.DataFrame:
    """Return a row for each sample that the configuration got wrong every time.

    `wrong_in_grid` is the share of wrong predictions among all the candidate configurations.

    source, dataset, metric: as for `estimate`.
    configuration: a label for each axis; by default the recommended one.
    """
    results = _of_classes(source, dataset, metric)
    predicted = results.out_of_fold("predicted", chosen_number(results, configuration))
    n_tests = np.count_nonzero(predicted >= 0, axis=0)
    # In redrawn data a sample's name stands for other values in every repeat.
    always = (n_tests > 0) & ~(predicted == results.y).any(axis=0) & (not results.redrawn)
    samples = np.flatnonzero(always)
    groups = results.chunked("predicted").groups(results.candidates if len(samples) else samples)
    stretches = (values[..., samples] for _, spans in groups for _, values in spans)
    hits = sum((values == results.y[samples]).sum(axis=(0, 1)) for values in stretches)
    called = [np.bincount(column[column >= 0]).argmax() for column in predicted.T[samples]]
    table = {
        "sample": results.data["sample"].values[samples].tolist(),
        "label": [results.classes[label] for label in results.y[samples]],
        "predicted": [results.classes[label] for label in called],
        "n_tests": n_tests[samples],
        "wrong_in_grid": 1 - hits / len(results.candidates) / n_tests[samples],
    }
    ordered = pd.DataFrame(table).sort_values("wrong_in_grid", ascending=False, kind="stable")
    return ordered.reset_index(drop=True)


def _of_classes(source: Source, dataset: str | None, metric: str | None) -> Results:
    results = results_of(source, dataset, metric)
    if not results.classes:
        raise InputError(f"This takes classes, and {results.name} has {results.outcome.noun}.")
    return results
