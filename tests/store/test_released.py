"""What a release stored opens in every later one. Add files for a new format, and change none."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from gridrun.analysis import estimate
from gridrun.cli import panel, report, status
from gridrun.core.errors import InputError
from gridrun.core.options import as_spec, option_names, parameters_of
from gridrun.grid.record import plain
from gridrun.model import Model, fit_panel, predict
from gridrun.report.writing import write_report
from gridrun.store.migration import root_attrs
from tests.cubes import opened
from tests.helpers import ROOT

RELEASED = ROOT / "tests" / "store" / "released"
# Each archive has a run's `out` folder, a model for each classifier, and its scores for `new.csv`.
RUNS = {
    "grouped": ("mrmre", ["svm", "knn"]),  # after log2+quantile+zscore, with three classes
    "external": ("cfs", ["logistic", "svm_tuned"]),  # after impute_knn+log2+minmax, with gaps
    "loo": ("anova", ["lda", "forest"]),  # after filter_variance+log2+zscore; scikit-learn's forest
}


def unpack(name, folder):
    with tarfile.open(RELEASED / name) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            path = Path(folder, member.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())


def assert_predicts_as_released(model, classifier):
    expected = pd.read_csv(f"models/{classifier}.csv", index_col=0)
    result = predict(model, "new.csv")
    assert result.predicted.values.tolist() == expected.pop("predicted").tolist()
    np.testing.assert_allclose(result.score, expected, atol=1e-8)


@pytest.mark.parametrize("name", RUNS)
def test_models_of_format_1_predict_as_they_did(folder, name):
    unpack(f"{name}-1.tar.gz", folder)
    for classifier in RUNS[name][1]:
        path = Path(f"models/{classifier}.npz")
        stored = path.read_bytes()
        assert_predicts_as_released(path, classifier)
        assert path.read_bytes() == stored
        Model.load(path).save("again.npz")
        assert_predicts_as_released("again.npz", classifier)
        assert (Model.load("again.npz").refit is None) == (classifier == RUNS[name][1][0])


@pytest.mark.parametrize("name", RUNS)
def test_the_commands_work_on_cubes_of_format_1(folder, name):
    unpack(f"{name}-1.tar.gz", folder)
    selector, classifiers = RUNS[name]
    assert status.main(["out"]) == 0
    assert report.main(["out"]) == 0
    assert selector in Path("out/report.html").read_text()
    assert panel.main(["out"]) == 0
    assert len(list(Path("out/panels").glob("*.model.npz"))) == 1
    for classifier in classifiers:
        model = fit_panel("out", selector=selector, k=6, classifier=classifier)
        assert_predicts_as_released(model, classifier)


@pytest.mark.parametrize("preprocess", ["minmax", "auto"])
def test_only_its_own_grid_replaces_a_cube_of_format_1(run, preprocess):
    unpack("cube-1.tar.gz", "old")
    data = opened("old", "planted")
    table = {"planted": (data.expression.values, data.label.values.tolist())}
    grid = {"k": [2, 4], "folds": 2, "preprocess": preprocess, "output": "old"}
    with pytest.raises(InputError, match="svm, with other parameters"):
        run(table, classifier={"gnb": "gnb", "svm": {"C": 2.0}}, **grid)
    assert run(table, classifier=["gnb", "svm"], **grid).attrs["format_version"] == 2


@pytest.mark.parametrize("module", ["info_gain.InfoGain", "search.black_hole.BlackHole"])
def test_the_options_of_one_module_are_told_apart(folder, module):
    unpack("cube-1.tar.gz", "old")
    attrs = json.loads(Path("old/cube.zarr/.zattrs").read_text())
    specs = [as_spec("selector", name) for name in option_names("selector")]
    siblings = [s for s in specs if s["_target_"].endswith(module.rpartition(".")[2])]
    assert len(siblings) > 1
    for spec in siblings:
        stored = parameters_of(spec) | {"_target_": f"gridrun.selectors.{module}"}
        if stored.pop("class_weight", None):  # format 1's searches minimised the plain error
            spec["class_weight"] = None
        attrs["config"]["selector"]["anova"] = stored
        assert root_attrs(attrs)["config"]["selector"]["anova"] == plain("selector", spec)


def test_format_1(folder):
    unpack("cube-1.tar.gz", "old")
    assert opened("old").accuracy.notnull().all()
    assert 0.5 < estimate("old").value <= opened("old").balanced_accuracy.max()
    assert estimate(xr.open_zarr("old/cube.zarr").sel(k=[2, 4])) == estimate("old")
    write_report(folder / "old")
    assert "planted" in (folder / "old" / "report.html").read_text()

    data = opened("old", "planted")
    table = pd.DataFrame(data.expression.values, columns=data.gene.values)
    oracle = make_pipeline(MinMaxScaler(), SelectKBest(k=4), GaussianNB()).fit(
        table, data.label.values.tolist()
    )
    for model in (RELEASED / "model-1.npz", fit_panel("old", k=4, classifier="gnb")):
        np.testing.assert_allclose(
            predict(model, table).score, oracle.predict_proba(table), atol=1e-9
        )
