"""Data and slow, plain definitions for the tests of the filters."""

import json
from collections import Counter
from math import log2
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

from gridrun.core.training import Training
from gridrun.selectors.base import scores, select
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted


def scored(option, train, **parameters):
    return scores(train, as_selector(option, **parameters))


def selected(option, train, size=None, **parameters):
    return select(as_selector(option, **parameters), train, size or train.X.shape[1]).tolist()


def by_class(train):
    return [train.X[train.y == label] for label in range(len(train.counts))]


def against_rest(train):
    labels = [1] if len(train.counts) == 2 else range(len(train.counts))
    return [(train.X[train.y == label], train.X[train.y != label]) for label in labels]


def tangled(n_samples=70, n_genes=40, n_classes=2, seed=0):
    """Genes that are correlated with each other, half of them rounded into ties."""
    train = planted(n_samples, n_genes, n_classes, n_informative=n_genes // 2, shift=1.5, seed=seed)
    random = np.random.default_rng(seed + 1)
    X = train.X + 0.5 * random.normal(size=(n_samples, 3)) @ random.normal(size=(3, n_genes))
    X[:, ::2] = (2 * X[:, ::2]).round()
    return Training.of(X, train.y)


def weka_iris():
    """Fisher's iris, with the two misprinted rows of Weka's copy."""
    X, y = load_iris(return_X_y=True)
    X[[34, 37]] = 4.9, 3.1, 1.5, 0.1
    return Training.of(X, y)


def peer_result(name):
    """What another program gave on `khan`. Genes count from 0."""
    return json.loads((Path(__file__).parent / "peers/khan.json").read_text())[name]


def three_states(X, deviations=0.5):
    z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    return (z > -deviations).astype(int) + (z > deviations)


def entropy(*columns):
    n = len(columns[0])
    return -sum(c / n * log2(c / n) for c in Counter(zip(*columns, strict=True)).values())


def information(a, b):
    return entropy(a) + entropy(b) - entropy(a, b)


def uncertainty(a, b):
    return 2 * information(a, b) / (entropy(a) + entropy(b))


def first_best(candidates, merit):
    """The earliest candidate among those whose merit is highest, rounding aside."""
    return max(candidates, key=lambda candidate: round(merit(candidate), 9))
