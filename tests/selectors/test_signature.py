"""A known signature, and plug-ins that ask for the genes' names."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gridrun.core.errors import InputError
from gridrun.core.training import GeneNames
from gridrun.model import fit_panel
from gridrun.selectors import SignatureSelector
from gridrun.selectors.signature import Signature
from tests.cubes import opened
from tests.helpers import planted

DATA = planted(30, 20)
TABLE = pd.DataFrame(DATA.X).add_prefix("G")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# from a paper\nG7\r\nG3\n\nG7\n"),
        ("a.txt", "G7, G3"),
        ("a.tsv", "G7\t0.5\nG3\t-1.2\n"),
        ("a.csv", "rank,Gene Symbol\n1,G7\n2,G3\n"),
        ("a.gmt", "MINE\tfound in 2004, by others\tG7\tG3\n"),
    ],
)
def test_a_file_gives_its_names(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert Signature(genes=str(tmp_path / name)).genes == ("G7", "G3")


def test_one_of_several_sets_must_be_named(tmp_path):
    (path := tmp_path / "a.gmt").write_text("A\t\tG1\tG2\nB\tna\tG3\n")
    assert Signature(genes=path, gene_set="B").genes == ("G3",)
    with pytest.raises(InputError, match="gene_set to one of A, B"):
        Signature(genes=path)


def test_a_symbol_takes_all_its_probes():
    names = GeneNames(np.array(["p1", "p2", "p3", "p4"]), np.array(["ESR1", "TP53", "ESR1", "p4"]))
    found = Signature(genes=["p2", "Esr1", "NONE", "TP53"]).find(names)
    assert (found.columns.tolist(), found.lacking) == ([1, 0, 2], ["NONE"])


def test_the_grid_keeps_every_gene_found_and_names_the_rest(run, caplog):
    Path("mine.txt").write_text("G19\nG2\nBRCA1\nG18\n")
    selectors = [{"option": "signature", "genes": "mine.txt"}, "anova"]
    cube = run(TABLE, DATA.y, selector=selectors, k=[1, 5], classifier="gnb", report=True)
    own = cube.sel(selector="signature").gridrun.estimate().value
    page = (cube.encoding["output"] / "report.html").read_text()
    assert f"With the 3 genes of signature the balanced accuracy is {own:.1%}" in page
    assert "1 of the 4 genes of signature were not found, and are left out: BRCA1" in caplog.text
    assert (cube.n_genes.sel(selector="signature") == 3).all()
    assert (opened(cube, "data").selected[0, :, :, :3] == [19, 2, 18]).all()
    Path("mine.txt").unlink()
    assert fit_panel(cube.encoding["output"], selector="signature").symbols == ["G19", "G2", "G18"]
    with pytest.raises(InputError, match="names no gene of data"):
        run(TABLE, DATA.y, selector={"option": "signature", "genes": ["BRCA1"]})
    assert SignatureSelector(genes=["G4"]).fit(TABLE, DATA.y).selected_.tolist() == [4]


def test_a_plugin_gets_the_names_and_renaming_renews_its_cells(run):
    def favourite(X, y, gene_names):
        return gene_names == "G3"

    for table, column in [(TABLE, 3), (TABLE.set_axis(TABLE.columns[::-1], axis=1), 16)]:
        cube = run(table, DATA.y, selector=favourite, k=1, classifier="gnb")
        assert (opened(cube, "data").selected == column).all()
