"""q-values: against SciPy where its assumptions hold, and against the truth where they do not."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gridrun.analysis import genes
from gridrun.analysis.significance import q_values
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from tests.helpers import planted


def q_of(X, y, groups=None, cohort=None):
    Z = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    return q_values(Z, Samples(Classes(y), groups, cohort))


def graded(y, n_genes=300):
    """Normal noise, of which a third is shifted in class 1 by up to one deviation."""
    X = np.random.default_rng(0).normal(size=(len(y), n_genes))
    X[y == 1, :100] += np.linspace(0, 1, 100)
    return X


def assert_close(q, p):
    expected = stats.false_discovery_control(p)
    telling = expected > 0.01
    assert np.quantile(abs(np.log(q / expected))[telling], 0.95) < 0.2
    assert (q[~telling] < 0.02).all()


def test_normal_genes_get_the_q_values_of_the_t_test():
    y = np.arange(80) % 2
    X = graded(y)
    assert_close(q_of(X, y), stats.ttest_ind(X[y == 0], X[y == 1]).pvalue)


def test_pairs_get_those_of_the_paired_t_test():
    y, patients = np.arange(120) % 2, np.arange(120) // 2
    X = graded(y) + np.random.default_rng(1).normal(size=(60, 300))[patients]
    assert_close(q_of(X, y, patients), stats.ttest_rel(X[y == 0], X[y == 1]).pvalue)


def test_copies_of_a_sample_are_no_further_evidence():
    y = np.arange(30) % 3
    X, rows = graded(y), np.repeat(np.arange(30), 4)
    np.testing.assert_allclose(q_of(X[rows], y[rows], 7 * rows), q_of(X, y), rtol=0.01)


def test_evidence_within_and_between_patients_is_used():
    y = np.r_[np.arange(30) % 2, np.full(15, 2)]  # pairs, and controls of their own
    patients = np.r_[np.arange(30) // 2, 15 + np.arange(15)]
    X = np.random.default_rng(0).normal(size=(45, 200))
    X[y == 1, 0] += 3
    X[y == 2, 1] += 3
    assert np.argsort(q := q_of(X, y, patients))[:2].tolist() in ([0, 1], [1, 0])
    assert q[:2].max() < 0.05


def test_a_difference_between_cohorts_is_not_one_between_classes():
    cohort = np.arange(80) // 40
    y = np.where(np.arange(80) % 5 == 0, 1 - cohort, cohort)
    X = np.random.default_rng(0).normal(size=(80, 200)) + 3 * cohort[:, None]
    assert (q_of(X, y) < 0.1).all()
    assert (q_of(X, y, cohort=cohort) < 0.1).sum() <= 1


@pytest.mark.parametrize("kind", ["zeros", "unequal variances", "patients"])
def test_noise_that_fools_the_f_test_seldom_has_a_reliable_gene(kind):
    y, ours, theirs = (np.arange(80) < 8).astype(int), [], []
    groups = np.arange(80) // 2 if kind == "patients" else None
    for seed in range(30):
        random = np.random.default_rng(seed)
        X = random.normal(size=(80, 200))
        if kind == "zeros":
            X = np.exp(X) * (random.random(X.shape) < 0.1)
        elif kind == "patients":
            X += 2 * random.normal(size=(40, 200))[groups]
        else:
            X[y == 1, ::3] *= 2
        ours.append(q_of(X, y, groups).min() <= 0.1)
        p = np.nan_to_num(stats.f_oneway(X[y == 0], X[y == 1]).pvalue, nan=1)
        theirs.append(stats.false_discovery_control(p).min() <= 0.1)
    assert sum(ours) <= stats.binom.ppf(0.95, 30, 0.1) < 15 < sum(theirs)


def test_constant_genes_are_not_counted_and_tiny_studies_prove_nothing():
    y = np.arange(40) % 2
    X = graded(y)
    q = q_of(np.c_[X, np.ones((40, 300))], y)
    np.testing.assert_allclose(q, np.r_[q_of(X, y), np.ones(300)], rtol=0.01)
    assert q_of(np.ones((40, 3)), y).tolist() == [1, 1, 1]
    assert q_of(X[:4] + 50 * y[:4, None], y[:4]).min() > 0.1
    assert q_of(X[:2], y[:2], np.zeros(2, int)).min() > 0.1


def test_the_table_lists_reliable_genes_that_no_fold_selected(run):
    data = planted(60, 100, n_informative=8, shift=2.5)
    table = run(data.X, data.y, selector="anova", k=1, classifier="gnb").gridrun.genes()
    np.testing.assert_allclose(table["q_value"], q_of(data.X, data.y)[table.index], rtol=0.01)
    assert set(range(92, 100)) <= set(table.index[table["reliable"]])
    others = table[table["frequency"] == 0]
    assert len(others) and others["reliable"].all() and not others["in_panel"].any()
    assert others["q_value"].is_monotonic_increasing


def test_the_report_says_that_noise_has_no_reliable_gene(run, tmp_path):
    data = planted(40, 300, n_informative=0)
    output = tmp_path / "noise"
    run(data.X, data.y, selector="anova", k=5, classifier="gnb", output=output, report=True)
    assert "Reliable genes: none of the panel’s 5," in (output / "report.html").read_text()
    assert set(pd.read_csv(next(output.glob("tables/*genes.csv")))["Reliable"]) == {"no"}


def test_an_external_cohort_gives_no_evidence(command, small_csv, folder):
    own = pd.read_csv("small.csv")
    other = planted(60, 100, n_classes=3, n_informative=50, shift=4, seed=1)
    pd.DataFrame(other.X).add_prefix("g").assign(**{"class": other.y}).to_csv("b.csv", index=False)
    command(*small_csv, *["cv=external", "cv.path=b.csv", "selector=anova", "k=5", "output=out"])
    table = genes(folder / "out")
    expected = q_of(own.iloc[:, :-1].to_numpy(), own["class"].to_numpy())
    np.testing.assert_allclose(table["q_value"], expected[table.index], rtol=0.01)
