"""round_robin and mahalanobis, each against its definition written plainly."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import mahalanobis

from gridrun.core.training import Training
from gridrun.model import fit_panel
from gridrun.selectors.plugin import as_selector
from tests.cubes import opened
from tests.helpers import planted


def correlated(n_classes):
    data = planted(45, 30, n_classes, n_informative=12, shift=1.0)
    random = np.random.default_rng(1)
    X = (data.X + random.normal(size=(45, 1))) * random.lognormal(0, 0.3, 30)
    return Training.of(X, data.y)


def statistics(train):
    """The class means, the scatter within the classes, and the moderated variances."""
    table = pd.DataFrame(train.X)
    residuals = (table - table.groupby(train.y).transform("mean")).to_numpy()
    variances = residuals.var(axis=0, ddof=len(train.counts))
    means = table.groupby(train.y).mean().to_numpy()
    return means, residuals.T @ residuals, (variances + np.median(variances)) / 2


@pytest.mark.parametrize("n_classes", [2, 4])
def test_round_robin(n_classes):
    train = correlated(n_classes)
    means, _, variances = statistics(train)
    orders = np.argsort(-((means - means.mean(axis=0)) ** 2) / variances)
    expected = list(dict.fromkeys(gene for turn in zip(*orders, strict=True) for gene in turn))
    assert as_selector("round_robin").select(train, 30).tolist() == expected


@pytest.mark.parametrize("name", ["round_robin", "mahalanobis"])
def test_a_class_with_strong_genes_does_not_take_the_whole_panel(name):
    y = np.arange(120) % 4
    X = np.random.default_rng(0).normal(size=(120, 100))
    X[y == 0, :20] += 8
    X[y == 1, 20] += 4
    X[y == 2, 21] += 4
    assert {20, 21} <= set(as_selector(name).select(Training.of(X, y), 4))
    assert not {20, 21} & set(as_selector("anova").select(Training.of(X, y), 4))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("prior_samples", [5, 400])
def test_mahalanobis_equals_a_search_that_inverts_every_panel(prior_samples, n_classes):
    train = correlated(n_classes)
    means, scatter, variances = statistics(train)
    covariance = (scatter + prior_samples * np.diag(variances)) / (45 - n_classes + prior_samples)

    def distances(panel):
        precision = np.linalg.inv(covariance[np.ix_(panel, panel)])
        pairs = combinations(means[:, panel], 2)
        return np.array([mahalanobis(*pair, precision) ** 2 for pair in pairs])

    order = as_selector("round_robin").select(train, 30).tolist()
    panel = []
    for _ in range(20):
        confusion = np.exp(-distances(panel) / 8)
        gains = {gene: confusion @ distances([*panel, gene]) for gene in {*order[:20]} - {*panel}}
        panel.append(max(gains, key=gains.get))
    ours = as_selector("mahalanobis", shortlist=20, prior_samples=prior_samples)
    assert ours.select(train, 30).tolist() == panel + order[20:]


@pytest.mark.parametrize("scaling", ["minmax", "zscore", "log2+minmax"])
def test_rescaling_the_genes_does_not_change_the_panel(run, scaling):
    data = planted(40, 100, shift=1.0)
    X = data.X * np.random.default_rng(0).lognormal(0, 1, 100)
    steps = ["log2" if "log2" in scaling else "none", scaling]
    cube = run(X, data.y, preprocess=steps, selector="mahalanobis", k=10, classifier="gnb")
    plain, scaled = opened(cube, "data").selected.values
    assert (plain == scaled).all()
    panels = [fit_panel(cube.encoding["output"], preprocess=name).panel for name in steps]
    assert panels[0].tolist() == panels[1].tolist()
