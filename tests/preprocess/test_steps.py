"""What every preprocessing option must do."""

import numpy as np
import pytest

from gridrun.core.options import option_names
from gridrun.preprocess.pipeline import as_pipeline

NAMES = [name for name in option_names("preprocess") if name not in ("none", "auto")]
every_step = pytest.mark.parametrize("name", NAMES)
# The others take new rows as one cohort, which tests/cohorts covers.
BY_ROW = [name for name in NAMES if not as_pipeline(name).goes_by_cohort]
N_TRAIN = 20


def counts_with_gaps():
    random = np.random.default_rng(0)
    X = random.poisson(random.lognormal(3, 1.5, 40), (30, 40)).astype(float)
    X[random.random(X.shape) < 0.05] = np.nan
    return X


def prepared(name, X):
    X = X.copy()
    as_pipeline(name).filling_gaps().fit_apply(X, N_TRAIN)
    return X


@every_step
def test_a_test_row_affects_no_other_row(name):
    X, changed = counts_with_gaps(), counts_with_gaps()
    changed[-1] = 1e6 * np.arange(40)
    assert prepared(name, changed)[:-1] == pytest.approx(prepared(name, X)[:-1], rel=1e-12)


@pytest.mark.parametrize("name", BY_ROW)
def test_saved_state_prepares_one_row_alone(name, tmp_path):
    pipeline, X = as_pipeline(name).filling_gaps(), counts_with_gaps()
    row = X[[25]]
    for step, state in zip(pipeline.steps, pipeline.fit_apply(X, N_TRAIN), strict=True):
        np.savez(tmp_path / "state.npz", *state, allow_pickle=False)
        with np.load(tmp_path / "state.npz") as saved:
            step.apply(row, tuple(saved.values()))
    assert row[0] == pytest.approx(X[25], rel=1e-12)


@every_step
def test_odd_test_rows_come_out_finite(name):
    X = counts_with_gaps()
    X[-5:] = np.array([0, -3, np.nan, 1e100, 1e-310])[:, None]
    assert np.isfinite(prepared(name, X)).all()


@every_step
@pytest.mark.parametrize("value", [np.nan, 12.1])
def test_a_gene_with_no_training_value_or_just_one_ends_constant(name, value):
    X = counts_with_gaps()
    X[:N_TRAIN, 7] = np.where(np.arange(N_TRAIN) % 3, value, np.nan)
    assert np.ptp(prepared(name, X)[:N_TRAIN, 7]) == 0


@every_step
@pytest.mark.parametrize("shape", [(22, 1), (22, 5)])
def test_takes_a_table_that_never_varies(name, shape):
    X = np.full(shape, 20.0)
    X[[3, 21], 0] = np.nan
    assert not np.ptp(prepared(name, X), axis=0).any()


@pytest.mark.parametrize("name", sorted({*NAMES} - {"thin", "log_by_cohort"}))  # which are random
def test_copies_of_a_gene_stay_equal(name):
    X = counts_with_gaps()
    X[:, 0] = X[:, 39] = X[:, np.nanargmax(np.nanvar(X, axis=0))]
    assert prepared(name, X)[:, 0] == pytest.approx(prepared(name, X)[:, 39], rel=1e-12)


@every_step
def test_no_training_value_is_below_the_stated_bound(name):
    X = counts_with_gaps() + 5
    X[:, 7], bound = np.nan, 5.0
    for step in as_pipeline(name).filling_gaps().steps:
        bound = step.lowest(bound)
    assert prepared(name, X)[:N_TRAIN].min() >= bound


@pytest.mark.parametrize("name", BY_ROW)
def test_says_whether_it_works_across_genes(name):
    X, changed = counts_with_gaps(), counts_with_gaps()
    changed[N_TRAIN:, :20] = changed[N_TRAIN:, :20] * 3 + 50
    spreads = (prepared(name, X)[:, 20:] != prepared(name, changed)[:, 20:]).any()
    assert spreads == as_pipeline(name).steps[0].across_genes


@pytest.mark.parametrize("first", ["filter_expression", "filter_variance"])
@pytest.mark.parametrize(
    "rest", ["log_cpm", "quantile", "log2+quantile+zscore", "rank", "impute_knn", "impute_svd"]
)
def test_later_steps_act_as_if_filtered_genes_were_gone(first, rest):
    X = counts_with_gaps()
    (kept,) = as_pipeline(first).steps[0].fit(X[:N_TRAIN])
    result = prepared(f"{first}+{rest}", X)
    assert 0 < kept.sum() < len(kept)
    assert not np.ptp(result[:, ~kept], axis=0).any()
    assert result[:, kept] == pytest.approx(prepared(rest, np.ascontiguousarray(X[:, kept])))
