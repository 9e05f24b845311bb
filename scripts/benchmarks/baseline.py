"""The grid as a careful scikit-learn user would write it, to time gridrun and check its cells.

python -m scripts.benchmarks baseline [FILE ...] [--repeats 1] [--workers -1] [--output FILE]

A file is a CSV with the class in its last column; the default is the shipped data. A fold is scaled
once and ranked once by each selector, and folds run on all cores. Nothing here imports gridrun.
"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from joblib import Parallel, delayed
from scipy.spatial import distance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import chi2, f_classif
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

SHIPPED = Path(__file__).resolve().parents[2] / "gridrun/data/sources/shipped/khan.csv.xz"
SELECTORS = ["anova", "chi2", "relieff"]
RATIOS = [0.01, 0.02, 0.03, 0.04, 0.05]
CLASSIFIERS = {
    "svm": SVC(kernel="linear"),
    "gnb": GaussianNB(),
    "lda": LinearDiscriminantAnalysis(),
    "knn": KNeighborsClassifier(),
}
N_NEIGHBORS = 10


def relieff(X, y):
    """ReliefF's weights, times the number of samples. The genes range from 0 to 1."""
    apart = distance.squareform(distance.pdist(X, "cityblock"))
    np.fill_diagonal(apart, np.inf)
    sizes, total = np.bincount(y), np.zeros(X.shape[1])
    for label, size in enumerate(sizes):
        members = np.flatnonzero(y == label)
        nearest = members[apart[:, members].argsort(axis=1, kind="stable")[:, :N_NEIGHBORS]]
        for sample, own in enumerate(y):
            neighbours = nearest[sample, : size - (own == label)]
            gaps = X[neighbours]
            gaps -= X[sample]
            share = -1 if own == label else size / (len(y) - sizes[own])
            total += np.abs(gaps, out=gaps).sum(axis=0) * (share / max(1, len(neighbours)))
    return total


def one_fold(X, y, train, test):
    """Accuracy as selectors × ratios × classifiers."""
    scaler, labels = MinMaxScaler(), y[train]
    seen = np.maximum(scaler.fit_transform(X[train]), 0)  # chi2 refuses a minimum rounded below 0
    unseen = scaler.transform(X[test])
    sizes = [max(1, round(ratio * X.shape[1])) for ratio in RATIOS]
    accuracy = []
    # The warnings are about constant genes, which go last.
    with warnings.catch_warnings(action="ignore"), sklearn.config_context(assume_finite=True):
        scores = np.array(
            [f_classif(seen, labels)[0], chi2(seen, labels)[0], relieff(seen, labels)]
        )
        scores[:, scaler.data_range_ == 0] = -np.inf
        for order, size in product(np.argsort(-scores, kind="stable"), sizes):
            known, new = seen[:, order[:size]], unseen[:, order[:size]]
            answers = [model.fit(known, labels).predict(new) for model in CLASSIFIERS.values()]
            accuracy.append(np.mean(np.equal(answers, y[test]), axis=1))
    return np.reshape(accuracy, (len(SELECTORS), len(RATIOS), len(CLASSIFIERS)))


def accuracies(X, y, repeats=1, workers=1):
    """Accuracy as selectors × ratios × classifiers × folds, on gridrun's default splits."""
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    folds = Parallel(workers)(delayed(one_fold)(X, y, *rows) for rows in splits.split(X, y))
    return np.moveaxis(folds, 0, -1)


def read(path):
    table = pd.read_csv(path)
    y, _ = pd.factorize(table.pop(table.columns[-1]).astype(str), sort=True)
    return np.array(table, float, order="C"), y


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=[SHIPPED])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--workers", type=int, default=-1)
    parser.add_argument("--output", default="accuracy.npy")
    given = parser.parse_args()
    cells = np.array([accuracies(*read(f), given.repeats, given.workers) for f in given.files])
    np.save(given.output, cells)
    print(f"Wrote {cells.size:,} cells to {given.output}. Their mean is {cells.mean():.4f}.")
