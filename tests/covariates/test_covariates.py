"""Covariates, from the sheet to a model's predictions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import gridrun
from gridrun.core.errors import InputError
from gridrun.core.options import add_config_dir
from gridrun.core.outcome import Classes
from gridrun.core.samples import Samples
from gridrun.core.training import Training
from gridrun.covariates.adjustment import adjusted
from gridrun.covariates.joint import Baseline
from gridrun.model import Model, fit_panel, predict
from tests.cubes import DONE, opened

CLINICAL = ["age", "stage"]


def study(n=120, own=0.0, seed=0):
    """Genes g0 to g9 mirror age, and g10 to g14 have the effect `own`."""
    random = np.random.default_rng(seed)
    y = np.arange(n) % 3 == 0
    age, X = random.normal(1.3 * y), random.normal(8, 1, (n, 60))
    X[:, :10] += 2 * age[:, None]
    X[:, 10:15] += own * y[:, None]
    table = pd.DataFrame(X, [f"s{seed}_{i}" for i in range(n)]).add_prefix("g")
    stage = np.where(random.random(n) < 0.1, None, random.choice(["I", "II", "III"], n))
    return table.assign(age=60 + 10 * age, stage=stage, response=np.where(y, "yes", "no"))


@pytest.fixture
def run_with(run):
    def run_with(table, **arguments):
        usual = {"label": "response", "covariates": CLINICAL, "k": 5, "workers": 1, "group": "none"}
        return run(table, **usual | {"classifier": "lda"} | arguments)

    return run_with


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_covariates_alone_are_an_unpenalised_logistic_regression(n_classes):
    random = np.random.default_rng(0)
    y = random.choice(n_classes, 3000, p=[0.7, 0.3] if n_classes == 2 else [0.5, 0.3, 0.2])
    Z = random.normal(0.5 * y[:, None], [1, 2, 1], (3000, 3)) * [1, 1e4, 1e-3]
    redundant = np.column_stack([Z, Z[:, 0] + Z[:, 2], np.full(3000, 0.1)])
    model = Baseline(Samples(Classes(y), covariates=redundant)).alone
    oracle = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-9).fit(Z / Z.std(0), y)
    expected = oracle.predict_proba(Z / Z.std(0))
    assert model.predict("classes", redundant).scores == pytest.approx(expected, abs=1e-3)


def test_adjusted_genes_are_least_squares_residuals_with_their_least_value():
    random = np.random.default_rng(0)
    Z, X = random.normal(size=(40, 2)), random.random((40, 5))
    X[:, 4], Z[:3, 0] = 0.3, np.nan
    train, adjustment = adjusted(Training(X, Samples(Classes(np.arange(40) % 2), covariates=Z)))
    filled = np.where(np.isnan(Z), np.nanmean(Z, axis=0), Z)
    residuals = X - LinearRegression().fit(filled, X).predict(filled)
    assert train.X - train.X.mean(axis=0) == pytest.approx(residuals)
    assert train.X.min(axis=0) == pytest.approx(X.min(axis=0)) and np.ptp(train.X[:, 4]) == 0
    assert adjustment.apply(X, Z) == pytest.approx(train.X)


def test_every_kind_of_method_selects_what_genes_add(run_with):
    methods = {"selector": ["anova", "chi2", f_classif], "classifier": ["gnb", "knn", "svm"]}
    methods["classifier"].append(RidgeClassifier())
    cube = run_with(study(own=1.3), **methods, folds=3)
    assert (cube.status == DONE).all() and (cube.n_genes == 5).all()
    assert np.isin(opened(cube, "data").selected, range(10, 15)).mean() > 0.95
    added = cube.gridrun.added_value(metric="auc")
    assert cube.auc.mean("fold").min() > added.covariates.value + 0.1
    assert added.low > 0


def test_genes_that_mirror_a_covariate_add_nothing_and_cost_nothing(run_with):
    cube = run_with(study(), classifier=["gnb", "knn"], k=[3, 20], metric="auc")
    added = cube.gridrun.added_value()
    assert added.low < 0 < added.high
    assert cube.auc.mean("fold").min() > added.covariates.value - 0.02 > 0.6
    assert "only the covariates count" in fit_panel(cube.encoding["output"]).about["cautions"][0]


def test_a_test_row_teaches_its_fold_nothing(run_with):
    table = study(own=1)
    first = opened(run_with(table), "data")
    tested = np.flatnonzero(first.test_fold[0] == 0)
    table.iloc[tested[0], table.columns.get_indexer(["age", "stage", "g10"])] = [500, None, 99]
    second = opened(run_with(table), "data")
    assert np.array_equal(*(cube.score.isel(sample=tested[1:]) for cube in (first, second)))
    assert not np.array_equal(first.score, second.score)


def test_names_a_frame_and_a_sheet_agree(run_with):
    table = study(60, 1)
    genes, sheet = table.filter(regex=r"^g\d"), table[[*CLINICAL, "response"]]
    genes.T.to_csv("genes.csv")
    sheet.fillna("not reported").rename_axis("sample").to_csv("sheet.csv")
    loaded = gridrun.load("genes.csv", "response", "sheet.csv", covariates=CLINICAL)
    cubes = [
        run_with(table),
        run_with(genes, y=sheet.response, label=None, covariates=sheet[CLINICAL][::-1]),
        run_with("genes.csv", samples="sheet.csv"),
        run_with("genes.csv", samples="sheet.csv", covariates=sheet[CLINICAL][::-1]),
        run_with(loaded, label=None, covariates=None),
    ]
    first, *others = (opened(cube, cube.dataset.item()).score.values for cube in cubes)
    assert all(scores == pytest.approx(first) for scores in others)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda t: t.response.map({"yes": "R", "no": "NR"}), "gives the outcome away"),
        (lambda t: (t.response == "yes").astype(int).mask(t.age > 75), "gives the outcome away"),
        (lambda t: (t.response == "yes") + t.age / 1000, "gives the outcome away"),
        (lambda t: t.response.mask(t.index == "s0_0", "no"), "gives the outcome away"),
        (
            lambda t: t.age.round().astype(str).mask(t.age > 85, ">85"),
            "must be a number, not '>85'",
        ),
        (lambda t: t.stage.mask(t.age > 75, "ii"), "spell them alike"),
        (lambda t: "x" + t.index, "merge levels"),
        (lambda t: 1, "does not vary"),
    ],
)
def test_a_covariate_that_cannot_serve_is_refused(run_with, values, message):
    with pytest.raises(InputError, match=message):
        run_with(study().assign(extra=values), covariates=["age", "extra"])


def test_the_label_is_no_covariate_and_the_positive_class_must_exist(run_with):
    with pytest.raises(InputError, match="both the outcome and a covariate"):
        run_with(study(), covariates=["response"])
    with pytest.raises(InputError, match="Did you mean 'yes'"):
        run_with(study(), positive="Yes")


def test_a_covariate_is_never_taken_for_the_label_of_new_samples(run_with):
    table = study(own=1)
    table["smoker"] = np.random.default_rng(5).choice(["yes", "no"], len(table))
    model = fit_panel(run_with(table, covariates=[*CLINICAL, "smoker"]).encoding["output"])
    (unlabelled := table.drop(columns="response")).to_csv("new.csv")
    for data in (unlabelled, "new.csv"):
        assert "metrics" not in predict(model, data).attrs


NOISY = """
import numpy as np
from sklearn.naive_bayes import GaussianNB

