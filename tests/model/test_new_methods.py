"""A new step or linear classifier is one module and one YAML file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

import gridrun.preprocess
from gridrun.core.errors import InputError
from gridrun.core.options import add_config_dir
from gridrun.model import fit_panel, predict
from tests.helpers import ROOT, planted

(STEP,) = re.findall(
    r"```python\n([^`]*class Winsorise[^`]*)```", (ROOT / "docs/extending.md").read_text()
)
CENTROIDS = """
import numpy as np
from gridrun.classifiers.linear import Hyperplanes, Linear

class Centroids(Linear):
    def hyperplanes(self, train):
        means = np.array([train.X[train.y == c].mean(axis=0) for c in np.unique(train.y)])
        return Hyperplanes(means, -(means**2).sum(axis=1) / 2, "largest")
"""
DATA = planted(40, 30, n_classes=3, shift=1.5)
TABLE = pd.DataFrame(DATA.X).add_prefix("g")


def winsorised_scores(table, y):
    clipped = table.clip(table.quantile(0.05), table.quantile(0.95), axis=1)
    return GaussianNB().fit(clipped, y).predict_proba(clipped)


def test_a_step_in_a_config_folder_goes_through_run_panel_and_predict(command, small_csv, plugin):
    step = plugin("preprocess", "winsorise", STEP, "Winsorise")
    command(*small_csv, *step, "k=5", "classifier=gnb", "output=out", "report=false")
    command("panel", "out", *step[:2], "--to", ".")
    (model,), (genes,) = Path().glob("*.model.npz"), Path().glob("*.genes.csv")
    command("predict", model, "small.csv", *step[:2], "--to", "new.csv")
    table = pd.read_csv("small.csv")
    expected = winsorised_scores(table[pd.read_csv(genes).gene], table["class"])
    np.testing.assert_allclose(pd.read_csv("new.csv").filter(like="score_"), expected, atol=1e-9)


@pytest.fixture
def own_step(run, folder, monkeypatch):
    """The panel after a step whose module lies in `gridrun.preprocess`."""

    def own_step(name, source):
        (folder / f"{name}.py").write_text(source)
        (folder / "preprocess").mkdir()
        (folder / f"preprocess/{name}.yaml").write_text(
            f"_target_: gridrun.preprocess.{name}.Winsorise\n"
        )
        add_config_dir(folder)
        monkeypatch.setattr(
            gridrun.preprocess, "__path__", [*gridrun.preprocess.__path__, str(folder)]
        )
        cube = run(TABLE, DATA.y, preprocess=name, k=5, classifier="gnb", folds=2)
        return fit_panel(cube.encoding["output"])

    return own_step


def test_a_step_of_gridruns_own_needs_no_edit_elsewhere(own_step):
    model = own_step("winsorise", STEP)
    model.save("model.npz")
    panel = TABLE[model.symbols]
    expected = winsorised_scores(panel, DATA.y)
    np.testing.assert_allclose(predict("model.npz", panel).score, expected, atol=1e-9)
    assert len(model.inputs) == 5


def test_a_step_must_keep_to_its_layout(own_step):
    with pytest.raises(InputError, match="wrong type or shape"):
        own_step("mistaken", STEP.replace("(VALUES, VALUES)", "(VALUES,)"))


def test_a_linear_plugin_predicts_without_its_code(run, folder, plugin):
    plugin("classifier", "centroids", CENTROIDS, "Centroids")
    add_config_dir(folder / "conf")
    cube = run(TABLE, DATA.y, preprocess="none", k=5, classifier="centroids", folds=2)
    (model := fit_panel(cube.encoding["output"])).save("model.npz")
    Path("conf/classifier/centroids.yaml").unlink()
    panel = TABLE[model.symbols]
    expected = NearestCentroid().fit(panel, DATA.y).predict(panel)
    assert predict("model.npz", panel).predicted.values.astype(int).tolist() == expected.tolist()
