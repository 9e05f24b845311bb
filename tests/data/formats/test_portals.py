"""Real downloads, and small copies of their layouts, which are kept outside the project."""

from collections import Counter

import pytest

from gridrun.data.sources.file import read_file, read_table
from tests.helpers import shared_file

CASES = {"case": 6, "control": 6}
RUNS = {"ctr": 9, "fab": 9, "NoAb": 9}  # of the 2,525 rows of this file, all but 8 are empty


@pytest.mark.parametrize(
    ("name", "shape", "first_gene"),
    [
        ("maxquant/proteinGroups.txt", (55, 8), "A2A432;Q3TCH7"),
        ("nanostring/RCCCollector1_rat_tcdd.xls", (25, 68), "POS_A(128)"),
        ("olink/npx_data1.xlsx", (160, 184), "CHL1"),
        ("r_data/NanoString.rda", (25, 68), "POS_A(128)"),
        ("r_data/salmon.merged.gene_counts.rds", (6, 63140), "ENSG00000000003"),
        ("rsem/test.genes.results.gz", (1, 58288), "ENSG00000000003.14"),
        ("salmon/Sample_1.sf", (1, 500), "ENSMUST00000122024.2"),
        ("salmon", (3, 500), "ENSMUST00000122024.2"),
        ("tenx", (1107, 507), "ENSG00000279493"),
        ("tenx/matrix.mtx.gz", (1107, 507), "ENSG00000279493"),
    ],
)
def test_true_shape(name, shape, first_gene):
    table = read_table(shared_file(f"data/portals/{name}"))
    assert table.expression.shape == shape
    assert table.genes[0].partition("|")[0] == first_gene


@pytest.mark.parametrize(
    ("name", "sheet", "label", "n_genes", "first_gene", "classes"),
    [
        (
            "portals/gds_soft/GDS507.soft.gz",
            None,
            None,
            22645,
            "200000_s_at",
            {"RCC": 9, "normal": 8},
        ),
        ("portals/maxquant/proteinGroups.txt", "our_sheet.csv", None, 8, "A2A432;Q3TCH7", RUNS),
        (
            "portals/maxquant/proteinGroups.txt",
            "our_sheet_lfq.csv",
            None,
            8,
            "A2A432;Q3TCH7",
            RUNS,
        ),
        (
            "portals/nanostring/RCCCollector1_rat_tcdd.xls",
            "our_sheet.csv",
            None,
            68,
            "POS_A(128)",
            {"HW": 7, "WW": 12, "LE": 6},
        ),
        (
            "portals/nanostring/mRNA_TCDD.txt",
            "mRNA_TCDD_strain_info.txt",
            "strain1",
            68,
            "POS_A(128)",
            {"1": 18, "2": 7},
        ),
        (
            "portals/olink/npx_data1.xlsx",
            "npx_data1_meta.csv",
            "Treatment",
            184,
            "CHL1",
            {"Untreated": 87, "Treated": 69},
        ),
        ("reported/genomestudio/x.txt", "sheet.csv", None, 20, "TP53", CASES),
        ("reported/long_form/x.csv", None, "Treatment", 20, "TP53", CASES),
        ("reported/maxquant_columns/proteinGroups.txt", "sheet.csv", None, 20, "P10000", CASES),
        ("reported/maxquant_columns/proteinGroups.txt", "sheet_lfq.csv", None, 20, "P10000", CASES),
        ("reported/nanostring_collector/x.csv", "sheet.csv", "condition", 22, "POS_A(128)", CASES),
        ("reported/olink_wide/x.csv", "sheet.csv", None, 20, "TP53", CASES),
        ("reported/total_row/x.csv", "sheet.csv", None, 20, "TP53", CASES),
    ],
)
def test_true_shape_and_classes(name, sheet, label, n_genes, first_gene, classes):
    path = shared_file(f"data/{name}")
    dataset = read_file(path, label, sheet and path.with_name(sheet))
    assert dataset.expression.shape == (sum(classes.values()), n_genes)
    assert [dataset.genes[0], Counter(dataset.labels)] == [first_gene, classes]


@pytest.mark.parametrize("name", ["x.csv", "x.xlsx"])
def test_dates_are_noted(name):
    path = shared_file(f"data/reported/excel_date_genes/{name}")
    notes = read_file(path, samples=path.with_name("sheet.csv")).notes
    assert any("gene name(s) were probably turned into dates" in note for note in notes)
