"""One split of the Hamraz protocol, against the same protocol written with scikit-learn and SciPy.

python -m scripts.benchmarks hamraz [NAME ...]
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import gridrun
from scripts.benchmarks.process import describe_machine, header, row
from tests.helpers import real_data

SIZES = (5, 10, 15)
THEIR_SPLITS, OUR_SPLITS = 2, 50


def sigf(X, y):
    p = stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False).pvalue
    left, dropped = np.arange(X.shape[1]), []
    while len(left) > 1:
        model = SVC(kernel="linear", C=10, max_iter=100_000).fit(X[:, left], y)
        worst = np.argmax(p[left] * (np.abs(model.dual_coef_[0]) @ model.support_vectors_))
        dropped.append(left[worst])
        left = np.delete(left, worst)
    return np.array([*left, *dropped[::-1]])


def mrmre(X, y, n_paths=5):
    def information(rho):
        return -np.log(1 - np.minimum(rho**2, 1 - 1e-12)) / 2

    pairs = np.sum(y == 0) * np.sum(y == 1)
    relevance = information(2 * stats.mannwhitneyu(X[y == 0], X[y == 1]).statistic / pairs - 1)
    Z, points = scale(X), np.zeros(X.shape[1])
    for first in np.argsort(-relevance)[:n_paths]:
        path, redundancy = [first], 0
        while len(path) < max(SIZES):
            redundancy += information(Z[:, path[-1]] @ Z / len(Z))
            merit = relevance - redundancy / len(path)
            merit[path] = -np.inf
            path.append(merit.argmax())
        points[path] += 1 - np.arange(len(path)) / 1000
    return np.argsort(-points)


def plain_split(X, y, train, test):
    A, b = X[train], y[train]
    weights = np.abs(SVC(kernel="linear").fit(scale(A), b).coef_[0])
    snr = np.abs(A[b == 0].mean(0) - A[b == 1].mean(0)) / (A[b == 0].std(0) + A[b == 1].std(0))
    shortlist = np.argsort(-weights)[:200]
    rankings = [
        np.argsort(-weights * snr),
        sigf(A, b),
        np.argsort(stats.mannwhitneyu(A[b == 0], A[b == 1]).pvalue),
        mrmre(A, b),
        shortlist[mrmre(A[:, shortlist], b)],
    ]
    return [
        1 - model.fit(A[:, ranking[:k]], b).score(X[test][:, ranking[:k]], y[test])
        for ranking in rankings
        for k in SIZES
        for model in (RandomForestClassifier(500), KNeighborsClassifier())
    ]


def ours(X, y, repeats):
    with tempfile.TemporaryDirectory() as folder:
        return gridrun.run(
            X,
            y,
            preprocess="none",
            selector=["wsnr", "sigf", "wilcoxon", "mrmre", "svm_mrmre"],
            k=SIZES,
            classifier=["rf", "knn"],
            cv="holdout",
            repeats=repeats,
            workers=1,
            report=False,
            output=Path(folder, "out"),
            cache=folder,
        )


def main(names):
    describe_machine("scipy")
    header("Data", "gridrun, s a split", "scikit-learn", "Ratio", "Mean error on the same splits")
    for name in names:
        X, y = real_data(name)
        our_error = ours(X, y, THEIR_SPLITS).error.mean().item()  # also compiles
        start = time.perf_counter()
        ours(X, y, OUR_SPLITS)
        fast = (time.perf_counter() - start) / OUR_SPLITS
        splits = StratifiedShuffleSplit(THEIR_SPLITS, test_size=0.3, random_state=0).split(X, y)
        start = time.perf_counter()
        their_error = np.mean([plain_split(X, y, *split) for split in splits])
        slow = (time.perf_counter() - start) / THEIR_SPLITS
        errors = f"{our_error:.3f} and {their_error:.3f}"
        row(name, f"{fast:.3f}", f"{slow:.1f}", f"{slow / fast:.0f}×", errors)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # `sigf` caps its fits, or those on a few genes take minutes
    with threadpool_limits(1):
        main(sys.argv[1:] or ["colon", "all_aml"])
