"""The sections that a reviewer asks for, and that each is there only where it applies."""

import json
import re

import pandas as pd
import pytest

from gridrun.report.writing import write_report
from tests.covariates.test_covariates import CLINICAL, study

USUAL = {"label": "response", "group": "none", "workers": 1}


def read(cube):
    output = cube.encoding["output"]
    found = json.loads((output / "summary.json").read_text())["datasets"]["data"]
    return found, (output / "report.html").read_text()


def test_a_clinical_study_gets_every_section_by_any_metric(run):
    table, grid = study(own=1.3), USUAL | {"classifier": "lda", "k": 5}
    cube = run(table, **grid, covariates=CLINICAL, learning_curve=True, report=True)
    alone, (found, page) = run(table.drop(columns=CLINICAL), **grid), read(cube)
    assert found["controls"]["genes_alone"]["estimate"] == alone.gridrun.estimate()._asdict()
    curve = pd.DataFrame(found["controls"]["learning_curve"])
    assert curve.n_samples.tolist() == pytest.approx([19.2, 33.6, 48, 72, 96], abs=1)
    assert curve.value.iloc[-1] > curve.value.iloc[0] + 0.05
    assert re.search(r'"advice">Use 5 genes .* beside age and stage\.', page)
    methods = re.search(r'<p class="methods">(.*?)</p>', page)[1]
    assert all(
        words in methods for words in ["covariates (age and stage)", "Brier", "learning curve"]
    )

    tables = cube.encoding["output"] / "tables"
    people = pd.read_csv(tables / "characteristics.csv", index_col=[0, 1])["Class yes"]
    yes = table[table.response == "yes"]
    low, median, high = yes.age.quantile([0.25, 0.5, 0.75])
    assert people["age", "median (quartiles)"] == f"{median:.1f} ({low:.1f} to {high:.1f})"
    assert people["stage", "missing"] == f"{yes.stage.isna().sum()} ({yes.stage.isna().mean():.0%})"
    items = pd.read_csv(tables / "tripod.csv", index_col=0)
    assert items.loc["10", "Answered under"] == "Would more samples help?"
    assert items.loc["14", "Left to the authors"] == "All of it"

    write_report(cube.encoding["output"], metric="auc")
    found, page = read(cube)
    by_auc = alone.gridrun.estimate(metric="auc")
    assert found["controls"]["genes_alone"]["estimate"] == by_auc._asdict()
    assert found["added_value"]["value"] == cube.gridrun.added_value(metric="auc").value
    assert "(learning curve): repeat the run" in page and "Would more samples" not in page


def test_genes_that_add_nothing_are_not_recommended(run):
    cube = run(study(), **USUAL, classifier="gnb", k=5, covariates=CLINICAL, report=True)
    assert '"advice">The genes are not shown to add to age and stage.' in read(cube)[1]


def test_three_classes_without_a_sheet_get_no_clinical_section(run):
    found, page = read(run(k=3, classifier="gnb", report=True))
    assert not {"decision", "added_value"} & found.keys()
    assert not re.search("How well does it decide|Do the genes add|Failed and skipped", page)
