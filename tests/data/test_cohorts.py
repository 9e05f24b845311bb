import pandas as pd
import pytest

from gridrun.core.errors import InputError
from gridrun.data.cohorts import with_cohort
from gridrun.data.sources.memory import as_dataset


def cohort(name, genes, rows, labels="ab", group=None):
    return as_dataset(pd.DataFrame(rows, columns=list(genes)), list(labels), name=name, group=group)


TRAIN = cohort("first", "ABAC", [[1, 2, 3, 4], [5, 6, 7, 8]], group=["p", "q"])


def test_genes_are_matched_by_name():
    both = with_cohort(TRAIN, cohort("second", "CADA", [[40, 10, 0, 30], [80, 50, 0, 70]], "ba"))
    assert both.expression.tolist() == [[1, 3, 4], [5, 7, 8], [10, 30, 40], [50, 70, 80]]
    assert [list(both.genes), list(both.labels)] == [list("AAC"), list("abba")]
    assert both.external.tolist() == [False, False, True, True]
    assert len(set(both.samples)) == len(set(both.groups)) == 4
    assert "Left out 1 gene(s) that second lacks: B." in both.notes


def test_a_sample_that_was_trained_on_is_not_tested():
    both = with_cohort(TRAIN, cohort("second", "ABAC", [[5, 6, 7, 8], [2, 2, 2, 2]]))
    assert both.expression[both.external].tolist() == [[2, 2, 2, 2]]
    assert "are in first too" in both.notes[-1]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (cohort("second", "XZ", [[1, 2], [3, 4]]), "no gene name in common"),
        (cohort("second", "AB", [[0, 2], [3, 4]], "ac"), r"has classes \(c\)"),
        (cohort("second", "AB", [[0, 2], [3, 4]], group=["q", "r"]), "groups q are in both"),
        (cohort("second", "AB", [[1, 2], [5, 6]]), "Every sample of second"),
    ],
)
def test_faults(other, message):
    with pytest.raises(InputError, match=message):
        with_cohort(TRAIN, other)
