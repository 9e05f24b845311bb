import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from gridrun.core.errors import InputError
from gridrun.data.groups import inseparable
from gridrun.data.sources.file import read_file, read_table

RANDOM = np.random.default_rng(0)
X = RANDOM.poisson(2, (48, 6))
GENES = [f"ENSG0000000000{n}" for n in range(6)]
CELLS = pd.DataFrame(
    {"donor": list("ABCD") * 12, "disease": ["yes", "no"] * 24, "kind": list("TTB") * 16},
    ["".join(RANDOM.choice(list("ACGT"), 16)) + "-1" for _ in range(48)],
)
SUMS = pd.DataFrame(X).groupby(CELLS["donor"].to_numpy()).sum()


def save_10x(folder, prefix="", rows=np.s_[:], old=False):
    """Cell Ranger 3 compresses its files, and lists antibodies among the genes."""
    values = X[rows] if old else np.c_[X[rows], X[rows, 0] + 50]
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(values.T))
    genes = [f"{gene}\tG{gene[-1]}" + "\tGene Expression" * (not old) for gene in GENES]
    genes += ["CD3\tCD3\tAntibody Capture"] * (not old)
    files = {
        "matrix.mtx": matrix.getvalue(),
        "genes.tsv" if old else "features.tsv": "\n".join(genes).encode(),
        "barcodes.tsv": "\n".join(CELLS.index[rows]).encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        name += "" if old else ".gz"
        (folder / f"{prefix}{name}").write_bytes(data if old else gzip.compress(data))
    return folder


def save_anndata(path, values, **layers):
    with h5py.File(path, "w") as file:
        for place, matrix in {"X": values, **{f"layers/{k}": v for k, v in layers.items()}}.items():
            for part in ("data", "indices", "indptr"):
                file[f"{place}/{part}"] = getattr(matrix, part)
            file[place].attrs.update({"encoding-type": "csr_matrix", "shape": matrix.shape})
        file["obs/_index"], file["var/_index"] = list(CELLS.index), GENES
        for name in CELLS:
            file[f"obs/{name}"] = list(CELLS[name])
        file["obs"].attrs.update({"_index": "_index", "column-order": list(CELLS)})
        file["var"].attrs.update({"_index": "_index", "column-order": []})
    return path


@pytest.fixture(params=["10x", "old 10x", "anndata"])
def source(request, tmp_path):
    if request.param == "anndata":
        return {"path": save_anndata(tmp_path / "a.h5ad", sparse.csr_array(X))}
    folder = save_10x(tmp_path / "cells", "GSE1_", old=request.param != "10x")
    CELLS[::-1].to_csv(folder / "about.csv")
    return {"path": folder, "samples": folder / "about.csv"}


@pytest.mark.parametrize("label", ["disease", "kind"])
def test_a_donors_cells_are_never_parted(source, label):
    dataset = read_file(**source, label=label)
    np.testing.assert_array_equal(dataset.expression, X)
    assert list(dataset.genes) == GENES
    assert (pd.factorize(inseparable(dataset))[0] == pd.factorize(CELLS["donor"])[0]).all()
    assert any("dataset.pseudobulk=donor" in note for note in dataset.notes)


def test_cells_are_summed_by_donor_without_being_made_dense(source, monkeypatch):
    dense = sparse.csr_array.toarray
    monkeypatch.setattr(sparse.csr_array, "toarray", lambda m: dense(m) if m.shape[0] < 9 else None)
    dataset = read_file(**source, pseudobulk="donor")
    np.testing.assert_array_equal(dataset.expression, SUMS)
    assert [list(dataset.samples), list(dataset.labels)] == [list("ABCD"), ["yes", "no"] * 2]


def test_a_label_that_differs_within_donors_gives_grouped_profiles(source):
    dataset = read_file(**source, label="kind", pseudobulk="donor")
    expected = pd.DataFrame(X).groupby(list(CELLS["donor"] + "_" + CELLS["kind"])).sum()
    np.testing.assert_array_equal(dataset.expression, expected.loc[dataset.samples])
    assert list(dataset.groups) == [name[0] for name in dataset.samples]
    assert len(dataset.samples) == 8


def test_even_two_donors_are_not_parted(tmp_path):
    sheet = CELLS.drop(columns="disease").assign(donor=["A", "B"] * 24)
    sheet.to_csv(tmp_path / "sheet.csv")
    dataset = read_file(save_10x(tmp_path / "cells"), "kind", tmp_path / "sheet.csv")
    assert list(dataset.groups) == list(sheet["donor"])


@pytest.mark.parametrize("field", ["donor_uuid", "sample", "orig.ident", "ind_cov", "biosample_id"])
@pytest.mark.parametrize("names", [CELLS.index, [f"cell_{n}" for n in range(48)]])
def test_donors_are_found_under_the_names_that_atlases_use(tmp_path, field, names):
    cells = pd.DataFrame(X, names, GENES).rename_axis("barcode")
    cells.to_csv(tmp_path / "cells.csv")
    CELLS.rename(columns={"donor": field}).set_axis(cells.index).to_csv(tmp_path / "sheet.csv")
    dataset = read_file(tmp_path / "cells.csv", "disease", tmp_path / "sheet.csv")
    assert list(dataset.groups) == list(CELLS["donor"])


def test_logarithms_are_not_summed(tmp_path):
    logs = sparse.csr_array(np.log1p(X))
    dataset = read_file(save_anndata(tmp_path / "a.h5ad", logs), pseudobulk="donor")
    np.testing.assert_allclose(dataset.expression[0], np.log1p(X[::4]).mean(axis=0))
    path = save_anndata(tmp_path / "a.h5ad", logs, counts=sparse.csr_array(X))
    np.testing.assert_array_equal(read_file(path, pseudobulk="donor").expression, SUMS)


@pytest.mark.parametrize("in_folders", [False, True])
def test_a_matrix_for_each_donor(tmp_path, in_folders):
    for row, donor in enumerate("ABCD"):
        if in_folders:
            save_10x(tmp_path / donor / "outs/filtered_feature_bc_matrix", rows=np.s_[row::4])
            save_10x(tmp_path / donor / "outs/raw_feature_bc_matrix")
        else:
            save_10x(tmp_path, f"{donor}_", np.s_[row::4], old=True)
    table = read_table(tmp_path)
    np.testing.assert_array_equal(table.expression, SUMS)
    assert [list(table.samples), table.symbols[0]] == [list("ABCD"), "G0"]


def test_a_matrix_needs_lists_that_fit_it(tmp_path):
    save_10x(tmp_path, old=True)
    (tmp_path / "barcodes.tsv").write_text("a\nb\n")
    with pytest.raises(InputError, match="6 × 48, but 6 genes and 2 barcodes"):
        read_table(tmp_path / "matrix.mtx")
    (tmp_path / "barcodes.tsv").unlink()
    with pytest.raises(InputError, match=r"needs its barcodes\.tsv"):
        read_table(tmp_path / "matrix.mtx")
