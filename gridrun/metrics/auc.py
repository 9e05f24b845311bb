"""The area under the ROC curve. Two folds' scores are on different scales, and never compared."""

import numpy as np

from gridrun.arrays import Indices, Matrix
from gridrun.core.outcome import Outcome
from gridrun.kernels.jit import kernel
from gridrun.metrics.base import Metric, Tests
from gridrun.metrics.labels import macro, ratio

_FLAGS = ("positive", "unscored", "ends_tie", "ends_fold")
_RANKED = np.dtype([("trial", np.int32), *((flag, np.bool_) for flag in _FLAGS)])


class Auc(Metric):
    title = "AUC"
    meaning = (
        "the chance that a sample of a class gets a higher score for it than another sample in "
        "the same fold, averaged over the classes"
    )
    form, needs = ".3f", "score"
    luck = 2.0  # scores pass on more of their shared luck than calls do; fitted on noise

    def chance(self, outcome: Outcome) -> float:
        return 0.5

    def n_effective(self, sizes: Indices) -> float:
        """By chance a rank has a variance of 1/12, and a pair of classes has two ranks."""
        return 0.75 * super().n_effective(sizes)

    def obstacle(self, tests: Tests) -> str:
        y = tests.outcome.values
        mixed = np.bincount(np.unique(tests.fold * (y.max() + 1) + y) // (y.max() + 1)) > 1
        if (2 * np.bincount(y, mixed[tests.fold]) > np.bincount(y)).any():
            return ""
        return (
            "it compares classes within a fold, and most of these folds test only one. "
            "Run it with metric=auc and cv=lpo or cv=stratified, or choose another metric"
        )

    def summarise(self, tests: Tests, predictions: np.ndarray) -> np.ndarray:
        return ranked(tests.outcome.values, predictions, tests.fold, tests.trial)

    def score(self, tests: Tests, summary: np.ndarray, weights: Matrix) -> Matrix:
        return area(summary, weights)


def ranked(truth: Indices, scores: Matrix, fold: Indices, trial: Indices) -> np.ndarray:
    """Rows × classes × tests, sorted by fold and score, from scores of rows × tests × classes."""
    # Of two classes only the second is ranked: rounding can tie the first one's scores.
    labels = np.arange(scores.shape[2] == 2, scores.shape[2])
    scores = scores.transpose(0, 2, 1).take(labels, axis=1)
    order = scores.argsort()
    if fold.any():
        order = np.take_along_axis(order, fold[order].argsort(kind="stable"), -1)
    scores = np.take_along_axis(scores, order, -1)
    tests = np.empty(order.shape, _RANKED)
    tests["trial"], tests["unscored"] = trial[order], np.isnan(scores)
    positive = np.atleast_2d(truth)[:, None] == labels[:, None]
    tests["positive"] = np.take_along_axis(positive, order, -1)
    tests["ends_tie"] = tests["ends_fold"] = np.diff(np.sort(fold), append=-1) != 0
    tests["ends_tie"][..., :-1] |= scores[..., 1:] != scores[..., :-1]
    return tests


def area(tests: np.ndarray, weights: Matrix) -> Matrix:
    """Draws × rows of `ranked` tests: the mean over the classes that have any pair."""
    counts = _count_pairs(tests.reshape(-1, tests.shape[2]), np.ascontiguousarray(weights.T, float))
    wins, pairs = (count.reshape(*tests.shape[:2], -1).transpose(1, 2, 0) for count in counts)
    with np.errstate(invalid="ignore"):
        return macro(ratio(wins, pairs), pairs)


@kernel
def _count_pairs(tests: np.ndarray, weights: Matrix) -> tuple[Matrix, Matrix]:
    """Rows × draws: the weight of the pairs in the right order, a tie as half, and of all pairs."""
    n_draws = weights.shape[1]
    wins, pairs = np.zeros((len(tests), n_draws)), np.zeros((len(tests), n_draws))
    tied, below = np.zeros((2, n_draws)), np.zeros((2, n_draws))  # negatives, then positives
    for row in range(len(tests)):
        for at in range(tests.shape[1]):
            test = tests[row, at]
            side, trial = int(test["positive"]), test["trial"]
            for draw in range(n_draws):
                tied[side, draw] += weights[trial, draw]
            if test["ends_tie"]:
                for draw in range(n_draws):
                    wins[row, draw] += tied[1, draw] * (below[0, draw] + tied[0, draw] / 2)
                for side in range(2):
                    for draw in range(n_draws):
                        below[side, draw] += tied[side, draw]
                        tied[side, draw] = 0
            if test["ends_fold"]:
                for draw in range(n_draws):
                    pairs[row, draw] += below[0, draw] * below[1, draw]
                    below[0, draw] = below[1, draw] = 0
            if test["unscored"]:
                wins[row] = np.nan
    return wins, pairs
