import numpy as np
import pandas as pd
import pytest

import gridrun
from gridrun.data.sources.file import read_file
from gridrun.data.sources.memory import as_dataset

Y = np.arange(30) % 2
GENES = {
    "ensembl": [f"ENSG{i:011}" for i in range(600)],
    "human": [f"ZNF{i}" for i in range(595)]
    + ["Y_RNA", "C1orf43", "Metazoa_SRP", "HLA.DRA", "XIST"],
    "mouse": [f"Zfp{i}" for i in range(400)] + [f"Act{chr(97 + i % 26)}" for i in range(200)],
    "probes": [f"{i}_s_at" for i in range(597)] + ["AFFX-BioB-M_st", "ERCC-00002", "control"],
}


def table(genes=GENES["ensembl"]):
    values = np.random.default_rng(0).normal(8, size=(30, len(genes)))
    return pd.DataFrame(values, [f"s{i}" for i in range(30)], genes)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", ["tumor_shrinkage_pct", "Tumour shrinkage", "shrinkage"])
@pytest.mark.parametrize("kind", GENES)
def test_a_name_unlike_the_genes(write, kind, name, turned):
    frame = table(GENES[kind])
    frame.insert(300, name, Y + frame.iloc[:, 0])
    frame["class"] = Y
    path = write((frame.T if turned else frame).to_csv())
    dataset = read_file(path)
    assert list(dataset.genes) == GENES[kind]
    np.testing.assert_allclose(dataset.sheet[name].astype(float), frame[name])
    assert name in dataset.notes[0]
    assert name in as_dataset(gridrun.load(path, keep=name)).genes


def test_a_name_after_the_label():
    genes = ["Alanine", "Citric acid", "TP53", "TP53-AS1", "Weight loss per month", "Lysine"]
    assert list(as_dataset(table(genes).assign(weight_loss=Y), "weight_loss").sheet)[-1] == genes[4]
    assert list(as_dataset(table(genes).assign(tp53=Y), "tp53").genes) == genes


@pytest.mark.parametrize("jitter", [0, 0.005])
def test_a_copy_of_the_label_but_not_a_gene_of_the_y_chromosome(jitter):
    X = table().to_numpy().copy()
    X[:, 9] = 5 - 3 * Y + jitter * X[:, 9]
    X[:, 20] *= Y
    dataset = as_dataset(X, Y)
    assert list(dataset.sheet) == ["gene10"]
    np.testing.assert_array_equal(dataset.expression, np.delete(X, 9, axis=1))
    assert len(as_dataset(np.sign(X - 4), Y).genes) == 600


def test_whole_numbers_beside_measurements():
    X = table().to_numpy().copy()
    X[:, 0], X[:, -1] = np.arange(30) * 3, 0
    assert list(as_dataset(X, Y).sheet) == ["gene1"]
    X[:, ::10] = X[:, ::10].round()  # as estimated counts are
    assert not as_dataset(X, Y).sheet


@pytest.mark.parametrize(
    "spelling",
    ["[Not Available]", "[Not Evaluated]", "'--", "Unknown", "not reported", "NA", "n/a"],
)
def test_unknown_is_no_class_unless_named(write, spelling):
    path = write(table().assign(label=[spelling] * 4 + ["yes", "None"] * 13).to_csv())
    dataset = read_file(path)
    assert list(dataset.classes) == ["None", "yes"]
    assert f"{spelling} (4)" in dataset.notes[1]
    assert len(as_dataset(gridrun.load(path, classes=[spelling, "yes"])).labels) == 17
