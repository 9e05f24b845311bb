import gzip
from pathlib import Path

import numpy as np
import pytest

from gridrun.core.errors import InputError
from gridrun.data.formats.rdata import read_study
from gridrun.data.sources.file import read_file, read_table


@pytest.mark.parametrize("shape", ["matrix", "frame", "eset", "unhashed"])
def test_the_samples_of_two_files_are_stacked(shape):
    table = read_study([Path(__file__).with_name("r") / f"{shape}.RData"] * 2)
    values = np.append(np.arange(1, 12), np.nan).reshape(3, 4).T / 4
    np.testing.assert_array_equal(table.expression, np.vstack([values, values]))
    assert list(table.genes[:2]) == ["a", "b"]
    assert list(table.sheet["class"]) == ["DM", "NODM", "NODM", "DM"] * 2


# As containers.R prints them.
COUNTS = np.array(
    [
        [7, 11, 15, 19, 23, 27],
        [14, 18, 22, 26, 30, 3],
        [21, 25, 29, 2, 6, 10],
        [28, 1, 5, 9, 13, 17],
        [4, 8, 12, 16, 20, 24],
    ]
).T
GAPPY = np.where(COUNTS == 22, np.nan, COUNTS)
FIELDS = {
    "response": ["yes", "no", "yes", "no", "sévère", ""],
    "smoker": ["TRUE", "FALSE", "", "TRUE", "TRUE", "FALSE"],
    "age": ["50", "", "61", "47", "70", "55"],
    "seen": ["2020-02-27", "2020-02-28", "2020-02-29", "2020-03-01", "2020-03-02", "2020-03-03"],
}
R = Path(__file__).with_name("r")


@pytest.mark.parametrize(
    ("name", "options", "values", "n_fields"),
    [
        ("matrix.rds", {"samples": R / "sheet.rds"}, GAPPY, 4),
        ("turned.rds", {"samples": R / "eset.rds"}, COUNTS, 4),
        ("frame.rds", {}, GAPPY, 1),
        ("tibble.rds", {}, COUNTS, 0),
        ("eset.rds", {}, GAPPY, 4),
        ("experiment.rds", {}, GAPPY, 4),
        ("experiment.rds", {"matrix": "half"}, COUNTS / 2, 4),
        ("ranged.rds", {}, COUNTS, 4),
        ("deseq.rds", {}, COUNTS, 4),
        ("dgelist.rds", {}, COUNTS, 4),
        ("sparse.rds", {}, COUNTS, 4),
        ("tximport.rds", {}, COUNTS, 0),
        ("tximport.rds", {"matrix": "abundance"}, COUNTS / 2, 0),
        ("workspace.RData", {}, COUNTS, 1),
        ("workspace.RData", {"samples": R / "workspace.RData"}, COUNTS, 1),
        ("two.rda", {"matrix": "test"}, COUNTS + 1, 1),
    ],
)
def test_objects_equal_what_r_prints(name, options, values, n_fields):
    table = read_table(R / name, **options)
    np.testing.assert_array_equal(table.expression, values)
    assert table.expression.flags.c_contiguous
    assert list(table.genes) == ["TP53", "HLA-A", "007", "MYC", "ACTB"]
    assert list(table.samples) == [f"s{number}" for number in range(1, 7)]
    for field in list(FIELDS)[:n_fields]:
        assert list(table.sheet[field]) == FIELDS[field]


@pytest.mark.parametrize("name", ["eset", "experiment", "ranged", "dgelist"])
def test_a_container_has_symbols_and_ignores_genes_and_samples(name):
    dataset = read_file(R / f"{name}.rds", "response", ignore=["007", "s5"])
    assert list(dataset.symbols) == ["g1", "g2", "g4", "g5"]
    assert list(dataset.labels) == ["yes", "no", "yes", "no"]


def test_fields_of_other_kinds():
    sheet = read_table(R / "experiment.rds").sheet
    assert list(sheet["runs"]) == list("aabbbb")
    assert "treatments" not in sheet


def test_a_file_that_is_compressed_again(tmp_path):
    (tmp_path / "a.rds.gz").write_bytes(gzip.compress((R / "eset.rds").read_bytes()))
    np.testing.assert_array_equal(read_table(tmp_path / "a.rds.gz").expression, GAPPY)


@pytest.mark.parametrize(
    ("name", "matrix", "message"),
    [
        ("two.rda", None, "one of train, test.*dataset.matrix=train"),
        ("two.rda", "tset", "Did you mean 'test'"),
        ("experiment.rds", "tpm", "Choose from counts, half"),
    ],
)
def test_which_matrix(name, matrix, message):
    with pytest.raises(InputError, match=message):
        read_table(R / name, matrix=matrix)
