import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection

from gridrun.core.errors import InputError
from gridrun.core.samples import Samples
from gridrun.data.sources.memory import as_dataset
from gridrun.grid.splits import Holdout, KFold, LeaveOneOut, Stratified, make_folds
from tests.cubes import opened


def labelled(y):
    return as_dataset(np.random.default_rng(0).random((len(y), 3)), np.asarray(y))


def tested(scheme, y, groups=None, seed=0):
    samples = Samples(labelled(y).outcome, groups)
    return [fold.test.tolist() for fold in make_folds(scheme, samples, seed, "data")]


tested.__test__ = False


@pytest.mark.filterwarnings("ignore:The least populated")
@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(2, 15), min_size=1, max_size=4), st.integers(2, 6), st.integers(0, 99))
def test_stratified_folds_are_scikit_learns(sizes, folds, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(range(len(sizes) + 1), [*sizes, 9]))
    oracle = model_selection.RepeatedStratifiedKFold(n_splits=folds, n_repeats=3, random_state=seed)
    expected = [test.tolist() for _, test in oracle.split(y, y)]
    assert tested(Stratified(folds=folds, repeats=3), y, seed=seed) == expected


@pytest.mark.parametrize(
    ("scheme", "oracle"),
    [
        (
            KFold(folds=4, repeats=3),
            model_selection.RepeatedKFold(n_splits=4, n_repeats=3, random_state=7),
        ),
        (
            Holdout(repeats=3),
            model_selection.StratifiedShuffleSplit(3, test_size=0.3, random_state=7),
        ),
        (LeaveOneOut(), model_selection.LeaveOneOut()),
    ],
)
def test_other_schemes_are_scikit_learns(scheme, oracle):
    y = np.arange(43) % 3
    assert tested(scheme, y, seed=7) == [sorted(test) for _, test in oracle.split(y, y)]


@pytest.mark.parametrize(
    "scheme", [Stratified(repeats=3), KFold(), Holdout(repeats=3), LeaveOneOut()]
)
def test_groups_stay_whole_and_folds_stratified(scheme):
    groups = np.random.default_rng(0).permutation(np.repeat(range(30), 3))
    y = (groups < 10).astype(int)
    for test in tested(scheme, y, groups):
        assert not set(groups[test]) & set(np.delete(groups, test))
        if not isinstance(scheme, LeaveOneOut):
            assert y[test].mean() == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("scheme", "y", "groups", "message"),
    [
        (Stratified(), [0] * 10, None, "only one class"),
        (Stratified(), [0] * 9 + [1], None, "only one sample of class '1'"),
        (Stratified(), [0, 0, 1, 1], None, "4 samples, too few"),
        (Stratified(), [0, 1] * 6, np.arange(12) // 4, "3 groups, too few"),
        (KFold(folds=2, repeats=20), [0] * 10 + [1] * 2, None, "no training sample of class '1'"),
        (Holdout(test_size=0.01), [0, 1] * 6, None, "fewer samples than classes"),
    ],
)
def test_impossible_splits_are_refused(scheme, y, groups, message):
    with pytest.raises(InputError, match=message):
        tested(scheme, y, groups)


def test_a_class_smaller_than_the_folds_works_and_is_explained(run, caplog):
    y = np.r_[np.zeros(27, int), 1, 1, 1]
    cube = run(np.random.default_rng(0).random((30, 20)), y, k=3, classifier="gnb").squeeze()
    assert "more folds than samples of class '1'" in caplog.text
    assert cube.accuracy.notnull().all()
    assert int(cube.auc.isnull().sum()) == 2


def test_identical_samples_share_a_fold(run):
    X = np.tile(np.random.default_rng(0).random((20, 30)), (2, 1))
    cube = run(X, np.arange(40) % 2, k=3, repeats=3)
    folds = opened(cube, cube.dataset.item()).test_fold.values
    np.testing.assert_array_equal(folds[:, :20], folds[:, 20:])


def test_biopsies_of_one_patient_cannot_fool_a_grouped_run(run):
    random = np.random.default_rng(0)
    patient = np.repeat(range(20), 3)
    cohorts = {
        f"cohort{number}": (
            random.normal(size=(20, 200))[patient] + random.normal(0, 0.05, (60, 200)),
            random.permutation(np.arange(20) % 2)[patient],
        )
        for number in range(20)
    }
    assert float(run(cohorts, k=20, group="none").accuracy.mean()) > 0.9
    assert float(run(cohorts, k=20, group=patient).accuracy.mean()) == pytest.approx(0.5, abs=0.06)
