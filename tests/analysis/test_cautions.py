"""Confounders are found by their values, and one model has one number wherever it is shown."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from gridrun.analysis import recommend
from gridrun.data.confounders import find_confounders
from gridrun.data.sources.memory import as_dataset
from gridrun.model import Model, fit_panel
from tests.cubes import opened

N = 120
Y = np.arange(N) % 2
SITE = np.where(np.arange(N) < 24, 1 - Y, Y)  # four in five follow the label


def study(by_site=0.0, by_label=0.0, **fields):
    X = np.random.default_rng(0).normal(8, 1, (N, 100))
    X[:, :10] += np.outer(by_site * SITE + by_label * Y, [1, -1] * 5)
    return pd.DataFrame(X).add_prefix("g").assign(label=np.array(["ill", "well"])[Y], **fields)


def found(table):
    return {c.field: c.accuracy for c in find_confounders(as_dataset(table), None)}


DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(N) + 300 * SITE, "D")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hospital", np.array(["north", "south"])[SITE]),
        ("library_kit", np.array(["v1", "v2"])[SITE]),
        ("batch", SITE + 1),
        ("seq_date", DAYS.strftime("%Y-%m-%d")),
        ("seq_date", DAYS.strftime("%b %d %Y")),
        ("RIN", 6 + 2 * SITE + np.random.default_rng(0).random(N)),
    ],
)
def test_a_field_is_judged_by_its_values(name, values):
    assert found(study(**{name: values})) == {name: pytest.approx(0.8, abs=0.03)}


def test_unrelated_fields_ids_and_rewordings_raise_no_alarm():
    random = np.random.default_rng(1)
    fields = {f"field {c}": random.choice(list("abcd"), N) for c in "abcdefghijklmnop"}
    table = study(**fields, age=random.random(N))
    table["title"] = "a sample that is " + table["label"]
    assert found(table.sort_values("label").assign(sample_id=range(1000, 1000 + N))) == {}


def test_a_samples_total_is_judged_too():
    table = study()
    table.iloc[:, :100] += SITE[:, None]
    assert found(table) == {"sample total": pytest.approx(0.8, abs=0.03)}


def summary(cube):
    return json.loads((cube.encoding["output"] / "summary.json").read_text())["datasets"]["data"]


@pytest.mark.parametrize(("effects", "low", "high"), [((3, 0), 0.35, 0.6), ((0, 3), 0.95, 1)])
def test_within_its_levels_only_a_real_signal_is_left(run, effects, low, high):
    table = study(*effects, hospital=np.array(["north", "south"])[SITE])
    cube = run(table, k=10, classifier="gnb", report=True)
    (confounder,) = summary(cube)["confounders"]
    assert low <= confounder["within"]["value"] <= high
    predicted = opened(cube, "data").predicted.values.ravel()
    by_site = [balanced_accuracy_score(Y[s == SITE], predicted[s == SITE]) for s in (0, 1)]
    assert confounder["within"]["value"] == pytest.approx(np.mean(by_site))
    by_sample = opened(cube, "data").drop_attrs()  # the attributes have only counts by class
    assert "north" not in str(by_sample.to_dict())


def test_cautions_and_the_estimate_travel_with_the_panel(run, command):
    table = study(1, hospital=np.array(["north", "south"])[SITE])
    cube = run(table, k=[2, 5, 10, 50], report=True)
    output, answer = cube.encoding["output"], summary(cube)
    assert answer["estimate"] == answer["recommendation"]["estimate"]
    (caution,) = answer["cautions"]
    assert "'hospital' alone predicts the label" in caution
    number, page = f"{answer['estimate']['value']:.1%}", (output / "report.html").read_text()
    assert f"Expect a balanced accuracy of {number}" in page
    assert "<b>Caution:</b> &#39;hospital" in page
    assert '<p class="text">Scale: logarithmic' in page
    shown = command("panel", output).stdout
    assert f"Expect a balanced accuracy of {number}" in shown
    assert f"Caution: {caution}" in shown
    (path,) = output.glob("panels/*.npz")
    assert Model.load(path).about["estimate"] == answer["estimate"]
    spelt_out = fit_panel(output, **recommend(cube).configuration)
    assert spelt_out.about["estimate"] == answer["estimate"]
    table.to_csv("new.csv", index=False)
    assert caution in command("predict", path, "new.csv").stderr


def test_weak_evidence_is_no_recommendation_anywhere(command, folder):
    X = np.random.default_rng(0).normal(8, 1, (100, 200))
    pd.DataFrame(X).add_prefix("g").assign(label=np.arange(100) < 10).to_csv("x.csv", index=False)
    shown = command(
        "dataset=file", "dataset.path=x.csv", "k=5", "classifier=knn", "output=o"
    ).stdout
    assert "Use " not in shown + (folder / "o/report.html").read_text()
    score = float(next(line for line in shown.splitlines() if line.startswith("anova")).split()[-1])
    assert opened("o").accuracy.mean() > 0.85
    assert score == pytest.approx(opened("o").balanced_accuracy.mean().item(), abs=1e-3)
    assert "not shown to beat guessing" in command("panel", "o").stdout