class Noisy(GaussianNB):
    def fit(self, X, y):
        return super().fit(X + np.random.normal(0, 0.01, X.shape), y)
"""


def test_a_plug_in_classifier_is_seeded_in_the_models_inner_folds(run_with, plugin):
    plugin("classifier", "noisy", NOISY, "Noisy")
    add_config_dir(Path("conf"))
    cube = run_with(study(own=1), classifier="noisy")
    first, second = (fit_panel(cube.encoding["output"]).joint.weight for _ in range(2))
    assert first == second > 0


@pytest.mark.parametrize("classifier", ["lda", "knn"])
def test_the_model_repeats_the_grid_and_asks_for_its_columns(run_with, folder, classifier):
    study(own=1).to_csv("first.csv")
    (fresh := study(300, 1, seed=1)).to_csv("second.csv")
    cv = {"option": "external", "path": "second.csv"}
    cube = run_with("first.csv", cv=cv, classifier=classifier)
    fit_panel(cube.encoding["output"]).save("model.npz")
    model = Model.load("model.npz")
    result = predict(model, "second.csv")
    assert len(model.panel) == 5
    assert roc_auc_score(fresh.response, result.score[:, 1]) == pytest.approx(cube.auc.item(), 0.01)
    assert balanced_accuracy_score(fresh.response, result.predicted) > 0.85
    genes = fresh.drop(columns=CLINICAL)
    for again in (predict(model, fresh), predict(model, genes, covariates=fresh[CLINICAL][::-1])):
        assert again.score.values == pytest.approx(result.score.values)
    with pytest.raises(InputError, match="lacks age"):
        predict(model, fresh.drop(columns="age"))
    with pytest.raises(InputError, match="one of I, II, III, not 'IV'"):
        predict(model, fresh.assign(stage="IV"))


def test_the_summary_has_the_added_value(run_with):
    cube = run_with(study(own=1.3), report=True, permutations=1, nested=True)
    found = json.loads((cube.encoding["output"] / "summary.json").read_text())["datasets"]["data"]
    added = found["added_value"]
    assert 0 < added["low"] < added["value"] < added["high"]
    assert added["value"] == pytest.approx(
        found["estimate"]["value"] - added["covariates"]["value"]
    )
    assert "problems" not in found["controls"]
    assert "age" not in [confounder["field"] for confounder in found["confounders"]]
