"""The forests, support vector machines and regressions, beside their peers."""

from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
from scipy.stats import ttest_ind
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from scripts.benchmarks.r import r_seconds, r_version
from scripts.benchmarks.timing import SHAPES, Absent, Race, cpu_seconds, synthetic, time_selector

SKLEARN = f"scikit-learn {version('scikit-learn')}"
BUDGET = 0.2  # seconds for each timing
N_TEST = 20  # a classifier fits, and then predicts this many further rows
N_KEPT = 15


def races():
    for shape in SHAPES:
        peer = {f"{SKLEARN} RFE{'' if shape == SHAPES[0] else ' ~'}": partial(_time_rfe, shape)}
        yield _selector_race("svm_rfe", shape, peer, goal=100)
        yield _selector_race("sigf", shape, peer, goal=100)

    for shape in [(43, 10), (56, 2000)]:
        yield _classifier_race("rf", shape, _forest_peers(shape, 500, int(shape[1] ** 0.5)))
    yield _classifier_race("bagging", (56, 200), _forest_peers((56, 200), 100, 200))
    shape, (X, y) = SHAPES[0], synthetic(*SHAPES[0])
    peers = _r_forests(X, y, "importance = FALSE", 'importance = "impurity"')
    peers[SKLEARN] = partial(cpu_seconds, partial(_gini, X, y), BUDGET)
    yield _selector_race("rf_gini", shape, peers)
    peers = _r_forests(X, y, "importance = TRUE", 'importance = "permutation"')
    yield _selector_race("rf_permutation", shape, peers)

    for shape in SHAPES:
        for name, score in [
            ("wsnr", _wsnr),
            ("sigf_oneshot", _sigf_oneshot),
            ("svm_mrmre", _svm_mrmre),
            ("lasso", _lasso),
        ]:
            work = partial(score, *synthetic(*shape))
            yield _selector_race(name, shape, {SKLEARN: partial(cpu_seconds, work, BUDGET)})

    for shape in [(49, 20), (202, 750), (202, 15154), (2000, 200)]:
        for name, model in [
            ("svm_rbf", SVC()),
            ("logistic", LogisticRegression()),
            ("shrunken_centroids", NearestCentroid(shrink_threshold=1.0, priors="empirical")),
        ]:
            yield _classifier_race(name, shape, {SKLEARN: partial(_time_model, model, shape)})


def _selector_race(name, shape, peers, goal=2):
    return Race(name, shape, goal, lambda: time_selector(name, *synthetic(*shape), N_KEPT), peers)


def _classifier_race(name, shape, peers):
    def ours():
        classifier, (X, y, test) = as_classifier(name), _split(shape)
        classifier.classify(Training.of(X, y), test)  # compiles
        return cpu_seconds(lambda: classifier.classify(Training.of(X, y), test), BUDGET)

    return Race(name, shape, 2, ours, peers)


def _split(shape):
    X, y = synthetic(shape[0] + N_TEST, shape[1])
    return X[:-N_TEST], y[:-N_TEST], X[-N_TEST:]


def _time_model(model, shape):
    X, y, test = _split(shape)
    return cpu_seconds(lambda: model.fit(X, y).predict(test), BUDGET)


@cache
def _time_rfe(shape):
    """The whole elimination at the smallest shape; otherwise its steps, timed at a few widths."""
    X, y = synthetic(*shape)
    machine = SVC(kernel="linear", C=10)
    if shape == SHAPES[0]:
        return cpu_seconds(lambda: RFE(machine, n_features_to_select=1).fit(X, y), 0.01)

    def one_step(width):
        kept = np.arange(width)
        return cpu_seconds(lambda: np.argsort(machine.fit(X[:, kept], y).coef_[0] ** 2), 0.05)

    # Real survivors are chosen for their weight, so their fits need not take the same time.
    widths = ((np.arange(5) + 0.5) / 5 * shape[1]).astype(int)
    return shape[1] * float(np.mean([one_step(width) for width in widths]))


def _forest_peers(shape, n_trees, n_tried):
    """R's forests fit without predicting, which can only flatter them."""
    X, y, _ = _split(shape)
    settings = {"n_estimators": n_trees, "max_features": n_tried, "n_jobs": 1, "random_state": 0}

    def intelex():
        if not find_spec("sklearnex"):
            raise Absent("scikit-learn-intelex is not installed")
        from sklearnex.ensemble import RandomForestClassifier as Accelerated

        return _time_model(Accelerated(**settings), shape)

    intelex_version = version("scikit-learn-intelex") if find_spec("sklearnex") else "absent"
    return {
        SKLEARN: partial(_time_model, RandomForestClassifier(**settings), shape),
        f"scikit-learn-intelex {intelex_version}": intelex,
    } | _r_forests(
        X, y, f"ntree = {n_trees}, mtry = {n_tried}", f"num.trees = {n_trees}, mtry = {n_tried}"
    )


def _r_forests(X, y, forest_arguments, ranger_arguments):
    calls = {
        "randomForest": f"randomForest(X, y, {forest_arguments})",
        "ranger": f"ranger(x = X, y = y, num.threads = 1, {ranger_arguments})",
    }
    setup = 'colnames(X) <- paste0("gene", seq_len(ncol(X)))'
    return {
        f"R {library} {r_version(library)}": partial(r_seconds, library, call, X, y, setup)
        for library, call in calls.items()
    }


def _gini(X, y):
    return RandomForestClassifier(500, random_state=0).fit(X, y).feature_importances_


def _svm_weights(X, y):
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    return SVC(kernel="linear").fit(Z, y).coef_[0]


def _wsnr(X, y):
    first, second = X[y == 0], X[y == 1]
    noise = first.std(axis=0, ddof=1) + second.std(axis=0, ddof=1)
    return np.abs(_svm_weights(X, y) * (first.mean(axis=0) - second.mean(axis=0)) / noise)


def _sigf_oneshot(X, y):
    p_values = ttest_ind(X[y == 0], X[y == 1], equal_var=False).pvalue
    return np.abs(SVC(kernel="linear", C=10).fit(X, y).coef_[0]) * p_values


def _svm_mrmre(X, y):
    """The five greedy paths, with the shortcuts of Pearson's ρ for the class and of no vote."""
    listed = np.argsort(-np.abs(_svm_weights(X, y)))[:200]
    correlations = np.corrcoef(np.column_stack([y, X[:, listed]]).T)
    information = -np.log1p(-np.minimum(correlations**2, 1 - 1e-12)) / 2
    relevance, redundancy = information[0, 1:], information[1:, 1:]
    paths = [[gene] for gene in np.argsort(-relevance)[:5]]
    for path in paths:
        while len(path) < N_KEPT:
            merits = relevance - redundancy[path].mean(axis=0)
            merits[path] = -np.inf
            path.append(merits.argmax())
    return listed[paths]


def _lasso(X, y):
    Z = scale(X)
    penalty = 0.05 * np.abs((y - y.mean()) @ Z).max()
    return LogisticRegression(C=1 / penalty, l1_ratio=1, solver="liblinear").fit(Z, y).coef_
