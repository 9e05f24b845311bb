import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif

from gridrun.core.errors import InputError
from gridrun.core.options import instantiate, read_option
from gridrun.data.sources.simulated import simulated


def test_the_option_gives_a_table_of_the_size_asked():
    size = {"n_samples": 50, "n_genes": 70, "n_classes": 12}
    data = instantiate(read_option("dataset", "simulated") | size)
    assert data.expression.shape == (len(data.samples), len(data.genes)) == (50, 70)
    assert len(data.classes) == 12
    assert data.expression.min() >= 0
    assert np.diff(data.informative).max() > 1


@pytest.mark.parametrize("n_classes", [2, 4])
def test_exactly_the_informative_genes_differ(n_classes):
    data = simulated(n_samples=1000, n_genes=300, n_classes=n_classes, n_informative=13)
    p_values = f_classif(data.expression, data.y)[1]
    assert np.flatnonzero(p_values < 1e-8).tolist() == data.informative.tolist()


def test_the_effect_is_in_standard_deviations():
    data = simulated(n_samples=8000, n_genes=30, effect=0.7)
    first, second = (data.expression[data.y == label][:, data.informative] for label in (0, 1))
    effects = np.abs(first.mean(axis=0) - second.mean(axis=0)) / first.std(axis=0)
    assert effects == pytest.approx(0.7, abs=0.08)


@pytest.mark.parametrize("parameter", [{"effect": 0}, {"n_informative": 0}])
def test_no_signal_is_pure_noise(parameter):
    data = simulated(correlation=0, **parameter)
    p_values = f_classif(data.expression, data.y)[1]
    assert len(data.informative) == 0
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert p_values.min() > 1e-5


def test_modules_correlate_and_keep_informative_genes_apart():
    data = simulated(n_samples=4000, n_genes=27, n_informative=7, effect=0.01, correlation=0.5)
    correlations = np.corrcoef(data.expression.T)
    together = (correlations > 0.25) & ~np.eye(27, dtype=bool)
    assert correlations[together] == pytest.approx(0.5, abs=0.05)
    assert sorted(together.sum(axis=1)) == [6] * 7 + [9] * 20
    assert together[np.ix_(data.informative, data.informative)].sum() == 7 * 6


def test_another_cohort_is_a_fresh_sample_of_the_same_population():
    shape = {"n_genes": 30, "n_informative": 4, "correlation": 0, "seed": 5}
    data, fresh = simulated(n_samples=2000, **shape), simulated(n_samples=6000, cohort=1, **shape)
    model = LinearDiscriminantAnalysis().fit(data.expression, data.y)
    best_possible = stats.norm.cdf(np.sqrt(4) / 2)
    assert model.score(fresh.expression, fresh.y) == pytest.approx(best_possible, abs=0.02)
    assert not np.isin(fresh.expression[:5], data.expression).any()


def test_follows_the_seed():
    first, again, other = (simulated(n_genes=50, seed=seed).expression for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()


@pytest.mark.parametrize(("imbalance", "counts"), [(1, [50, 50]), (4, [80, 20]), (1000, [98, 2])])
def test_imbalance(imbalance, counts):
    assert np.bincount(simulated(n_genes=20, imbalance=imbalance).y).tolist() == counts


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_samples": 10**6, "n_genes": 10**6}, "too large"),
        ({"n_samples": 3}, "n_samples of 4"),
        ({"n_genes": 5}, "n_informative"),
        ({"n_classes": 1}, "n_classes"),
        ({"n_genes": 2.5}, "n_genes"),
        ({"effect": "big"}, "effect"),
        ({"seed": -1}, "seed"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(InputError, match=message):
        simulated(**parameters)
