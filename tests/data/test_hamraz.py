import pickle

import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from gridrun.core.errors import InputError
from gridrun.core.options import instantiate, read_option
from gridrun.data.sources.hamraz import hamraz, rows_given


def load(name, **parameters):
    return instantiate(read_option("dataset", name) | parameters)


@pytest.mark.parametrize("name", ["hamraz_outliers", "hamraz_clean"])
def test_each_repeat_is_a_fresh_reproducible_draw(name):
    data = load(name, seed=3)
    redraw = pickle.loads(pickle.dumps(data.redraw))
    assert (data.name, data.expression.shape) == (name, (100, 120))
    assert (redraw(0) == data.expression).all()
    assert (redraw(7) == data.redraw(7)).all()
    assert (redraw(7) != data.expression).all()
    assert (load(name, seed=4).expression != data.expression).all()


def test_rows_follow_the_logistic_model():
    # Fixing the labels changes only a logistic regression's intercept.
    y, coefficients = np.arange(20_000) % 2, np.array([2.0, -1, 0.5, -1])
    X = rows_given(y, coefficients, np.random.default_rng(0))
    fitted = LogisticRegression(C=1e6).fit(X, y).coef_[0]
    assert fitted == pytest.approx(1.5 * coefficients, abs=0.15)


def test_the_strongest_predictors_stay_in_the_informative_columns():
    data = load("hamraz_clean", n_samples=1000, n_genes=20)
    strength = np.mean([f_classif(data.redraw(repeat), data.y)[0] for repeat in range(20)], axis=0)
    assert sorted(np.argsort(-strength)[:5]) == data.informative.tolist()


def test_outliers_and_noise_are_only_in_the_first_scenario():
    data = load("hamraz_outliers", n_samples=2000)
    wild = (np.abs(data.expression) > 6).mean(axis=0)
    assert wild[data.informative] == pytest.approx(0.093, abs=0.01)
    assert ((wild > 0.5).sum(), (wild == 0).sum()) == (20, 95)
    assert np.abs(load("hamraz_clean").expression).max() < 6


@pytest.mark.parametrize("parameter", [{"n_genes": 24}, {"n_samples": 3}, {"outliers": 2}])
def test_refusals(parameter):
    with pytest.raises(InputError, match=next(iter(parameter))):
        hamraz(**parameter)
