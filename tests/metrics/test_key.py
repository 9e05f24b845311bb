"""The key `metric`, from a run to its report and its panel."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.multiclass import OutputCodeClassifier

from gridrun import analysis
from gridrun.analysis.results import Cube
from gridrun.core.errors import InputError
from gridrun.model import fit_panel
from gridrun.report.writing import write_report
from tests.cubes import opened
from tests.helpers import planted

ERROR_RATE = """
import numpy as np
from gridrun.metrics.base import LabelMetric

class ErrorRate(LabelMetric):
    title = "error rate"
    meaning = "the share of samples classified wrongly"
    sign = -1

    def of_counts(self, actual, claimed, hits):
        return 1 - hits.sum(axis=0) / actual.sum(axis=0)

    def chance(self, outcome):
        return 1 - np.bincount(outcome.values).max() / len(outcome.values)
"""


def found(output):
    (answer,) = json.loads(Path(output, "summary.json").read_text())["datasets"].values()
    return answer


def test_auc_drives_the_headline_the_controls_and_the_page(run):
    data = planted(shift=1.0)
    grid = {"k": [2, 10], "classifier": "gnb", "nested": True, "permutations": 3}
    cube = run(data.X, data.y, **grid, metric="auc", report=True)
    output = cube.encoding["output"]
    answer, stored = found(output), opened(cube, "data")
    assert json.loads(cube.attrs["config"])["metric"] == answer["estimate"]["metric"] == "auc"
    best = stored.score.sel(selector="anova", k=answer["best_cell"]["k"], classifier="gnb")
    folds = [stored.test_fold.values[0] == fold for fold in range(5)]
    areas = [roc_auc_score(data.y[at], best.values[0, at, 1]) for at in folds]
    pairs = [np.bincount(data.y[at]).prod() for at in folds]
    assert answer["best_cell"]["value"] == pytest.approx(np.average(areas, weights=pairs))

    controls = answer["controls"]
    everything = run(data.X, data.y, selector="none", classifier="gnb")
    assert controls["all_genes"]["score"] == analysis.best_cell(everything, metric="auc").score
    assert controls["nested"]["metric"] == "auc"
    assert controls["majority_class"]["score"] == answer["chance"] == 0.5
    page = (output / "report.html").read_text()
    assert f"Expect an AUC of {answer['estimate']['value']:.3f}" in page
    assert "alanced accuracy" not in page


def test_the_panel_follows_the_last_report_and_the_controls_are_kept(run):
    data = planted(shift=0.8)
    cube = run(data.X, data.y, k=[1, 3, 10, 30], report=True)
    output = cube.encoding["output"]
    first = found(output)
    write_report(output, metric="mcc")
    second = found(output)
    assert second["estimate"] == analysis.estimate(cube, metric="mcc")._asdict()
    assert fit_panel(output).about["estimate"] == second["estimate"] != first["estimate"]
    afresh = run(data.X, data.y, k=[1, 3, 10, 30], metric="mcc", report=True)
    assert second["controls"] == found(afresh.encoding["output"])["controls"] != first["controls"]
    write_report(output)
    assert found(output) == first


def test_on_noise_the_auc_headline_is_one_half(run):
    noise = np.random.default_rng(0).normal(10, 1, (40, 60, 100))
    sets = {f"d{n}": (X, np.arange(60) % 2) for n, X in enumerate(noise)}
    cube = Cube(run(sets, k=[1, 3, 10, 30], classifier=["gnb", "svm"], metric="auc"))
    rows = [
        (analysis.best_cell(r).score, *analysis.estimate(r)[1:3]) for r in map(cube.results, sets)
    ]
    best, value, low = np.transpose(rows)
    assert best.mean() > 0.56
    assert value.mean() == pytest.approx(0.5, abs=0.03)
    assert np.mean(low > 0.5) <= 0.05


def test_auc_is_refused_without_pairs_or_scores(run, folder):
    with pytest.raises(InputError, match=r"metric=auc .* cv=stratified"):
        run(folds=40, metric="auc")
    with pytest.raises(InputError, match="has no predict_proba"):
        run(classifier=OutputCodeClassifier(RidgeClassifier()), metric="auc")
    assert not list(folder.glob("out*"))
    with pytest.raises(InputError, match="cv=stratified"):
        run(cv="loo", k=2, classifier="gnb").gridrun.estimate(metric="auc")


def test_leaving_one_out_tests_pairs_for_the_auc_and_stays_at_chance_on_noise(run):
    noise = {str(n): (d.X, d.y) for n in range(12) for d in [planted(20, 300, shift=0, seed=n)]}
    cube = run(noise, cv="loo", metric="auc", k=20, classifier="svm", workers=1)
    assert cube.sizes["fold"] == 5 * 8  # the smaller class has 8 samples
    values = [cube.gridrun.estimate(name).value for name in noise]
    assert np.mean(values) == pytest.approx(0.5, abs=0.1)


def test_a_new_metric_is_one_module_and_one_option(command, plugin):
    data = planted(shift=1.5)
    pd.DataFrame(data.X).add_prefix("g").assign(**{"class": data.y}).to_csv(
        "small.csv", index=False
    )
    grid = ["dataset=file", "dataset.path=small.csv", "k=1,10", "classifier=gnb", "output=o"]
    added = plugin("metric", "errors", ERROR_RATE, "ErrorRate")
    shown = command(*grid, *added).stdout
    assert "small: error rate" in shown
    assert "Use " in shown
    assert "Expect an error rate of" in shown
    answer, accuracy = found("o"), analysis.best_cell("o", metric="accuracy")
    assert answer["best_cell"]["k"] == accuracy.configuration["k"]
    assert answer["best_cell"]["value"] == pytest.approx(1 - accuracy.score)
    expected = 1 - analysis.estimate("o", metric="accuracy").value
    assert answer["estimate"]["value"] == pytest.approx(expected)
    with pytest.raises(InputError, match="--config-dir"):
        analysis.estimate("o")
    assert "Expect an error rate of" in command("report", "o", *added[:2]).stdout
