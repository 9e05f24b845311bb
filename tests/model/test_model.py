import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from gridrun.analysis import estimate, recommend
from gridrun.analysis.results import results_of
from gridrun.classifiers.linear import Hyperplanes
from gridrun.classifiers.plugin import as_classifier
from gridrun.core.errors import InputError
from gridrun.core.options import option_names
from gridrun.core.training import Training
from gridrun.model import Model, fit_panel, predict
from tests.cubes import COUNTING_SELECTOR
from tests.helpers import options_for, planted, shared_file

DATA = planted(100, 40, n_classes=3, shift=2.0)
TABLE = pd.DataFrame(DATA.X).add_prefix("g")
TRAIN, NEW, Y = TABLE[:60], TABLE[60:], DATA.y[:60]
LINEAR = ["svm", "linear_svc", "logistic", "lda", "shrunken_centroids", "elastic_net"]


@pytest.fixture
def fitted(run):
    def fitted(train=TRAIN, **grid):
        cube = run(
            train, Y, **{"k": 6, "classifier": "gnb", "folds": 2, "preprocess": "minmax"} | grid
        )
        fit_panel(cube.encoding["output"]).save("model.npz")
        return Model.load("model.npz")

    return fitted


@pytest.mark.parametrize(
    ("classifier", "oracle"), [("gnb", GaussianNB()), (LogisticRegression(C=9),) * 2]
)
def test_a_model_predicts_as_the_same_scikit_learn_pipeline(fitted, classifier, oracle):
    result = predict(fitted(classifier=classifier, selector=f_classif), NEW.iloc[:, ::-1])
    pipeline = make_pipeline(MinMaxScaler(), SelectKBest(k=6), oracle).fit(TRAIN, Y)
    assert result.predicted.values.astype(int).tolist() == pipeline.predict(NEW).tolist()
    np.testing.assert_allclose(result.score, pipeline.predict_proba(NEW), atol=1e-6)


@pytest.mark.parametrize(
    "grid",
    [{"classifier": name} for name in options_for("classifier")]
    + [{"preprocess": f"{name}+minmax"} for name in option_names("preprocess")],
    ids=str,
)
def test_every_option_survives_the_file(fitted, grid):
    model = fitted(**grid)
    assert np.mean(predict(model, NEW).predicted.values.astype(int) == DATA.y[60:]) > 0.6


def test_the_recommendation_is_the_default_and_a_choice_overrides_it(run):
    cube = run(TRAIN, Y, k=[2, 6, 20], selector=["anova", "relieff"])
    output = cube.encoding["output"]
    assert fit_panel(output).about["configuration"] == recommend(cube).configuration
    chosen = fit_panel(output, k=20, classifier="lda")
    assert (len(chosen.panel), chosen.about["configuration"]["classifier"]) == (20, "lda")
    with pytest.raises(InputError, match="It has 2, 6, 20"):
        fit_panel(output, k=7)


@pytest.mark.parametrize("choice", [{"k": 20}, {"selector": "none"}, {"selector": "none", "k": 6}])
def test_a_choice_leaves_what_a_slice_of_the_cube_holds(run, choice):
    cube = run(TRAIN, Y, k=[2, 6, 20], selector=["anova", "none"], preprocess=["minmax", "rank"])
    results = results_of(cube, None, None)
    estimate(results)
    for answer in (recommend, estimate):
        assert answer(results.among(choice)) == answer(cube.sel(choice))


def test_genes_of_one_name_are_matched_in_order(fitted):
    names = ["g39", *TABLE.columns[1:]]
    expected = predict(fitted(), NEW)
    result = predict(fitted(TRAIN.set_axis(names, axis=1)), NEW.set_axis(names, axis=1))
    assert result.equals(expected)
    assert "share a name" in result.attrs["notes"][0]


def test_gaps_are_filled_in_unless_they_are_most_of_a_sample(fitted):
    model, new = fitted(), NEW.copy()
    new.iloc[0, model.panel[:2]] = np.nan
    result = predict(model, new)
    np.testing.assert_allclose(result.score, predict(model, new.fillna(TRAIN.mean())).score)
    assert "2 missing value(s)" in result.attrs["notes"][0]
    new.iloc[0, model.panel[:4]] = np.nan
    with pytest.raises(InputError, match="missing in 60"):
        predict(model, new)


