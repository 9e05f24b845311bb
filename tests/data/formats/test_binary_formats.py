import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from scipy.io import savemat

from gridrun.core.errors import InputError
from gridrun.data.formats import parquet
from gridrun.data.sources.file import read_file
from gridrun.data.tables.frames import frame_table
from gridrun.data.tables.table import Reading

X = np.array([[0, 1.5, 2], [3, 0, 5], [6, 7, 0], [0.1, 0, 1e-7]])
GENES, SAMPLES, LABELS = ["TP53", "007", "HLA-A"], ["s1", "s2", "s3", "s4"], list("abab")
FRAME = pd.DataFrame(X, SAMPLES, GENES)
SHEET = pd.DataFrame({"kind": LABELS}, SAMPLES)[::-1]


def assert_is_the_table(dataset):
    np.testing.assert_array_equal(dataset.expression, X)
    assert [list(dataset.genes), list(dataset.labels)] == [GENES, LABELS]


def test_a_workbook_with_its_sheet_and_a_cover(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Counts of May"]}).to_excel(book, sheet_name="about", index=False)
        FRAME.T.to_excel(book, sheet_name="counts", startrow=2, startcol=1)
        SHEET.to_excel(book, sheet_name="samples")
    assert_is_the_table(dataset := read_file(path, samples=path))
    assert "worksheet 'counts'" in dataset.notes[0]


def test_two_worksheets_of_numbers_need_a_choice(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        (2 * FRAME).join(SHEET).to_excel(book, sheet_name="raw")
        FRAME.join(SHEET).to_excel(book, sheet_name="2024")
    with pytest.raises(InputError, match=r"dataset\.matrix to one of raw, 2024"):
        read_file(path)
    assert_is_the_table(read_file(path, matrix=2024))


def test_excel_errors_are_named(tmp_path):
    FRAME.join(SHEET).replace(7, "#DIV/0!").to_excel(tmp_path / "book.xlsx")
    assert any("C4 #DIV/0!" in note for note in read_file(tmp_path / "book.xlsx").notes)


def test_text_that_is_called_xls(write):
    assert_is_the_table(read_file(write(FRAME.join(SHEET).to_csv(sep="\t"), "counts.xls")))


def test_parquet_both_ways_round(tmp_path):
    table, sheet = tmp_path / "table.parquet", tmp_path / "sheet.parquet"
    FRAME.join(SHEET.astype("category")).to_parquet(table)
    assert_is_the_table(read_file(table))
    FRAME.T.to_parquet(table)
    SHEET.to_parquet(sheet)
    assert_is_the_table(read_file(table, samples=sheet))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.reset_index(drop=True),
        lambda frame: frame.set_axis(pd.Index([40, 10, 30, 20], name="id")),
        lambda frame: frame.set_axis(pd.RangeIndex(5, 9)),
        lambda frame: frame.set_index("007", append=True),
        lambda frame: frame.set_axis([7157.0, 7.0, 1.5], axis=1),
        lambda frame: frame.set_axis([7157, 7, 1], axis=1),
        lambda frame: frame.astype({"TP53": "float16", "007": "float32", "HLA-A": "uint8"}),
        lambda frame: frame.astype({"007": "float32"}).assign(TP53=np.int32(2**24 + 1)),
        lambda frame: frame.assign(TP53=pd.array([1, None, 3, 4], "Int64"), text=list("1234")),
        lambda frame: frame.assign(about=[{"a": 1, "b": 2}] * 4).iloc[:, ::-1],
    ],
)
def test_parquet_is_read_as_its_data_frame_is(tmp_path, monkeypatch, change):
    monkeypatch.setattr("gridrun.data.tables.frames._AT_ONCE", 2)
    frame, request = change(FRAME), Reading(orientation="samples_in_rows")
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=3)
    table = parquet.read(tmp_path / "a.parquet", request)
    np.testing.assert_equal(vars(table), vars(frame_table(frame, request)))


def test_parquet_that_pandas_did_not_write(tmp_path):
    pq.write_table(pa.table([*X.T, [0, 1, 0, 1]], ["A", "B", "A", "class"]), tmp_path / "a.pq")
    dataset = read_file(tmp_path / "a.pq")
    np.testing.assert_array_equal(dataset.expression, X)
    assert [list(dataset.genes), list(dataset.labels)] == [list("ABA"), list("0101")]


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_large_matlab_matrix(tmp_path, options, kind, turn):
    values = (np.random.default_rng(0).random((40, 4000)) * 1000).astype(kind)
    variables = {"Y": np.arange(40) % 2, "X": turn(values), "age": np.arange(40.0)}
    savemat(tmp_path / "a.mat", variables, **options)
    dataset = read_file(tmp_path / "a.mat")
    np.testing.assert_array_equal(dataset.expression, values)
    assert dataset.expression.flags.c_contiguous
    assert [dataset.labels[1], dataset.sheet["age"][39]] == ["1", "39"]


