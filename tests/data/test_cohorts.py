"""Several cohorts as one data set."""

import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun.cli.sweeper import Sweeper
from gridrun.core.errors import InputError
from gridrun.data.audit import audit
from gridrun.data.cohorts import apart, check_classes_recur, joined
from gridrun.data.groups import inseparable
from gridrun.data.sources.cohorts import read_cohorts
from gridrun.data.sources.memory import as_dataset
from tests.laboratories import laboratory, write


def cohort(name, genes, rows, labels="ab", group=None):
    return as_dataset(pd.DataFrame(rows, columns=list(genes)), list(labels), name=name, group=group)


def with_cohort(other):
    both = apart(joined([TRAIN, other], "first"))
    check_classes_recur(both, ["second"])
    return both


TRAIN = cohort("first", "ABAC", [[1, 2, 3, 4], [5, 6, 7, 8]], group=["p", "q"])


def test_genes_are_matched_by_name():
    both = with_cohort(cohort("second", "CADA", [[40, 10, 0, 30], [80, 50, 0, 70]], "ba"))
    assert both.expression.tolist() == [[1, 3, 4], [5, 7, 8], [10, 30, 40], [50, 70, 80]]
    assert [list(both.genes), list(both.labels)] == [list("AAC"), list("abba")]
    assert both.cohort.tolist() == [0, 0, 1, 1]
    assert len(set(both.samples)) == len(set(both.groups)) == 4
    assert "3 genes are in every cohort. Left out 1 of first (B); 1 of second (D)." in both.notes


def test_a_sample_that_was_trained_on_is_not_tested():
    both = with_cohort(cohort("second", "ABAC", [[5, 6, 7, 8], [2, 2, 2, 2]]))
    assert both.expression[both.cohort == 1].tolist() == [[2, 2, 2, 2]]
    assert "are in first too" in both.notes[-1]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (cohort("second", "XZ", [[1, 2], [3, 4]]), "no gene name in common"),
        (cohort("second", "AB", [[0, 2], [3, 4]], "ac"), r"has classes \(c\).*classes=\[a,b\]"),
        (cohort("second", "AB", [[0, 2], [3, 4]], group=["q", "r"]), "groups q are in both"),
        (cohort("second", "AB", [[1, 2], [5, 6]]), "Every sample of second"),
    ],
)
def test_faults(other, message):
    with pytest.raises(InputError, match=message):
        with_cohort(other)


def test_files_with_their_sheets_equal_one_table_with_a_field(folder):
    tables = {name: laboratory(seed) for seed, name in enumerate("abc")}
    files = read_cohorts(**write(tables), label="class")
    pd.concat(table.assign(study=name) for name, table in tables.items()).to_csv("all.csv")
    table = as_dataset(gridrun.load("all.csv", "class", cohort="study"))
    np.testing.assert_allclose(files.expression, table.expression)
    for field in ("labels", "cohorts", "samples", "genes"):
        assert getattr(files, field).tolist() == getattr(table, field).tolist()
    assert files.cohort_names == ["a", "b", "c"]
    assert not audit(files)


def test_probes_are_matched_through_their_annotation(folder):
    probes = laboratory(1).rename(columns=lambda name: name.replace("g", "probe"))
    probes.insert(0, "dim", probes["probe0"] - 5)
    symbols = {name: name.replace("probe", "g") for name in probes.columns[1:-1]} | {"dim": "g0"}
    pd.Series(symbols, name="symbol").rename_axis("id").to_csv("chip.csv")
    both = read_cohorts(**write({"a": laboratory(0), "b": probes}), annotation=[None, "chip.csv"])
    np.testing.assert_allclose(both.expression[both.cohort == 1], probes.iloc[:, 1:-1])


def test_a_cohort_may_lack_a_class_that_is_kept(folder):
    tables = {"a": laboratory(0, [9, 9, 9]), "b": laboratory(1, [12, 0, 5])}
    both = read_cohorts(**write(tables), classes=["c0", "c1"])
    assert np.bincount(both.cohort).tolist() == [18, 12]
    assert audit(both) == ["Only a has class c1, so no other cohort confirms its genes."]


def test_a_patient_is_found_on_another_platform_under_another_name():
    first, second, random = laboratory(0), laboratory(1), np.random.default_rng(0)
    values = [table.iloc[:, :-1].to_numpy().copy() for table in (first, second)]
    own = values[0][:3] - values[0].mean(axis=0) + random.normal(0, 0.4, (3, 300))
    values[1][:3] = values[1].mean(axis=0) + own
    X, y = np.vstack([values[0], 2 ** values[1]]), pd.concat([first, second])["class"].to_numpy()
    both = as_dataset(X, y, cohort=np.repeat(["a", "b"], 40))
    assert sorted(map(sorted, both.twins)) == [[0, 40], [1, 41], [2, 42]]
    assert len(set(inseparable(both))) == 77
    assert np.bincount(apart(both).cohort).tolist() == [40, 37]


def test_a_few_named_patients_in_two_cohorts_are_kept_to_the_first():
    parts = [
        as_dataset(laboratory(seed), "class", name=name, group=np.arange(40) + 36 * seed)
        for seed, name in enumerate("ab")
    ]
    assert np.bincount(apart(joined(parts, "both")).cohort).tolist() == [40, 36]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "a.csv"}, "takes a list of two files or more"),
        ({"samples": ["a.sheet.csv"]}, "dataset.samples has 1 entries for 2 files"),
        ({"cohort": "study"}, "each file is a cohort"),
    ],
)
def test_bad_lists(folder, change, message):
    with pytest.raises(InputError, match=message):
        read_cohorts(**write({"a": laboratory(0), "b": laboratory(1)}) | change)


def test_a_class_that_is_spelt_differently_in_two_cohorts_is_asked_about(folder):
    shouting = laboratory(1).replace({"c0": "C0"})
    with pytest.raises(InputError, match="Are 'C0' and 'c0' one class"):
        read_cohorts(**write({"a": laboratory(0), "b": shouting}))


def test_the_cohort_of_simulated_data_stays_a_number():
    given = {"2": 2, "study": "study", "007": "007"}
    for text, expected in given.items():
        assert (
            Sweeper([f"dataset.cohort={text}", "dataset=simulated"]).only("dataset")["cohort"]
            == expected
        )


def test_every_sample_needs_a_cohort():
    with pytest.raises(InputError, match="have no cohort"):
        as_dataset(laboratory(0), "class", cohort=["a", "b", "", "a"] * 10)
