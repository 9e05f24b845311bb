"""The steps that take a cohort as a whole."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gridrun.core.errors import InputError
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.preprocess.pipeline import as_pipeline
from tests.laboratories import N_MARKERS, as_counts, laboratory

SVA = json.loads(Path(__file__).with_name("combat.json").read_text())
ALIGNMENTS = ["align", "zscore_by_cohort", "combat"]


def values(table):
    return np.ascontiguousarray(table.iloc[:, :-1], float)


def labels(table):
    return table["class"].str[1:].to_numpy(int)


def trained(name, tables):
    """The pipeline, its states, and the training rows after it."""
    table, pipeline = pd.concat(tables), as_pipeline(name)
    cohort = np.repeat(range(len(tables)), list(map(len, tables)))
    X = values(table)
    states = pipeline.fit_apply(X, len(X), Samples(Classes(labels(table)), None, cohort))
    return pipeline, states, X


def aligned(name, new, n_classes=2):
    tables = [laboratory(seed, [20] * n_classes) for seed in range(3)]
    pipeline, states, X = trained(name, tables)
    pipeline.apply(new := values(new), states)
    y = labels(pd.concat(tables))
    return new, np.array([X[y == label].mean(axis=0) for label in range(n_classes)])


def nearest(X, centres):
    return ((X[:, None] - centres)[..., :N_MARKERS] ** 2).sum(axis=2).argmin(axis=1)


@pytest.mark.parametrize(("answer", "n_train", "n_rows"), [("all", 29, 29), ("to_first", 9, 21)])
def test_combat_agrees_with_sva(answer, n_train, n_rows):
    X, batch = np.array(SVA["X"])[:n_rows], np.array(SVA["batch"])[:n_rows]
    train = Samples(Classes(np.arange(n_train) % 2), None, batch[:n_train])
    as_pipeline("combat").fit_apply(X, n_train, train, batch[n_train:])
    np.testing.assert_allclose(X, SVA[answer], atol=2e-4)


def test_zscores_by_cohort_agree_with_pandas():
    tables = [laboratory(0), laboratory(1, [5, 9])]
    tables[1].iloc[0, 0] = np.nan
    genes = [table.drop(columns="class") for table in tables]
    expected = pd.concat((own - own.mean()) / own.std() for own in genes).fillna(0)
    np.testing.assert_allclose(trained("zscore_by_cohort", tables)[2], expected, atol=1e-9)


def test_each_cohorts_scale_is_judged_on_its_own():
    logs, counts = laboratory(0), as_counts(laboratory(1))
    X = trained("log_by_cohort", [logs, counts])[2]
    assert np.array_equal(X[:40], values(logs))
    assert np.corrcoef(X[40:].ravel(), values(laboratory(1)).ravel())[0, 1] > 0.97


def test_training_cohorts_are_centred_between_their_classes():
    tables = [laboratory(0, [90, 10]), laboratory(1, [10, 90]), laboratory(2, [50, 0])]
    X, y = trained("align", tables)[2][:, :N_MARKERS], labels(pd.concat(tables))
    cohort = np.repeat(range(3), [100, 100, 50])
    first = [X[(cohort == number) & (y == 0)].mean(axis=0) for number in range(3)]
    second = X[(cohort == 1) & (y == 1)].mean(axis=0)
    assert abs(first[0]).mean() == pytest.approx(0.75, abs=0.1)  # half of the effect
    assert abs(first[0] + second).mean() < 0.15
    assert abs(first[0] - first[2]).mean() < 0.15


@pytest.mark.parametrize("sizes", [(20, 20), (45, 5), (5, 45), (30, 3, 3), (0, 20, 20), (4, 4)])
@pytest.mark.parametrize("shift", [1, 4])
def test_a_new_cohort_may_have_any_mix(sizes, shift):
    new = laboratory(9, sizes, shift=shift)
    X, centres = aligned("align", new, len(sizes))
    assert np.mean(nearest(X, centres) == labels(new)) > 0.97


@pytest.mark.parametrize("sizes", [(30, 0), (0, 30), (0, 0, 30)])
def test_a_cohort_of_one_class_is_known_by_its_levels_or_else_refused(sizes):
    new = laboratory(9, sizes, shift=0.5)
    X, centres = aligned("align", new, len(sizes))
    assert np.array_equal(nearest(X, centres), labels(new))
    new.iloc[:, :-1] -= new.iloc[:, :-1].mean()  # now nothing shows which class it is
    with pytest.raises(InputError, match="all of one class"):
        aligned("align", new, len(sizes))


@pytest.mark.parametrize("name", ALIGNMENTS[1:])
def test_the_other_alignments_refuse_another_mix(name):
    new = laboratory(9)
    assert np.mean(nearest(*aligned(name, new)) == labels(new)) > 0.97
    for sizes in [(45, 5), (0, 30)]:
        with pytest.raises(InputError, match="another mix of classes"):
            aligned(name, laboratory(9, sizes))


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_three_samples_are_refused(name):
    with pytest.raises(InputError, match=r"takes 8 samples or more.*classifier=ktsp"):
        aligned(name, laboratory(9, [2, 1]))


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_the_order_of_a_cohorts_samples_changes_nothing(name):
    new = laboratory(9, [90, 70])
    np.testing.assert_allclose(aligned(name, new)[0], aligned(name, new[::-1])[0][::-1], atol=1e-9)


@pytest.mark.parametrize("name", ALIGNMENTS)
def test_a_batch_with_training_rows_learns_nothing_from_its_test_rows(name):
    table, batch = pd.concat([laboratory(0), laboratory(1)]), np.arange(80) // 40
    order = np.argsort(np.arange(80) % 40 >= 30, kind="stable")
    X, y, batch = values(table)[order], labels(table)[order], batch[order]
    changed = X.copy()
    changed[-1] += 100
    for rows in (X, changed):
        as_pipeline(name).fit_apply(
            rows, 60, Samples(Classes(y[:60]), None, batch[:60]), batch[60:]
        )
    assert np.array_equal(X[:-1], changed[:-1])
    assert abs(X[60:70].mean(axis=0) - X[70:].mean(axis=0))[N_MARKERS:].mean() < 0.5
