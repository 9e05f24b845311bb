"""cv=cohort and cv=external, from the data to the answer."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from gridrun.analysis import by_cohort, estimate, genes
from gridrun.core.errors import InputError
from gridrun.data import dataset as dataset_module
from gridrun.model import fit_panel, predict
from gridrun.report.writing import write_report
from tests.cubes import assert_same_results, opened
from tests.laboratories import as_counts, laboratory, stacked, write

MIXES = [(36, 9), (12, 30), (20, 20)]
TABLES = [laboratory(seed, sizes, effect=0.7) for seed, sizes in enumerate(MIXES)]


@pytest.fixture
def study(run):
    """The recommended procedure, at one size."""
    return lambda tables, **more: run(**stacked(tables), selector=None, k=50, workers=1, **more)


def predictions(cube, name="data"):
    return opened(cube, name).predicted.squeeze().values


def test_three_cohorts_are_left_out_in_turn_unless_a_cv_is_named(study):
    cube = study(TABLES)
    assert json.loads(cube.attrs["config"])["cv"] == {"option": "cohort"}
    part = opened(cube, "data")
    assert part.test_fold.values.tolist() == [part.cohort.values.tolist()]
    assert part.cohort_name.values.tolist() == ["lab0", "lab1", "lab2"]
    assert study(TABLES, folds=2, repeats=1).sizes["fold"] == 2
    assert study(TABLES[:2], repeats=1).sizes["fold"] == 5


def test_the_headline_is_the_mean_of_the_cohorts_scores(study):
    cube = study(TABLES)
    part, called = opened(cube, "data"), predictions(cube)
    y = np.unique(part.label, return_inverse=True)[1]
    expected = [
        balanced_accuracy_score(y[at], called[at]) for at in part.cohort.values == np.c_[:3]
    ]
    assert by_cohort(cube)["value"].tolist() == pytest.approx(expected)
    assert estimate(cube).value == pytest.approx(np.mean(expected))
    assert min(expected) > 0.85


def test_the_interval_allows_for_the_differences_between_cohorts(study):
    alike, unlike = (
        estimate(study([laboratory(n, [100, 100], effect) for n, effect in enumerate(effects)]))
        for effects in ([0.35] * 4, [0.1, 0.2, 0.6, 0.7])
    )
    assert alike.value == pytest.approx(unlike.value, abs=0.08)
    assert alike.value - alike.low < 0.1
    assert unlike.value - unlike.low > 0.3


@pytest.mark.parametrize("steps", ["auto", "combat", "zscore_by_cohort"])
def test_a_left_out_cohorts_labels_change_none_of_its_predictions(study, steps):
    changed = TABLES[2].assign(**{"class": np.where(np.arange(40) < 35, "c0", "c1")})
    before, after = (
        opened(study([*TABLES[:2], last], preprocess=steps), "data").score.squeeze().values
        for last in (TABLES[2], changed)
    )
    np.testing.assert_array_equal(before[-40:], after[-40:])
    assert not np.allclose(before[:-40], after[:-40])


def test_a_model_of_the_others_predicts_as_the_fold_does(study):
    tables = [TABLES[0], as_counts(TABLES[1]), laboratory(5), as_counts(TABLES[2])]
    model = fit_panel(study(tables[:3]).encoding["output"])
    result = predict(model, tables[3].drop(columns="class"))
    assert result.predicted.values.tolist() == [f"c{c}" for c in predictions(study(tables))[-40:]]


@pytest.mark.parametrize("cv", [None, {"repeats": 1}])
@pytest.mark.parametrize("steps", ["auto", "minmax"])
def test_mixes_that_differ_make_no_biomarker_of_noise(study, cv, steps):
    mixes = [(54, 6), (6, 54), (50, 10), (0, 30)]
    cube = study(
        [laboratory(n, mix, effect=0) for n, mix in enumerate(mixes)], cv=cv, preprocess=steps
    )
    found = estimate(cube)
    assert found.low < 0.5
    assert found.value == pytest.approx(0.5, abs=0.1)
    assert genes(cube)["reliable"].sum() <= 1


def test_cohorts_of_one_class_and_of_three_samples_are_explained(study):
    cube = study([*TABLES, laboratory(3, [0, 12]), laboratory(4, [2, 1])], report=True)
    found = json.loads((cube.encoding["output"] / "summary.json").read_text())["datasets"]["data"]
    assert predictions(cube)[-15:].tolist() == [1] * 12 + [-1] * 3
    assert "All samples of lab3 have the same outcome" in " ".join(found["cautions"])
    assert "trained on but not predicted: lab4." in " ".join(found["notes"])
    scores = [row["value"] for row in found["cohorts"]["scores"].values()]
    assert scores[3:] == [None, None]
    assert found["estimate"]["value"] == pytest.approx(np.mean(scores[:3]))


@pytest.mark.parametrize(
    ("mixes", "cv", "message"),
    [
        ([(9, 9), (9, 9), (9, 9, 9)], None, r"lab2 has classes \(c2\).*classes=\[c0,c1\]"),
        ([(9, 0), (0, 9), (9, 0), (0, 9)], None, "cannot be told from the cohort"),
        ([(9, 9, 0), (0, 0, 9)], None, "cannot be told from the cohort"),
        ([(9, 9)], "cohort", "needs two cohorts or more"),
        ([(3, 3), (3, 3)], "cohort", "no cohort of 8 samples"),
    ],
)
def test_designs_that_cannot_work_are_refused(study, mixes, cv, message):
    with pytest.raises(InputError, match=message):
        study([laboratory(seed, mix) for seed, mix in enumerate(mixes)], cv=cv)


def test_a_patient_in_two_cohorts_is_never_on_both_sides(study):
    copied = pd.concat([TABLES[2], TABLES[0][:2].rename(index="again_{}".format)])
    part = opened(study([*TABLES[:2], copied]), "data")
    assert not any(name.startswith("again") for name in part["sample"].values)
    assert "Left out 2 sample(s) of lab2 that are in lab0 too" in part.attrs["notes"]


def test_covariates_and_every_control_take_cohorts(study):
    age = np.random.default_rng(0).normal(60, 9, 127)
    asked = {"report": True, "permutations": 2, "nested": True}
    cube = study(TABLES, covariates=pd.DataFrame({"age": age}), **asked)
    found = json.loads((cube.encoding["output"] / "summary.json").read_text())["datasets"]["data"]
    assert found["added_value"]["low"] > 0.1
    assert "problems" not in found["controls"]
    assert max(found["controls"]["permutation"]["best_scores"]) < 0.65
    assert found["controls"]["nested"]["value"] == pytest.approx(found["estimate"]["value"])


def external(run, new):
    laboratory(0).to_csv("a.csv")
    new.to_csv("b.csv")
    return run("a.csv", selector=None, k=50, cv={"option": "external", "path": "b.csv"})


def test_an_external_cohort_is_aligned_and_searched_for_copies_once(run, monkeypatch):
    calls, search = [], dataset_module.near_copies
    monkeypatch.setattr(dataset_module, "near_copies", lambda X: calls.append(X) or search(X))
    assert estimate(external(run, as_counts(laboratory(1, [36, 4], shift=3)))).value > 0.95
    assert len(calls) == 1


def test_an_external_cohort_that_cannot_be_aligned_is_not_predicted(run):
    with pytest.raises(InputError, match="takes 8 samples or more"):
        external(run, laboratory(1, [2, 1], shift=3))


def test_another_metric_keeps_the_matrix_of_cohorts(run):
    grid = stacked(TABLES) | {"selector": None, "k": 5, "workers": 1, "report": True}
    first, second = (run(**grid, metric=name).encoding["output"] for name in (None, "auc"))
    write_report(first, metric="auc")
    later, direct = (json.loads((out / "summary.json").read_text()) for out in (first, second))
    controls = later["datasets"]["data"]["controls"]
    assert np.shape(controls["transfer"]["scores"]) == (3, 3)
    assert controls == direct["datasets"]["data"]["controls"]


def test_the_command_goes_from_files_to_a_locked_validation(command):
    options = write({"a": TABLES[0], "b<i>": as_counts(TABLES[1]), "c": TABLES[2]})
    lists = [f"dataset.{key}={json.dumps(paths)}" for key, paths in options.items()]
    said = command("dataset=cohorts", *lists, "output=out", "cluster.workers=1").stdout
    assert "in a new cohort" in said
    assert "classifier=ktsp" in said
    found = json.loads(Path("out/summary.json").read_text())["datasets"]["cohorts"]
    assert np.min(found["controls"]["transfer"]["scores"]) > 0.6
    assert np.shape(found["controls"]["transfer"]["scores"]) == (3, 3)
    drawn = {path.stem for path in Path("out/figures").iterdir()}
    assert drawn >= {"forest", "transfer", "alignment", "directions"}
    assert "b<i>" not in Path("out/report.html").read_text()
    directions = pd.read_csv("out/tables/directions.csv").set_index("Gene")
    keeps = directions["Keeps its direction"] == "yes"
    weakest = directions[keeps].filter(like="In ").abs().min(axis="columns")
    assert keeps.is_monotonic_increasing and weakest.is_monotonic_increasing
    is_marker = directions.index.str[1:].astype(int) < 40
    assert keeps[is_marker].mean() > 0.85 > 0.6 > keeps[~is_marker].mean()

    command("--config-path", "out/.hydra", "output=again", "report=false")
    assert_same_results("out", "again")

    write({"new": laboratory(7, effect=0.7).drop(columns=["g0", "g1", "g2"])})
    assert "297 shared genes" in command("panel", "out", "genes=new.csv").stdout
    (model,) = Path("out/panels").glob("*.npz")
    said = command("predict", model, "new.csv", "samples=new.sheet.csv", "--to", "p.csv")
    assert "lacks" not in said.stderr
    assert "95% interval" in said.stdout
    assert "the model beats guessing" in Path("p.validation.html").read_text()
