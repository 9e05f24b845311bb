"""Each method on both sides of each size at which it changes route, in warm CPU seconds.

python -m scripts.benchmarks routes [NAME ...]
"""

import sys
from functools import partial

import numpy as np
from numba.core import event
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.outcome import Classes, Number
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from scripts.benchmarks.process import describe_machine, header, row
from scripts.benchmarks.timing import cpu_seconds

# The method, what the route depends on, and the last samples, genes and classes before it changes.
CLASSIFIERS = [
    *(("svm", "samples", 4000, genes, classes) for genes in (20, 400) for classes in (2, 10)),
    ("svm", "samples of a pair", 4500, 40, 10),  # 500, and ten for each gene
    ("svm", "samples of a pair", 4500, 250, 3),
    ("svm", "samples of a pair", 6000, 400, 3),
    ("svm", "samples of a pair", 4200, 700, 2),  # six for each gene
    ("svm_rbf", "samples", 4000, 50, 2),
    ("svm_rbf", "samples", 4000, 50, 10),
    ("svm_rbf", "samples of a pair", 6000, 50, 3),
    *(("knn", "samples", 1000, genes, 2) for genes in (5, 200)),
    ("bagging", "samples", 2**16, 2, 2),  # as for all trees
    *(("logistic", "genes", samples, 2 * samples, 3) for samples in (60, 500)),
    ("logistic", "genes", 1000, 299, 10),  # 3,000 weights
    *(("linear_svc", "genes", samples, 2 * samples, 3) for samples in (60, 500)),
    ("linear_svc", "genes", 500, 249, 3),
    *(("lda", "genes", samples, samples - 3, 3) for samples in (60, 500)),
    *(("shrinkage_lda", "genes", samples, samples, 3) for samples in (60, 500)),
    *(("ridge", "genes", samples, 2 * samples, 0) for samples in (60, 500)),  # a number
    ("blend", "genes", 200, 200, 0),
    ("blend", "samples", 1000, 2000, 0),
]
SELECTORS = [
    *(("wsnr", "samples", 2000, genes, 2) for genes in (20, 200)),
    *((name, "samples", 2400, 400, 2) for name in ("wsnr", "sigf_oneshot", "svm_mrmre")),
    ("gwo", "samples", 500, 100, 2),  # as for all searches
]
PARAMETERS = {"bagging": {"n_trees": 3}}


def data(n_samples, n_genes, n_classes):
    """Training and test rows on a 0 to 1 scale. Classes are of one size, and overlap a little."""
    random = np.random.default_rng(0)
    y = np.arange(n_samples + n_samples // 4) % (n_classes or 2)
    centres = random.normal(0, 3 / np.sqrt(n_genes), (y.max() + 1, n_genes))
    X = minmax_scale(centres[y] + random.normal(size=(len(y), n_genes)))
    outcome = Classes(y[:n_samples]) if n_classes else Number(y[:n_samples] * 1.0)
    return X[:n_samples], Samples(outcome), X[n_samples:]


def classify(method, X, samples, test):
    method.classify(Training(X, samples), test)


def rank(method, X, samples, _):
    select(method, Training(X, samples), 10)


def seconds(use, method, *shape):
    work = partial(use, method, *data(*shape))
    with event.install_recorder("numba:compiler_lock") as compiled:
        first = cpu_seconds(work, budget=0.2)
    return cpu_seconds(work, budget=0.2) if compiled.buffer else first


def main(only):
    describe_machine()
    header("Method", "Route by", "Samples × genes", "Classes", "Below, ms", "Above, ms", "Ratio")
    kinds = (CLASSIFIERS, as_classifier, classify), (SELECTORS, as_selector, rank)
    for routes, make, use in kinds:
        for name, by, n, p, n_classes in routes:
            if name in (only or [name]):
                shapes = (n, p), (n, p + 1) if by == "genes" else (n + max(n_classes, 1), p)
                method = make(name, **PARAMETERS.get(name, {}))
                below, above = (seconds(use, method, *shape, n_classes) for shape in shapes)
                times = (f"{1000 * time:,.1f}" for time in (below, above))
                row(name, by, f"{n:,} × {p:,}", n_classes or "", *times, f"{above / below:.2f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