def test_only_the_panel_is_needed_unless_preprocessing_uses_every_gene(fitted):
    model = fitted()
    assert predict(model, NEW.iloc[:, model.panel]).equals(predict(model, NEW))
    with pytest.raises(InputError, match="lacks 1 of the panel's 6 genes: g39"):
        predict(model, NEW.drop(columns="g39"))
    with pytest.raises(InputError, match="no values for the panel's genes g39"):
        predict(model, NEW.assign(g39=np.nan))
    model = fitted(preprocess="log_cpm")
    with pytest.raises(InputError, match="uses all 40 genes"):
        predict(model, NEW.iloc[:, model.panel])


@pytest.mark.parametrize(
    "change", [np.log2, np.exp2, lambda X: X * 1000, lambda X: X - 10, lambda X: X + 7]
)
def test_another_scale_is_aligned_or_else_refused(fitted, change):
    model = fitted()
    with pytest.raises(InputError, match="another scale"):
        predict(model, change(NEW[:1]))
    result = predict(model, change(NEW))
    assert "were aligned" in result.attrs["notes"][0]
    assert (result.predicted == predict(model, NEW).predicted).mean() > 0.85


def test_deeper_sequencing_is_the_same_scale_after_log_cpm(fitted):
    model = fitted(preprocess="log_cpm")
    np.testing.assert_allclose(predict(model, NEW * 50).score, predict(model, NEW).score, atol=1e-9)


def test_many_samples_go_in_blocks(fitted, monkeypatch):
    model = fitted(classifier="svm")
    whole = predict(model, NEW)
    monkeypatch.setattr("gridrun.model.prediction.MANY_SAMPLES", 20)
    monkeypatch.setattr("gridrun.model.prediction.BLOCK_SAMPLES", 7)
    calls = spy(monkeypatch, Hyperplanes, "predict")
    xr.testing.assert_allclose(predict(model, NEW), whole, rtol=1e-12)
    assert sorted(len(X) for (X,) in calls) == [5, 7, 7, 7, 7, 7]


def test_a_refit_serves_all_samples(fitted, monkeypatch):
    model = fitted()
    monkeypatch.setattr("gridrun.model.prediction.MANY_SAMPLES", 20)
    monkeypatch.setattr("gridrun.model.prediction.BLOCK_SAMPLES", 7)
    calls = spy(monkeypatch, type(model.method), "classify")
    predict(model, NEW)
    assert len(calls) == 1


def spy(monkeypatch, kind, name):
    calls, method = [], getattr(kind, name)
    monkeypatch.setattr(kind, name, lambda self, *args: calls.append(args) or method(self, *args))
    return calls


@pytest.mark.parametrize(
    ("classifier", "change"), [("knn", {"n_neighbors": 1}), ("svm_rbf", {"C": 1.1})]
)
def test_a_refit_that_gives_other_scores_is_refused(fitted, classifier, change):
    rewrite({"classifier": fitted(classifier=classifier).classifier | change})
    with pytest.raises(InputError, match="does not give the scores"):
        predict("model.npz", NEW)


@pytest.mark.parametrize("classifier", LINEAR)
def test_a_linear_model_names_options_and_holds_no_sample(fitted, monkeypatch, classifier):
    model = fitted(classifier=classifier, preprocess="log2+zscore")
    with np.load("model.npz") as file:
        header = file["header"].tobytes().decode()
        numbers = np.concatenate([a.ravel() for a in file.values() if a.dtype == float])
    assert "gridrun." not in header
    names = ["0", "1", "2"]
    assert json.loads(header)["outcome"] == {"kind": "classes", "names": names, "levels": names}
    prepared = model.prepare(TRAIN.to_numpy()[:, model.panel].copy())
    assert not np.isin(numbers, TRAIN).any()
    assert not np.isin(numbers, prepared).any()

    expected = model.method.classify(Training.of(prepared, Y), prepared)
    monkeypatch.setattr(type(model.method), "hyperplanes", None)
    monkeypatch.setattr(type(model.method), "classify", None)
    np.testing.assert_allclose(predict("model.npz", TRAIN).score, expected.scores, atol=1e-9)


