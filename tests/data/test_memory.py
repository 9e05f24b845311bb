import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gridrun
from gridrun.core.errors import InputError
from gridrun.data.sources.memory import as_dataset

X = np.arange(12.0).reshape(4, 3) / 2
FRAME = pd.DataFrame(X, ["s1", "s2", "s3", "s4"], ["A", "B", "C"])
Y = pd.Series([0, 0, 1, 1], FRAME.index)


@pytest.mark.parametrize(
    ("data", "y", "options"),
    [
        (X, [0, 0, 1, 1], {}),
        (X.tolist(), np.array([[0.0], [0], [1], [1]]), {}),
        (np.asfortranarray(X, np.float32), Y, {}),
        (sparse.csr_matrix(X), Y, {}),
        (FRAME, Y[::-1], {}),
        (FRAME, Y.reset_index(drop=True), {}),
        (pd.DataFrame(X), Y.reset_index(drop=True)[::-1], {}),
        (FRAME.reset_index(names="sample"), Y[::-1], {}),
        (FRAME.astype(object), Y, {}),
        (FRAME.convert_dtypes(), Y.astype("category"), {}),
        (FRAME.assign(label=Y), None, {}),
        (FRAME.assign(arm=Y), None, {"label": "arm"}),
        (FRAME.assign(arm=Y), "arm", {}),
        (FRAME.assign(arm=Y), Y.rename("arm"), {}),
        (FRAME.assign(label=Y).T, None, {}),
    ],
)
def test_every_form_gives_the_same_data_set(data, y, options):
    dataset = as_dataset(data, y, **options)
    np.testing.assert_array_equal(dataset.expression, X)
    assert dataset.expression.flags.c_contiguous
    assert dataset.expression.dtype == float
    assert list(dataset.labels) == ["0", "0", "1", "1"]


def test_the_callers_data_is_left_alone():
    frame = FRAME.copy()
    dataset = as_dataset(frame, ["a", None, "b", "a"], group=[7, 7, 8, 9])
    pd.testing.assert_frame_equal(frame, FRAME)
    assert [list(dataset.samples), list(dataset.groups)] == [["s1", "s3", "s4"], ["7", "8", "9"]]


@pytest.mark.parametrize(
    ("data", "y", "message"),
    [
        (X, None, "needs labels"),
        (X, [0, 1], "each of the 4 samples"),
        (X[0], [0, 1, 0], "must be a matrix"),
        (X, [0.1, 0.2, 0.3, 0.4], "a measurement"),
        (np.where(X == 2, np.inf, X), Y, "'gene2' in sample 'sample2' is infinite"),
        (np.where(X == 2, -1e30, X), Y, r"'gene2' in sample 'sample2' is -1e\+30, and the limit"),
        (FRAME.replace(2, "low"), Y, r"'low' in row 2 \(s2\), column 'B'"),
        (FRAME, Y.set_axis(list("wxyz")), "index of y"),
        (pd.DataFrame(X, [0, 2, 4, 6]), Y.reset_index(drop=True), "to_numpy"),
    ],
)
def test_faults(data, y, message):
    with pytest.raises(InputError, match=message):
        as_dataset(data, y)


def test_what_load_returns_can_be_sliced_and_run(write, caplog):
    text = FRAME.assign(kind=["a", "b", "a", ""], patient=list("ppqq")).to_csv()
    data = gridrun.load(write(text), label="kind", group="patient")
    assert data["expression"].dims == ("sample", "gene")
    assert data["label"].sel(sample="s2") == "b"
    assert "1 unlabelled sample(s): s4" in caplog.text

    dataset = as_dataset(data.sel(gene=["C", "A"]).transpose())
    np.testing.assert_array_equal(dataset.expression, X[:3, [2, 0]])
    assert [dataset.name, list(dataset.groups)] == ["table", ["p", "p", "q"]]