def test_a_large_matlab_matrix_that_is_complex_or_cut_short(tmp_path):
    path, values = tmp_path / "a.mat", np.ones((40, 4000))
    savemat(path, {"Y": np.arange(40) % 2, "X": values * 1j})
    with pytest.raises(InputError, match="is a matrix of numbers"):
        read_file(path)
    savemat(path, {"Y": np.arange(40) % 2, "X": values})
    path.write_bytes(path.read_bytes()[:-800])
    with pytest.raises(InputError, match=r"not a readable \.mat"):
        read_file(path)


@pytest.mark.parametrize("matrix", [X, X.T, sparse.csc_array(X)])
@pytest.mark.parametrize("in_struct", [False, True])
def test_matlab(tmp_path, matrix, in_struct):
    variables = {"fea": matrix, "gnd": np.array(LABELS, object), "names": np.array(GENES)}
    savemat(tmp_path / "a.mat", {"study": variables} if in_struct else variables)
    assert_is_the_table(read_file(tmp_path / "a.mat"))


def test_matlab_with_the_label_in_the_matrix(tmp_path):
    savemat(tmp_path / "a.mat", {"data": np.column_stack([[0, 1, 0, 1], X])})
    with pytest.raises(InputError, match="first or last"):
        read_file(tmp_path / "a.mat")
    dataset = read_file(tmp_path / "a.mat", label="first")
    np.testing.assert_array_equal(dataset.expression, X)
    assert list(dataset.labels) == list("0101")


def test_matlab_7_3(tmp_path):
    path = tmp_path / "a.mat"
    with h5py.File(path, "w", userblock_size=512) as file:

        def add(name, values, kind):
            node = file.create_dataset(name, data=np.transpose(values))
            node.attrs["MATLAB_class"] = np.bytes_(kind)
            return node

        add("X", X, "double")
        add("Y", np.array([[ord(label)] for label in LABELS], np.uint16), "char")
        names = [
            add(f"#refs#/{g}", np.array([list(map(ord, g))], np.uint16), "char") for g in GENES
        ]
        add("genes", np.array([[node.ref for node in names]], h5py.ref_dtype), "cell")
        empty = add("notes", np.zeros(2, np.uint64), "cell")
        empty.attrs["MATLAB_empty"] = 1
        add("remarks", np.array([[empty.ref, *(n.ref for n in names)]], h5py.ref_dtype), "cell")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")
    assert_is_the_table(dataset := read_file(path))
    assert list(dataset.sheet["remarks"]) == ["", *GENES]


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_anndata(tmp_path, layout):
    path = tmp_path / "a.h5ad"
    with h5py.File(path, "w") as file:
        file["layers/doubled"] = 2 * X
        if layout == "dense":
            file["X"] = X
        else:
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(sparse.coo_array(X).asformat(layout), part)
            file["X"].attrs.update({"encoding-type": f"{layout}_matrix", "shape": X.shape})
        file["obs/cell"], file["var/_index"] = SAMPLES, GENES
        file["obs/kind/codes"], file["obs/kind/categories"] = [1, 0, 1, 0], ["b", "a"]
        file["obs/n/values"], file["obs/n/mask"] = [5, 6, 7, 8], [False, True, False, False]
        file["obs"].attrs.update({"_index": "cell", "column-order": ["kind", "n"]})
        file["var"].attrs.update({"_index": "_index", "column-order": []})
    assert_is_the_table(dataset := read_file(path))
    assert [list(dataset.samples), list(dataset.sheet["n"])] == [SAMPLES, ["5", "", "7", "8"]]
    np.testing.assert_array_equal(read_file(path, matrix="doubled").expression, 2 * X)


def test_a_huge_matrix_is_refused_by_its_shape(tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        file.create_dataset("X", (1_000_000, 30_000), "f4", chunks=True)
    with pytest.raises(InputError, match="too large"):
        read_file(tmp_path / "a.h5ad")


@pytest.mark.parametrize("suffix", ["xlsx", "mat", "h5ad", "parquet", "rds"])
def test_a_file_that_is_not_what_it_is_called(write, suffix):
    with pytest.raises(InputError, match=rf"\.{suffix} file"):
        read_file(write("<html>Not found</html>", f"a.{suffix}"))
