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
from gridrun.core.errors import InputError
from gridrun.core.options import as_spec, option_names, parameters_of
from gridrun.grid.record import plain
from gridrun.model import fit_panel, predict
from gridrun.report.writing import write_report
from gridrun.store.migration import root_attrs
from tests.cubes import opened
from tests.helpers import ROOT

RELEASED = ROOT / "tests" / "store" / "released"


@pytest.fixture(autouse=True)
def old(folder):
    with tarfile.open(RELEASED / "cube-1.tar.gz") as archive:
        archive.extractall("old", filter="data")


@pytest.mark.parametrize("preprocess", ["minmax", "auto"])
def test_only_its_own_grid_replaces_a_cube_of_format_1(run, preprocess):
    data = opened("old", "planted")
    table = {"planted": (data.expression.values, data.label.values.tolist())}
    grid = {"k": [2, 4], "folds": 2, "preprocess": preprocess, "output": "old"}
    with pytest.raises(InputError, match="svm, with other parameters"):
        run(table, classifier={"gnb": "gnb", "svm": {"C": 2.0}}, **grid)
    assert run(table, classifier=["gnb", "svm"], **grid).attrs["format_version"] == 2


@pytest.mark.parametrize("module", ["info_gain.InfoGain", "search.black_hole.BlackHole"])
def test_the_options_of_one_module_are_told_apart(module):
    attrs = json.loads(Path("old/cube.zarr/.zattrs").read_text())
    specs = [as_spec("selector", name) for name in option_names("selector")]
    siblings = [s for s in specs if s["_target_"].endswith(module)]
    assert len(siblings) > 1
    for spec in siblings:
        stored = parameters_of(spec) | {"_target_": f"gridrun.selectors.{module}"}
        attrs["config"]["selector"]["anova"] = stored
        assert root_attrs(attrs)["config"]["selector"]["anova"] == plain("selector", spec)


def test_format_1(folder):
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