@pytest.mark.parametrize("classifier", LINEAR)
@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("n_genes", [1, 8, 50, 200])
def test_hyperplanes_predict_as_the_grid_does(classifier, n_classes, n_genes):
    rng, y = np.random.default_rng(0), np.arange(90) % n_classes
    X = rng.normal(8, 1, (90, n_genes)) + rng.normal(0, 0.4, (n_classes, n_genes))[y]
    X[:, 7:8] = 3
    method, train = as_classifier(classifier), Training.of(X[:31], y[:31])
    ours, grids = method.hyperplanes(train).predict(X[31:]), method.classify(train, X[31:])
    np.testing.assert_array_equal(ours.labels, grids.labels)
    np.testing.assert_allclose(ours.scores, grids.scores, atol=1e-8)


def test_a_tall_svm_has_hyperplanes_too(monkeypatch):
    monkeypatch.setattr("gridrun.classifiers.svm.MAX_SAMPLES", 10)
    monkeypatch.setattr("gridrun.classifiers.svm.most_rows", lambda _: 0)
    found = as_classifier("svm").hyperplanes(Training.of(DATA.X[:60], Y))
    oracle = SVC(kernel="linear", tol=1e-8).fit(DATA.X[:60], Y)
    np.testing.assert_allclose(found.weights, oracle.coef_, atol=1e-3)
    np.testing.assert_allclose(found.intercepts, oracle.intercept_, atol=1e-2)


@pytest.mark.parametrize(
    "change",
    [
        {"hyperplanes.rule": np.array("other")},
        {"hyperplanes.weights": np.ones((3, 5))},
        {"hyperplanes.weights": np.ones((2, 6)), "hyperplanes.intercepts": np.ones(2)},
        {"hyperplanes.intercepts": np.full(3, np.nan)},
        {"profile.mean": np.ones(5)},
        {"header": {"parts": ["profile"]}},
    ],
)
def test_damaged_weights_are_refused(fitted, change):
    fitted(classifier="svm")
    rewrite(**change)
    with pytest.raises(InputError, match="damaged"):
        Model.load("model.npz")


@pytest.mark.parametrize("table", [TABLE, TABLE.round()], ids=["measured", "counted"])
def test_training_samples_are_pointed_out(fitted, table):
    (note,) = predict(fitted(table[:60], k=20), table[57:]).attrs["notes"]
    assert "3 sample(s) equal a training sample" in note


def rewrite(header=None, **arrays):
    with np.load("model.npz") as file:
        contents = dict(file) | arrays
    values = json.loads(contents["header"].tobytes()) | (header or {})
    np.savez(
        "model.npz", **contents | {"header": np.frombuffer(json.dumps(values).encode(), np.uint8)}
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": {"format_version": 99}}, "upgrade gridrun"),
        ({"header": {"parts": ["profile", "refit", "later"]}}, "has later: upgrade gridrun"),
        ({"header": {"outcome": {"kind": "later"}}}, "has later: upgrade gridrun"),
        (
            {"header": {"classifier": {"_target_": "builtins.open", "file": "made", "mode": "w"}}},
            "not one of the installed",
        ),
        (
            {"header": {"preprocess": {"_target_": "io.FileIO", "file": "made", "mode": "w"}}},
            "not one of the installed",
        ),
        ({"refit.y": np.array([{}], object)}, "damaged"),
        ({"refit.y": Y + 5}, "damaged"),
        ({"refit.y": Y.astype(float)}, "damaged"),
        ({"refit.X": np.full((60, 6), np.nan)}, "damaged"),
    ],
)
def test_a_model_file_cannot_run_code(fitted, change, message):
    fitted()
    rewrite(**change)
    with pytest.raises(InputError, match=message):
        predict("model.npz", NEW)
    assert not Path("made").exists()


