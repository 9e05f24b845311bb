"""Races for ANOVA, chi-square, ReliefF and the four default classifiers."""

from functools import partial
from importlib.metadata import version

import numpy as np

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from scripts.benchmarks.timing import SHAPES, Absent, Race, cpu_seconds, synthetic, time_selector


def warm(work):
    work()
    return cpu_seconds(work)


def scikit_learn(function, X, y):
    from sklearn import feature_selection

    return warm(lambda: getattr(feature_selection, function)(X, y))


def fast_select(method, X, y):
    try:
        import fast_select
    except ImportError as error:
        raise Absent("fast-select") from error
    if method == "chi2":
        return warm(lambda: fast_select.chi2(X, y))
    return warm(lambda: fast_select.ReliefF(n_neighbors=10, backend="cpu", n_jobs=1).fit(X, y))


def races():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    sklearn = f"scikit-learn {version('scikit-learn')}"
    for shape in SHAPES:
        X, y = synthetic(*shape)
        peers = {
            "anova": {sklearn: partial(scikit_learn, "f_classif", X, y)},
            "chi2": {
                sklearn: partial(scikit_learn, "chi2", X, y),
                "fast-select 0.3": partial(fast_select, "chi2", X, y),
            },
            "relieff": {"fast-select 0.3": partial(fast_select, "relieff", X, y)},
        }
        for name, goal in {"anova": 2, "chi2": 2, "relieff": 3}.items():
            yield Race(name, shape, goal, partial(time_selector, name, X, y, 50), peers[name])

        panel = np.ascontiguousarray(X[:, : shape[1] // 20])
        test = synthetic(shape[0] // 4, panel.shape[1], seed=1)[0]
        models = {
            "svm": SVC(kernel="linear"),
            "gnb": GaussianNB(),
            "lda": LinearDiscriminantAnalysis(),
            "knn": KNeighborsClassifier(),
        }
        for name, model in models.items():
            ours = partial(_classify, as_classifier(name), panel, y, test)
            theirs = partial(_fit_predict, model, panel, y, test)
            yield Race(name, panel.shape, 2, partial(warm, ours), {sklearn: partial(warm, theirs)})


def _classify(classifier, X, y, test):
    classifier.classify(Training.of(X, y), test)


def _fit_predict(model, X, y, test):
    model.fit(X, y).predict(test)
