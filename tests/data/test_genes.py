import numpy as np
import pytest

from gridrun.data.genes import match_genes
from gridrun.data.sources.file import read_new_samples

TP53, PAR = "ENSG00000141510", "ENSG00000182378"


def test_repeated_names_are_matched_in_order():
    places, notes = match_genes("ABAAC", "CADAB")
    assert (places.tolist(), notes) == ([1, 4, 3, -1, 0], [])


@pytest.mark.parametrize(
    ("one", "other", "difference"),
    [
        (f"{TP53}.16", TP53, "versions"),
        (f"{TP53}.16", f"{TP53}.18", "versions"),
        ("ENSMUST00000108658.9", "ENSMUST00000108658", "versions"),
        ("NM_000546.5", "NM_000546.6", "versions"),
        ("HLA-DRA", "HLA.DRA", "R's"),
        ("1007_s_at", "X1007_s_at", "R's"),
        ("7157", "X7157", "R's"),
        ("AFFX-HUMGAPDH/M33197_3_at", "AFFX.HUMGAPDH.M33197_3_at", "R's"),
        ("?|100130426", "X..100130426", "R's"),
        ("C1orf112", "C1ORF112", "case"),
        ("HLA-DRA", "hla-dra", "case"),
        ("HLA-DRA", "hla.dra", "case"),
    ],
)
def test_other_spellings_are_matched_both_ways_with_a_note(one, other, difference):
    for ours, theirs in ((one, other), (other, one)):
        places, [note] = match_genes([ours, "MYC"], ["MYC", "EGFR", theirs])
        assert places.tolist() == [2, 0]
        assert difference in note
        assert f"{ours} to {theirs}" in note


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (["AC004381.6"], ["AC004381.7", "AC004381"], [-1]),
        (["CD4+"], ["CD4-"], [-1]),
        (["IST"], ["XIST"], [-1]),
        ([TP53], [f"{TP53}.1", f"{TP53}.2"], [-1]),
        ([f"{TP53}.1", f"{TP53}.2"], [TP53], [-1, -1]),
        (["Dl", "dl"], ["dl"], [-1, 0]),
        (["DL"], ["Dl", "dl"], [-1]),
        (["A-B", "A/B"], ["A.B"], [-1, -1]),
        (["A-B", "A.B"], ["A.B"], [-1, 0]),
        ([f"{PAR}.14_PAR_Y", f"{PAR}.14"], [f"{PAR}.15", f"{PAR}.15_PAR_Y"], [1, 0]),
        (["HLA-A", "HLA-A"], ["HLA.A", "HLA.A"], [0, 1]),
    ],
)
def test_nothing_ambiguous_is_matched(ours, theirs, expected):
    assert match_genes(ours, theirs)[0].tolist() == expected


def test_a_gene_that_is_not_needed_still_makes_a_name_ambiguous():
    needed = np.array([True, False, False])
    places, notes = match_genes(["Dl", "dl", "HLA-A"], ["DL", "HLA.A"], needed)
    assert places.tolist() == [-1, -1, -1]
    assert notes == ["Did not match 1 ambiguous name(s): Dl (DL)."]


@pytest.mark.parametrize(
    "text",
    [
        f"gene_name,gene_id,new\nTP53,{TP53}.2,1\nPLCXD1,{PAR}.7,2\n",
        f"x,{TP53}.2,{PAR}.7\nnew,1,2\n",
    ],
)
def test_a_models_genes_are_found_in_a_new_file_in_any_spelling(write, text):
    dataset = read_new_samples(write(text), genes=[f"{TP53}.1", PAR])
    assert (list(dataset.genes), list(dataset.samples)) == ([f"{TP53}.2", f"{PAR}.7"], ["new"])
