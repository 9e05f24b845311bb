"""The cube's variables for each fold, for many cells at once."""

from functools import cache, singledispatch

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.outcome import Classes, Outcome
from gridrun.metrics.auc import area, ranked
from gridrun.metrics.base import Tests, as_metric
from gridrun.metrics.labels import DEFAULT, F1, Accuracy, Mcc, macro, ratio

_OF_COUNTS = (DEFAULT, Accuracy(name="accuracy"), F1(name="f1"), Mcc(name="mcc"))
_metric = cache(as_metric)


@singledispatch
def measure(outcome: Outcome, rows: Indices, predicted: np.ndarray, scores: Matrix) -> Matrix:
    """Cells × `outcome.measures`. The other arguments are cells × tested rows (× scores)."""
    values, together = np.empty((len(rows), len(outcome.measures))), np.zeros_like(rows[0])
    folds, fold_of = np.unique(rows, axis=0, return_inverse=True)
    for number, fold in enumerate(folds):
        tests, at = Tests(outcome.take(fold), together, np.arange(len(fold))), fold_of == number
        for column, metric in zip(values.T, map(_metric, outcome.measures), strict=True):
            summary = metric.summarise(tests, scores[at])
            column[at] = metric.score(tests, summary, np.ones((1, len(fold))))[0]
    return values


@measure.register
def _of_classes(outcome: Classes, rows: Indices, predicted: np.ndarray, scores: Matrix) -> Matrix:
    """As scikit-learn defines them."""
    truth = outcome.values[rows]
    n_cells, n_rows, n_classes = scores.shape
    cell, size = np.arange(n_cells)[:, None], n_classes * n_cells
    true, called = (labels.astype(np.int64) * n_cells + cell for labels in (truth, predicted))
    actual, claimed, hits = (
        np.bincount(at.ravel(), minlength=size).reshape(n_classes, n_cells).astype(float)
        for at in (true, called, true[true == called])
    )
    together = np.zeros(n_rows, np.int64)  # one fold, and one weight
    values = {metric.name: metric.of_counts(actual, claimed, hits) for metric in _OF_COUNTS} | {
        "error": (n_rows - hits.sum(axis=0)) / n_rows,
        "precision": macro(ratio(hits, claimed), actual + claimed),
        "recall": macro(ratio(hits, actual), actual + claimed),
        "auc": area(ranked(truth, scores, together, together), np.ones((1, 1)))[0],
    }
    return np.column_stack([values[name] for name in outcome.measures])
