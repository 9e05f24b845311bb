"""The cube's variables for each fold, as scikit-learn defines them, for many cells at once."""

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.metrics.auc import area, ranked
from gridrun.metrics.labels import DEFAULT, F1, Accuracy, Mcc, macro, ratio
from gridrun.store.cells import METRICS

_OF_COUNTS = (DEFAULT, Accuracy(name="accuracy"), F1(name="f1"), Mcc(name="mcc"))


def measure(truth: Indices, predicted: np.ndarray, scores: Matrix) -> Matrix:
    """Cells × `METRICS`, from classes ([cells ×] rows) and scores (cells × rows × classes)."""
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
    return np.column_stack([values[name] for name in METRICS])
