import numpy as np
import pandas as pd
import pytest
from sklearn import feature_selection as fs
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from gridrun.core.errors import InputError
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted


def chosen(plugin, train, size):
    return select(as_selector(plugin), train, size).tolist()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("shift", [0.0, 2.0])
@pytest.mark.parametrize(
    ("plugin", "merits"),
    [
        (fs.SelectFdr(), lambda s: s.scores_),
        (fs.SelectFpr(), lambda s: s.scores_),
        (fs.SelectFwe(), lambda s: s.scores_),
        (fs.GenericUnivariateSelect(mode="percentile", param=3), lambda s: s.scores_),
        (fs.VarianceThreshold(1.4), lambda s: s.variances_),
        (
            fs.SelectFromModel(LinearSVC(penalty="l1", C=0.1, random_state=0)),
            lambda s: abs(s.estimator_.coef_[0]),
        ),
        (
            fs.SelectFromModel(ExtraTreesClassifier(5, random_state=0)),
            lambda s: s.estimator_.feature_importances_,
        ),
    ],
)
def test_a_selector_keeps_what_scikit_learn_keeps_of_all_genes(plugin, merits, shift):
    train = planted(40, 500, shift=shift)
    fitted = clone(plugin).fit(train.X, train.y)
    expected = sorted(fitted.get_support(indices=True), key=lambda gene: -merits(fitted)[gene])
    for size in (3, 50, 500):
        assert chosen(plugin, train, size) == expected[:size]


def test_strict_selectors_keep_no_noise():
    noise = planted(40, 500, shift=0.0)
    assert chosen(fs.SelectFdr(), noise, 50) == chosen(fs.VarianceThreshold(99), noise, 50) == []


def test_a_pipeline_keeps_what_its_last_step_does():
    train = planted(40, 500)
    pipeline = make_pipeline(fs.VarianceThreshold(1.0), StandardScaler(), fs.SelectFpr())
    kept = [int(name[1:]) for name in clone(pipeline).fit(train.X, train.y).get_feature_names_out()]
    F = fs.f_classif(train.X, train.y)[0]
    assert chosen(pipeline, train, 100) == sorted(kept, key=lambda gene: -F[gene])
    with pytest.raises(InputError, match="must select or scale"):
        as_selector(make_pipeline(PCA(), fs.SelectFpr()))


def test_a_search_by_cross_validation_gets_a_pool():
    train, search = planted(40, 500), fs.RFECV(LinearSVC(), cv=2)
    pool = np.array(chosen("anova", train, 6))
    expected = pool[clone(search).fit(train.X[:, pool], train.y).support_]
    assert set(chosen(search, train, 6)) == set(expected)


@pytest.mark.parametrize("form", [lambda s: s, pd.Series.to_frame, pd.Series.to_dict])
def test_sorted_scores_go_by_their_index(form):
    def score(X, y):
        return form(pd.Series(fs.f_classif(X, y)[0]).sort_values(ascending=False))

    assert chosen(score, planted(), 5) == chosen("anova", planted(), 5)


@pytest.mark.parametrize("index", [range(1, 201), [0] * 200, [f"g{n}" for n in range(200)]])
def test_an_index_of_anything_but_positions_is_refused(index):
    with pytest.raises(ValueError, match="not the positions"):
        chosen(lambda X, y: pd.Series(X[0], index), planted(), 5)


def test_masked_genes_rank_last():
    def score(X, y):
        return np.ma.masked_greater(np.arange(200), 100)

    assert chosen(score, planted(), 3) == [100, 99, 98]
