from collections import Counter

import numpy as np
import pytest

from gridrun.core.errors import InputError
from gridrun.data.sources.file import read_file
from tests.helpers import real_data, shared_file

SHEETS = {
    "gct": "gct/all_aml_test.cls",
    "golub_kaggle": "golub_kaggle/actual.csv",
    "r_table": "r_table/mouse_exp_design.csv",
}


def read(name, label=None):
    sheet = SHEETS.get(name.partition("/")[0])
    samples = sheet and shared_file(f"data/formats/{sheet}")
    return read_file(shared_file(f"data/formats/{name}"), label, samples)


@pytest.mark.parametrize(
    ("name", "label", "n_genes", "n_missing", "classes"),
    [
        ("arff/Colon.arff", None, 2000, 0, {"Tumor": 40, "Normal": 22}),
        ("arff/SRBCT.arff", None, 2308, 0, {"1": 29, "2": 11, "3": 18, "4": 25}),
        ("arff/Lymphoma.arff", None, 4026, 12269, {"DLBCL": 46, "CLL": 11, "FL": 9}),
        ("arff/psor_subset1.arff", None, 100, 0, {"non-lesion": 85, "psoriasis lesion": 85}),
        (
            "geo/GSE7621_series_matrix.txt.gz",
            "characteristics_ch1",
            54339,
            525,
            {"Parkinson's Disease": 16, "Old Control": 9},
        ),
        ("geo/GSE42872_series_matrix.txt.gz", None, 33297, 0, {"Control": 3, "Vemurafenib": 3}),
        ("gct/all_aml_test.gct", None, 7129, 0, {"ALL": 21, "AML": 14}),
        ("orange/01_leukemia.tab", None, 5147, 0, {"ALL": 47, "AML": 25}),
        ("orange/brown-selected.tab", None, 79, 214, {"Ribo": 121, "Proteas": 35, "Resp": 30}),
        ("golub_kaggle/data_set_ALL_AML_train.csv", None, 7129, 0, {"ALL": 27, "AML": 11}),
        ("golub_kaggle/data_set_ALL_AML_independent.csv", None, 7129, 0, {"ALL": 20, "AML": 14}),
        ("r_table/counts.rpkm", "genotype", 38828, 0, {"Wt": 6, "KO": 6}),
        ("mat/colon.mat", None, 2000, 0, {"-1": 40, "1": 22}),
        (
            "mat/9_Tumor.mat",
            None,
            5726,
            0,
            dict(zip("123456789", [7, 8, 6, 6, 8, 8, 2, 6, 9], strict=True)),
        ),
        ("xlsx/SRBCT.xlsx", None, 2308, 0, {"b'1'": 29, "b'2'": 11, "b'3'": 18, "b'4'": 25}),
    ],
)
def test_true_shape_and_labels(name, label, n_genes, n_missing, classes):
    dataset = read(name, label)
    assert dataset.expression.shape == (sum(classes.values()), n_genes)
    assert np.isnan(dataset.expression).sum() == n_missing
    assert Counter(dataset.labels) == classes


@pytest.mark.parametrize(
    ("name", "twin"),
    [("arff/Colon.arff", "colon"), ("arff/SRBCT.arff", "srbct"), ("xlsx/SRBCT.xlsx", "srbct")],
)
def test_values_equal_those_of_the_same_data_as_csv(name, twin):
    np.testing.assert_allclose(read(name).expression, real_data(twin)[0], rtol=1e-15)


def test_the_old_anndata_layout():
    dataset = read("h5ad/10x_pbmc68k_reduced.h5ad", "bulk_labels")
    assert dataset.expression.shape == (700, 765)
    assert sorted(Counter(dataset.labels).values()) == [8, 13, 19, 31, 43, 54, 68, 95, 129, 240]


def test_a_series_with_two_characteristics_offers_both():
    with pytest.raises(InputError, match=r"Parkinson's Disease.*female"):
        read("geo/GSE7621_series_matrix.txt.gz")


def test_a_series_with_no_rows_says_what_to_download_and_serves_as_its_sheet(write):
    series = shared_file("data/formats/geo/GSE99709_series_matrix.txt.gz")
    with pytest.raises(InputError, match=r"no expression rows.*Stat3RNA-Seq-counts\.csv\.gz"):
        read_file(series)
    counts = write("gene,EC2_6,EV2_6,CV2_11\nA,1,2,3\nB,4,5,6\n")
    labels = read_file(counts, "treated with", series).labels
    assert list(labels) == ["100ng/ul CNTF", "Vehicle", "Vehicle"]
