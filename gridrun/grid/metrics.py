"""A fold's metrics, as scikit-learn defines them, for many cells at once."""

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.kernels.jit import kernel
from gridrun.store.cells import METRICS

_N_METRICS = len(METRICS)


def measure(truth: Indices, predicted: np.ndarray, scores: Matrix) -> Matrix:
    """Cells × `METRICS`, from predictions (cells × rows) and scores (cells × rows × classes)."""
    by_class = np.ascontiguousarray(scores.transpose(0, 2, 1))
    return _measure(truth, predicted.astype(np.int64), by_class, by_class.argsort())


@kernel
def _measure(truth: Indices, predicted: Indices, scores: Matrix, order: Indices) -> Matrix:
    n_cells, n_classes, n_rows = scores.shape
    metrics = np.empty((n_cells, _N_METRICS))
    actual, claimed, hits = np.zeros(n_classes), np.empty(n_classes), np.empty(n_classes)
    for label in truth:
        actual[label] += 1
    for cell in range(n_cells):
        claimed.fill(0.0)
        hits.fill(0.0)
        for row in range(n_rows):
            claimed[predicted[cell, row]] += 1
            hits[truth[row]] += predicted[cell, row] == truth[row]

        # Macro means run over the classes that are present or predicted; balanced accuracy and
        # AUC over those that are present.
        n_present = n_involved = n_correct = recall = precision = f1 = auc = 0.0
        chance = actual_squared = claimed_squared = 0.0
        for label in range(n_classes):
            n_present += actual[label] > 0
            n_involved += actual[label] + claimed[label] > 0
            n_correct += hits[label]
            recall += hits[label] / max(actual[label], 1)
            precision += hits[label] / max(claimed[label], 1)
            f1 += 2 * hits[label] / max(actual[label] + claimed[label], 1)
            chance += actual[label] * claimed[label]
            actual_squared += actual[label] ** 2
            claimed_squared += claimed[label] ** 2
            # Of two classes only the second is ranked: rounding can tie the first one's scores.
            ranked = 1 if n_classes == 2 else label
            if actual[label] > 0:
                auc += _auc(truth, ranked, scores[cell, ranked], order[cell, ranked])
        spread = (n_rows**2 - actual_squared) * (n_rows**2 - claimed_squared)

        metrics[cell, 0] = n_correct / n_rows
        metrics[cell, 1] = recall / n_present
        metrics[cell, 2] = (n_rows - n_correct) / n_rows
        metrics[cell, 3] = precision / n_involved
        metrics[cell, 4] = recall / n_involved
        metrics[cell, 5] = f1 / n_involved
        metrics[cell, 6] = (n_correct * n_rows - chance) / np.sqrt(spread) if spread else 0.0
        metrics[cell, 7] = auc / n_present
    return metrics


@kernel
def _auc(truth: Indices, positive: int, scores: Vector, order: Indices) -> float:
    """The chance that a positive row outscores another, ties counting half. NaN if undefined."""
    if np.isnan(scores[order[-1]]):
        return np.nan
    wins = positives = negatives = 0.0
    start = 0
    while start < len(order):
        tied_positives = tied_negatives = 0.0
        value = scores[order[start]]
        while start < len(order) and scores[order[start]] == value:
            tied_positives += truth[order[start]] == positive
            tied_negatives += truth[order[start]] != positive
            start += 1
        wins += tied_positives * (negatives + tied_negatives / 2)
        positives += tied_positives
        negatives += tied_negatives
    return wins / (positives * negatives)
