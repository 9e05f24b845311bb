"""Survival and numbers from a request to the report, the panel and its predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge
from sksurv.metrics import concordance_index_censored

from gridrun import InputError, analysis
from gridrun.cli import list as listing
from gridrun.cli import panel
from gridrun.cli import predict as predicting
from gridrun.cli import run as running
from gridrun.model import Model, fit_panel, predict
from gridrun.model.hazard import Hazard
from tests.cubes import DONE, SKIPPED, assert_same_results, opened
from tests.helpers import planted_outcome
from tests.outcomes.test_oracles import SURVIVAL, R

both = pytest.mark.parametrize("kind", ["survival", "number"])
METRIC, CHANCE = {"survival": "c_index", "number": "r2"}, {"survival": 0.5, "number": 0}
QUICK = {"selector": None, "repeats": 1, "folds": 3, "workers": 1}


def table_of(kind, n_samples=90, n_genes=30, **more):
    """A table with its outcome's columns, and the roles that name them."""
    X, outcome = planted_outcome(kind, n_samples, n_genes, 3, **more)
    table = pd.DataFrame(X).add_prefix("G").assign(**outcome).rename("s{}".format)
    return table.rename_axis("sample"), {role: role for role in outcome}


def found_in(output):
    folder = output if isinstance(output, str) else output.encoding["output"]
    (found,) = json.loads(Path(folder, "summary.json").read_text())["datasets"].values()
    return found


@both
def test_the_command_goes_from_a_file_to_predictions(folder, capsys, kind):
    table, roles = table_of(kind, 150)
    table[:90].to_csv("old.csv")
    table[90:].to_csv("new.csv")
    named = [f"dataset.{role}={role}" for role in roles]
    more = ["cv.repeats=1", "cv.folds=3", "k=5,10", "cluster.workers=1", "output=out"]
    assert not running.main(["dataset=file", "dataset.path=old.csv", *named, *more])
    assert "old: Use 10 genes" in capsys.readouterr().out
    found, page = found_in("out"), Path("out/report.html").read_text()
    assert found["estimate"]["metric"] == METRIC[kind]
    assert found["controls"]["random_genes"]["score"] < found["estimate"]["value"]
    assert {"survival": "Number at risk", "number": "Predicted against observed"}[kind] in page
    genes = analysis.genes("out")
    assert {"G27", "G28", "G29"} <= set(genes.gene[genes.reliable])
    assert genes.reliable.sum() <= 5

    assert not panel.main(["out"])
    (model,) = Path("out/panels").glob("*.npz")
    at = ["--at", "0.5,1"] if kind == "survival" else []
    for _ in range(2):  # the second replaces the first
        assert not predicting.main([str(model), "new.csv", *named, "--to", "p.csv", *at])
    predicted = pd.read_csv("p.csv")
    if kind == "survival":
        assert (
            concordance_index_censored(predicted.event > 0, predicted.time, predicted.risk)[0] > 0.7
        )
        assert (predicted["survival_0.5"] > predicted["survival_1"]).all()
        assert predicted.risk.corr(predicted["survival_1"]) < -0.9
        assert found["risk_groups"]["log_rank"]["p"] == 0.01
        assert found["risk_groups"]["hazard_ratio"]["low"] > 1
    else:
        assert ((predicted.predicted - predicted.target) ** 2).mean() < predicted.target.var() / 2


def test_a_model_of_an_array_takes_an_array_and_names_the_genes_that_a_table_lacks(run):
    X, outcome = planted_outcome("number", 60, 30)
    model = fit_panel(run(X, **outcome, **QUICK, k=5).encoding["output"])
    expected = predict(model, pd.DataFrame(X, columns=model.genes)).predicted
    for nameless in (X, pd.DataFrame(X)):
        np.testing.assert_array_equal(predict(model, nameless).predicted, expected)
    with pytest.raises(InputError, match="matched by name"):
        predict(model, X[:, 1:])
    with pytest.raises(InputError, match="lacks 5 of the panel's 5 genes"):
        predict(model, pd.DataFrame(X).add_prefix("other"))


def test_a_survival_probability_is_survfits():
    hazard = Hazard.of(SURVIVAL.samples, SURVIVAL.X[:, 0])
    survival = hazard.survival(SURVIVAL.X[:5, 0], np.array([0, 3.5]))
    assert (survival[:, 0] == 1).all()
    assert survival[:, 1] == pytest.approx(R["survival_at_3"], abs=1e-3)
    with pytest.raises(InputError, match="from 0 to 7"):
        hazard.survival(SURVIVAL.X[:5, 0], np.array([8]))


@both
def test_noise_gives_no_advice_and_no_reliable_gene(run, kind):
    table, roles = table_of(kind, n_genes=300, effect=0)
    cube = run(table, **roles, **QUICK, k=50, report=True)
    found = found_in(cube)
    assert found["estimate"]["low"] < CHANCE[kind]
    assert not analysis.genes(cube).reliable.any()
    assert kind == "number" or found["risk_groups"]["log_rank"]["p"] > 0.05
    assert "not shown to beat" in fit_panel(cube.encoding["output"]).about["cautions"][0]