@pytest.mark.parametrize("preprocess", option_names("preprocess"))
def test_a_damaged_state_is_refused(fitted, preprocess):
    for step, state in enumerate(fitted(preprocess=preprocess).states):
        for part, array in enumerate(state):
            misplaced = [array + 1, array - 1] if array.dtype == int else [array[:-1]]
            for damaged in [*misplaced, array[..., None], array.astype(np.float32)]:
                rewrite(**{f"state_{step}_{part}": damaged})
                with pytest.raises(InputError, match="damaged"):
                    Model.load("model.npz")
            rewrite(**{f"state_{step}_{part}": array})
    Model.load("model.npz")


def test_a_python_object_cannot_be_rebuilt(fitted):
    with pytest.raises(InputError, match="Give it a YAML option"):
        fitted(selector=lambda X, y: X.var(axis=0))


def test_golubs_training_file_predicts_the_independent_one(command):
    folder = shared_file("data/formats/golub_kaggle")
    train, new = (folder / f"data_set_ALL_AML_{name}.csv" for name in ("train", "independent"))
    sheet = f"samples={folder / 'actual.csv'}"
    grid = ["dataset=file", f"dataset.path={train}", f"dataset.{sheet}", "k=50", "classifier=gnb"]
    command(*grid, "preprocess=minmax", "output=out")
    assert "not this exact list" in " ".join(command("panel", "out").stdout.split())
    (model,) = Path("out/panels").glob("*.model.npz")
    assert len(pd.read_csv(next(Path("out/panels").glob("*.genes.csv")))) == 50

    assert "balanced_accuracy" in command("predict", model, new, sheet, "--to", "a.csv").stdout
    first = pd.read_csv("a.csv")
    assert len(first) == 34
    X, X_new = (pd.read_csv(path).filter(regex=r"^\d+$").T for path in (train, new))
    y = pd.read_csv(folder / "actual.csv", index_col=0).cancer[X.index.astype(int)]
    oracle = make_pipeline(MinMaxScaler(), SelectKBest(k=50), GaussianNB()).fit(X, y)
    assert first.predicted.tolist() == oracle.predict(X_new).tolist()
    assert (first.predicted == first.label).mean() > 0.8

    header, *rows = new.read_text().splitlines()
    Path("shuffled.csv").write_text(
        "\n".join([header, *np.random.default_rng(0).permutation(rows)])
    )
    command("predict", model, "shuffled.csv", "--to", "b.csv")
    pd.testing.assert_frame_equal(pd.read_csv("b.csv"), first.drop(columns="label"))
    assert (
        "holds no predictions"
        in command("predict", model, new, "--to", "shuffled.csv", status=2).stderr
    )


def test_the_order_of_the_options_decides_nothing(run):
    axes = {"selector": ["chi2", "anova", "none"], "classifier": ["svm", "knn"], "k": [5, 9, 20]}
    X = np.column_stack([np.eye(3)[Y] + DATA.X[:60, :3] / 100] * 8)
    forward, backward = (run(X, Y, **{a: v[::step] for a, v in axes.items()}) for step in (1, -1))
    assert recommend(forward) == recommend(backward)


def test_a_poor_choice_does_not_borrow_the_best_accuracy(run):
    output = run(TRAIN, Y, selector=["anova", "random"], k=4, classifier="gnb").encoding["output"]
    poor = fit_panel(output, selector="random", k=4, classifier="gnb")
    assert poor.about["estimate"]["value"] < fit_panel(output).about["estimate"]["value"] - 0.2


def test_a_plugin_is_refitted_only_as_it_ran(command, small_csv, plugin):
    selector = plugin("selector", "own", COUNTING_SELECTOR, "score")
    command(*small_csv, *selector, "k=3", "classifier=gnb", "output=out", "report=false")
    assert "--config-dir" in command("panel", "out", status=2).stderr
    command("panel", "out", *selector[:2])
    Path("conf/own_module.py").write_text(COUNTING_SELECTOR.replace("return ", "return -"))
    assert "has changed" in command("panel", "out", *selector[:2], status=2).stderr


def test_the_column_that_holds_the_models_classes_is_the_label(fitted):
    names = {"arm": ["a", "b"] * 20, "response": DATA.y[60:]}
    NEW.assign(**names).to_csv("new.csv", index=False)
    assert predict(fitted(), "new.csv").attrs["metrics"]["accuracy"] > 0.7
