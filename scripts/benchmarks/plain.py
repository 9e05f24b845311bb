"""The plain scikit-learn, SciPy or pandas way to do what each method does, as timers.

A slow one is timed on a part of the job and scaled up in proportion. Where a method has no
counterpart, its timer covers only a step that any plain version would need.
"""

import time

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import ensemble, feature_selection, linear_model, naive_bayes, neighbors, svm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import scale

K = 50


def seconds(work, budget=0.1):
    """Wall time: the best of as many calls as fit the budget, and of three unless they are slow."""
    times = []
    while sum(times) < (budget if len(times) >= 3 else 3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def whole(work):
    return lambda X, y: seconds(lambda: work(X, y))


def on_few_genes(work, n_values=2_000_000):
    def timer(X, y):
        part = X[:, : max(5, n_values // len(X))]
        return seconds(lambda: work(part, y)) * X.shape[1] / part.shape[1]

    return timer


def _snr(X, y):
    a, b = X[y == 0], X[y == 1]
    return abs(a.mean(axis=0) - b.mean(axis=0)) / (a.std(axis=0) + b.std(axis=0))


def _medians(X, y):
    return [(np.median(X[y == c], axis=0), stats.median_abs_deviation(X[y == c])) for c in (0, 1)]


def _manhattan(X, y):
    """Half the distances between samples, as `pdist` takes."""
    rows = X[: max(4, 300_000_000 // X.size)]
    return seconds(lambda: cdist(rows, X, "cityblock")) * len(X) / len(rows) / 2


def _correlations(X, y):
    part = pd.DataFrame(X[:, :200])
    return K * seconds(lambda: part.corrwith(part[0])) * X.shape[1] / 200


def _one_svm(X, y):
    # LIBSVM is worse than quadratic in samples, so scaling by the square favours it.
    n = min(len(X), 300 if X.shape[1] > 5000 else 1500)
    return seconds(lambda: svm.SVC(kernel="linear").fit(scale(X[:n]), y[:n])) * (len(X) / n) ** 2


def _forest(X, y):
    return 100 * seconds(lambda: ensemble.RandomForestClassifier(5).fit(X, y))


def _search(X, y):
    knn = neighbors.KNeighborsClassifier()
    return 3030 * seconds(lambda: cross_val_score(knn, X[:500, : K // 2], y[:500]))


def _lasso(X, y):
    model = linear_model.LogisticRegression(l1_ratio=1, solver="liblinear", C=40 / len(X))
    return model.fit(scale(X), y)


_anova = whole(feature_selection.f_classif)
_information = on_few_genes(feature_selection.mutual_info_classif, 5000)
_TIMERS = {
    "anova fisher": _anova,
    "chi2": whole(feature_selection.chi2),
    "snr": whole(_snr),
    "robust_snr": on_few_genes(_medians),
    "ttest moderated_t": whole(lambda X, y: stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False)),
    "wilcoxon": on_few_genes(lambda X, y: stats.mannwhitneyu(X[y == 0], X[y == 1])),
    "info_gain mutual_info gain_ratio symmetric_uncertainty chi2_binned": _information,
    "mrmr fcbf cfs": _information,
    "mrmre": _correlations,
    "relief relieff": _manhattan,
    "laplacian": whole(lambda X, y: neighbors.kneighbors_graph(X, 5) @ X),
    "wsnr sigf_oneshot svm_mrmre": _one_svm,
    "svm_rfe sigf": lambda X, y: _one_svm(X, y) * X.shape[1] / 2,
    "lasso": on_few_genes(_lasso, 5_000_000),
    "rf_gini rf_permutation": _forest,
    "gwo ga pso annealing bee_colony grasshopper black_hole mimaga": _search,
    "rfr_bbha": lambda X, y: _forest(X, y) + _search(X, y),
}
SELECTORS = {name: timer for names, timer in _TIMERS.items() for name in names.split()}

# The model, and what its time must be multiplied by.
CLASSIFIERS = {
    "svm": (svm.SVC(kernel="linear"), 1),
    "svm_rbf": (svm.SVC(), 1),
    "gnb": (naive_bayes.GaussianNB(), 1),
    "lda": (LinearDiscriminantAnalysis(), 1),
    "shrinkage_lda": (LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), 1),
    "diagonal_lda": (naive_bayes.GaussianNB(), 1),
    "averaged_lda": (LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5), 1),
    "knn": (neighbors.KNeighborsClassifier(), 1),
    "logistic": (linear_model.LogisticRegression(), 1),
    "elastic_net": (linear_model.LogisticRegression(l1_ratio=0.5, solver="saga"), 11),
    "shrunken_centroids": (neighbors.NearestCentroid(shrink_threshold=1), 1),
    "linear_svc": (svm.LinearSVC(), 1),
    "rf": (ensemble.RandomForestClassifier(10), 50),
    "bagging": (ensemble.RandomForestClassifier(2, max_features=None), 50),
    "svm_tuned": (GridSearchCV(svm.SVC(kernel="linear"), {"C": [0.01, 0.1, 1, 10]}), 1),
}