@both
def test_genes_add_to_covariates_only_where_they_know_more(run, kind):
    table, roles = table_of(kind, 150)
    table["age"] = table.G29
    table["score"] = table[["G27", "G28", "G29"]].sum(axis=1)
    cubes = [run(table, **roles, **QUICK, k=5, covariates=[name]) for name in ("score", "age")]
    nothing, something = map(analysis.added_value, cubes)
    assert nothing.low < 0 < nothing.high
    assert abs(nothing.value) < 0.02
    assert something.low > 0
    result = predict(fit_panel(cubes[1].encoding["output"]), table, **roles)
    assert result.attrs["metrics"][METRIC[kind]] > something.covariates.high


@both
def test_cohorts_are_left_out_in_turn_whatever_their_scales(run, kind):
    table, roles = table_of(kind, 200, 60)
    cohort = np.arange(200) // 50
    grid = roles | {"cohort": cohort[:150], "selector": None, "k": 10}
    alike = analysis.estimate(run(table[:150], **grid))
    table.iloc[:, :60] += np.random.default_rng(0).normal(0, 2, (4, 60))[cohort]
    if kind == "survival":
        table["time"] *= np.array([1, 30, 365, 1])[cohort]
    cube = run(table[:150], **grid, report=True)
    assert cube.sizes["fold"] == 3
    assert found_in(cube)["estimate"]["value"] == pytest.approx(alike.value, abs=0.02)
    assert alike.low > CHANCE[kind]
    assert "problems" not in found_in(cube)["controls"]
    result = predict(fit_panel(cube.encoding["output"]), table[150:], **roles)
    assert result.attrs["metrics"][METRIC[kind]] > alike.low


@both
def test_a_patients_samples_stay_together_and_the_controls_run(run, kind):
    table, roles = table_of(kind, 40, effect=0)
    table = table.assign(patient=table.index).iloc[np.arange(80) // 2].reset_index(drop=True)
    table.iloc[:, :30] += np.random.default_rng(0).normal(0, 0.3, (80, 30))
    grid = QUICK | {"classifier": "ridge", "k": [5, 30], "permutations": 4, "nested": True}
    cube = run(table, **roles, **grid, report=True)
    folds, found = opened(cube, "data").test_fold[0].values, found_in(cube)
    assert (folds[::2] == folds[1::2]).all()
    assert found["estimate"]["low"] < CHANCE[kind]
    assert len(found["controls"]["permutation"]["best_scores"]) == 4
    assert found["controls"]["nested"]["low"] < CHANCE[kind]
    assert "problems" not in found["controls"]


def test_plug_ins_give_what_the_kernels_give_and_the_wrong_ones_are_skipped(run, caplog):
    table, roles = table_of("number")
    models = {"own": "ridge", "theirs": make_pipeline(StandardScaler(), Ridge(5))}
    models |= {"svm": "svm", "logistic": LogisticRegression()}
    selectors = {"own": "correlation", "theirs": SelectKBest(f_regression), "f": SelectKBest()}
    cube = run(table, **roles, **QUICK | {"selector": selectors}, classifier=models, k=5).squeeze()
    np.testing.assert_allclose(cube.r2[:2, :2], np.tile(cube.r2[0, 0], (2, 2, 1)))
    assert (cube.status[2] == SKIPPED).all()
    assert (cube.status[:, 2:] == SKIPPED).all()
    assert "classifier svm does not take a number" in caplog.text


def test_scikit_survivals_estimators_plug_in_and_are_refitted(run):
    table, roles = table_of("survival")
    models = {"own": "ridge", "theirs": make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(5))}
    cube = run(table, **roles, **QUICK, classifier=models | {"times": IPCRidge()}, k=5)
    assert (cube.status == DONE).all()
    own, theirs, of_times = cube.c_index.squeeze()
    np.testing.assert_allclose(own, theirs)
    assert of_times.mean() > 0.65
    fit_panel(cube.encoding["output"], classifier="theirs").save("model.npz")
    expected = predict(fit_panel(cube.encoding["output"], classifier="own"), table).risk
    assert predict(Model.load("model.npz"), table).risk.values == pytest.approx(expected, abs=1e-4)


def test_a_remote_scheduler_gives_the_local_results(run):
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **where) as cluster:
        remote = {"option": "remote", "address": cluster.scheduler_address}
        for table, roles in map(table_of, METRIC):
            grid = roles | {"selector": None, "repeats": 1, "k": 5}
            assert_same_results(run(table, **grid, cluster=remote, cache="a"), run(table, **grid))


@pytest.mark.parametrize(
    ("request_", "problem"),
    [
        ({"metric": "auc"}, "does not take survival"),
        ({"cv": "loo", "folds": None, "repeats": None}, "Run with cv=stratified"),
        ({"selector": "anova"}, "No cell of this grid applies: selector anova does not take"),
    ],
)
def test_what_does_not_suit_the_outcome_is_refused(run, request_, problem):
    table, roles = table_of("survival")
    with pytest.raises(InputError, match=problem):
        run(table, **roles, **QUICK | request_)


def test_the_list_shows_what_each_method_takes(capsys):
    listing.main(["classifier"])
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line}
    assert lines["elastic_net"].endswith("[classes, survival, number]")
    assert lines["ridge"].endswith("[survival, number]")
    assert lines["svm"].endswith("[classes]")
