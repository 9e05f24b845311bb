"""Cut-offs, curves and calibration, against pROC (decisions.R) and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, confusion_matrix, precision_score, recall_score

from gridrun.analysis import calibration, decision
from gridrun.analysis.bootstrap import jeffreys_interval
from gridrun.analysis.results import Cube
from gridrun.cli.panel import main as panel
from gridrun.cli.report import main as report
from gridrun.core.errors import InputError
from gridrun.data.description import likely_positive
from gridrun.model import Model, fit_panel, predict
from tests.covariates.test_covariates import CLINICAL, study

ROWS = np.arange(200)
POSITIVE = ROWS % 5 < 2
MARGIN = (1.5 * np.sin(1.7 * ROWS) + np.cos(0.37 * ROWS**2) + 1.3 * POSITIVE).round(1)


@pytest.fixture
def marker(run):
    """A run whose scores are `MARGIN`, whatever it is trained on."""

    class Marker:
        def fit(self, X, y):
            return self

        def decision_function(self, X):
            return X[:, 0]

        def predict(self, X):
            return 1 * (X[:, 0] > 0.55)

    methods = {"preprocess": "none", "selector": "none", "classifier": Marker(), "k": 1}
    X = np.column_stack([MARGIN, ROWS + 0.5])
    return run(X, 1 * POSITIVE, **methods, group="none", workers=1, report=True)


def test_the_curve_its_band_and_the_rates_are_procs(marker):
    found = marker.gridrun.decision()
    curve = found.roc().iloc[[20, 50, 100]]
    assert curve["value"].tolist() == pytest.approx([0.4125, 0.679167, 0.8625], abs=1e-6)
    assert curve["low"].tolist() == pytest.approx([0.2375, 0.525, 0.775], abs=0.03)
    assert curve["high"].tolist() == pytest.approx([0.5689, 0.8, 0.9417], abs=0.03)
    own = found.cut_offs().loc["own"]
    assert own["value"].tolist() == pytest.approx([0.75, 0.675, 0.606061, 0.80198], abs=1e-5)
    interval = jeffreys_interval(0.75, 80 / 1.085)  # fewer, for the luck that folds share
    assert own.loc["sensitivity", ["low", "high"]].tolist() == pytest.approx(interval, abs=0.005)

    rare = marker.gridrun.decision(prevalence=0.05).cut_offs().loc["own", "value"]
    weights = np.where(POSITIVE, 0.05 / 80, 0.95 / 120)
    expected = precision_score(POSITIVE, MARGIN > 0.55, average=None, sample_weight=weights)
    assert [rare["npv"], rare["ppv"]] == pytest.approx(expected)

    assert found.brier == pytest.approx(brier_score_loss(POSITIVE, found.probability))
    oracle = LogisticRegression(C=np.inf).fit(logit(found.probability)[:, None], POSITIVE)
    assert found.slope == pytest.approx(oracle.coef_.item(), rel=0.02)
    bins = found.calibration()
    observed, predicted = calibration_curve(
        POSITIVE, found.probability, n_bins=10, strategy="quantile"
    )
    assert bins["value"].tolist() == pytest.approx(observed)
    assert bins.index.tolist() == pytest.approx(predicted)
    (_, false), (_, true) = confusion_matrix(POSITIVE, found.probability >= 0.2)
    assert found.net_benefit().loc[0.2].tolist() == pytest.approx([(true - false / 4) / 200, 0.25])


def test_a_folds_rule_is_learnt_on_the_other_folds(marker):
    found = marker.gridrun.decision(specificity=0.8)
    tested = Cube(marker).results().test_fold[0] == 0
    cut = np.quantile(MARGIN[~tested & ~POSITIVE], 0.8, method="weibull")
    assert found.calls["specificity"][tested].tolist() == (MARGIN[tested] > cut).tolist()
    oracle = LogisticRegression(C=np.inf).fit(MARGIN[~tested, None], POSITIVE[~tested])
    # The inner models train on three quarters of the rows, and the prevalence is 0.4.
    evidence = (oracle.decision_function(MARGIN[tested, None]) - logit(0.4)) / np.sqrt(0.75)
    assert found.probability[tested] == pytest.approx(expit(logit(0.4) + evidence), abs=0.005)


def test_a_folds_test_labels_do_not_reach_its_rule(run):
    table = study(60, 1).drop(columns=CLINICAL)
    grid = {"label": "response", "k": 5, "classifier": "lda", "cv": "kfold", "group": "none"}
    cube = run(table, **grid, report=True)
    before, tested = decision(cube), Cube(cube).results().test_fold[0] == 0
    table.loc[tested, "response"] = table.response[tested].map({"yes": "no", "no": "yes"})
    after = decision(run(table, **grid, report=True))
    assert after.probability[tested].tolist() == before.probability[tested].tolist()
    assert (after.calls["specificity"] == before.calls["specificity"])[tested].all()
    assert not np.allclose(after.probability[~tested], before.probability[~tested])


def test_without_the_control_a_report_keeps_the_curve_and_says_what_is_missing(run):
    output = run(study(60, 1).drop(columns=CLINICAL), label="response", k=5).encoding["output"]
    report([str(output)])
    page = (output / "report.html").read_text()
    assert "ROC curve" in page and "report=true" in page and "Brier" not in page


def test_the_calibration_is_a_logistic_regression_that_never_falls():
    assert calibration.Calibration.of(MARGIN, POSITIVE) == pytest.approx([-1.032, 0.909], rel=0.015)
    assert calibration.Calibration.of(-MARGIN, POSITIVE).probability(MARGIN) == pytest.approx(0.4)
    assert np.isfinite(calibration.Calibration.of(1.0 * POSITIVE, POSITIVE)).all()


def test_net_benefit_is_that_of_vickers_and_elkins_example():
    """Of 902 men, 87 had seminal vesicle invasion. At 10%, 65 were true and 225 false positives."""
    truth, called = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [65, 22, 225, 590], axis=1)
    benefit = calibration.net_benefit(0.5 * called, truth == 1, np.array([0.1]))
    assert benefit == pytest.approx(0.0443, abs=5e-5)


@pytest.mark.parametrize(
    ("names", "positive"),
    [("case control", 0), ("cancer normal", 0), ("non_responder responder", 1), ("0 1", 1)],
)
def test_a_control_is_not_taken_for_the_positive_class(names, positive):
    assert likely_positive(names.split()) == positive


@pytest.mark.parametrize(
    ("grid", "positive", "rate"),
    [
        ({"selector": None, "repeats": 2}, "yes", "specificity"),
        ({"classifier": "svm", "cv": "loo"}, "no", "sensitivity"),
        ({"classifier": "shrinkage_lda", "covariates": CLINICAL}, "no", "specificity"),
    ],
)
def test_the_model_carries_its_cut_off_and_calibration(run, folder, grid, positive, rate):
    table, fresh = study(300, 0.7), study(3000, 0.7, seed=1)
    table = table if "covariates" in grid else table.drop(columns=CLINICAL)
    asked = {"label": "response", "positive": positive, rate: 0.9, "group": "none"}
    panel([str(run(table, **grid, **asked, k=15, workers=1).encoding["output"]), "--to", "."])
    (path,) = folder.glob("*.model.npz")
    result, truth = predict(Model.load(path), fresh), fresh.response.to_numpy() == positive
    called = result.predicted.values == positive
    reached = recall_score(truth, called, pos_label=rate == "sensitivity")
    assert reached == pytest.approx(0.9, abs=0.06)
    oracle = LogisticRegression(C=np.inf).fit(logit(result.probability.values)[:, None], truth)
    assert 0.7 < oracle.coef_.item() < 1.4 and abs(result.probability.mean() - truth.mean()) < 0.04

    if "classifier" not in grid:  # the scores of the recommended procedure have the same scale
        difference = logit(result.score.values[:, 1]) - logit(result.probability.values)
        assert np.ptp(difference) < 1e-3

    printed = pd.read_csv(path.with_suffix(".csv")).fillna({"gene": ""})
    c = {name: rows.set_index("gene").value for name, rows in printed.groupby("constant")}
    d = ((fresh[c["weight"].index] - c["origin"]) * c["factor"]) @ c["weight"] + c["intercept"][""]
    if "covariates" in grid:
        stages = pd.get_dummies(fresh.stage, prefix="stage", prefix_sep="=", dtype=float)
        columns = stages.mask(fresh.stage.isna(), axis=0).assign(age=fresh.age)
        d += (columns - c["covariate_mean"]).fillna(0) @ c["covariate_weight"]
    assert (d > c["cutoff"][""]).tolist() == called.tolist()
    by_hand = expit(c["calibration_intercept"][""] + c["calibration_slope"][""] * d)
    assert by_hand.tolist() == pytest.approx(result.probability.values, abs=1e-3)


def test_a_later_report_can_change_the_aim_and_the_panel_follows(run, capsys):
    table = study(60, 1).drop(columns=CLINICAL)
    cube = run(
        table, label="response", k=5, classifier="lda", specificity=0.8, prevalence=0.1, report=True
    )
    output = cube.encoding["output"]
    assert fit_panel(output).about["cut_off"] == {"specificity": 0.8}
    report([str(output), "sensitivity=0.95"])
    found = json.loads((output / "summary.json").read_text())["datasets"]["data"]["decision"]
    assert (found["positive"], found["prevalence"]) == ("yes", 0.1)
    assert found["cut_offs"]["sensitivity"]["target"] == 0.95
    assert found["auc"] == cube.gridrun.estimate(metric="auc")._asdict()
    assert fit_panel(output).about["cut_off"] == {"sensitivity": 0.95}
    page = (output / "report.html").read_text()
    assert "Decision curve" in page and "Do the genes add" not in page
    with pytest.raises(InputError, match="specificity must be a number between 0 and 1"):
        report([str(output), "specificity=95"])


def test_a_second_cohort_tests_the_cut_offs_of_the_first(run):
    study(150, 1).drop(columns=CLINICAL).to_csv("first.csv")
    shifted = study(150, 1, seed=1).drop(columns=CLINICAL)
    shifted.iloc[:, 10:15] += 1  # every sample now looks positive
    shifted.to_csv("second.csv")
    grid = {"label": "response", "k": 15, "classifier": "lda", "preprocess": "minmax"}
    cube = run("first.csv", cv={"option": "external", "path": "second.csv"}, **grid, workers=1)
    with pytest.raises(InputError, match="report=true"):
        decision(cube).calibration()
    cube = run("first.csv", cv={"option": "external", "path": "second.csv"}, **grid, report=True)
    found = decision(cube)
    assert found.cut_offs().loc[("specificity", "specificity"), "high"] < 0.7
    assert found.probability.mean() > found.is_positive.mean() + 0.2


def test_three_classes_have_no_decision(run):
    with pytest.raises(InputError, match="two classes"):
        decision(run(k=3, classifier="gnb"))
    with pytest.raises(InputError, match="positive takes two classes"):
        run(positive=1)
