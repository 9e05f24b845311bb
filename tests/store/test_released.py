"""What a release stored opens in every later one. Add files for a new format, and change none."""

import tarfile

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from gridrun.analysis import estimate
from gridrun.model import fit_panel, predict
from gridrun.report.writing import write_report
from tests.cubes import opened
from tests.helpers import ROOT

RELEASED = ROOT / "tests" / "store" / "released"


def test_format_1(folder):
    with tarfile.open(RELEASED / "cube-1.tar.gz") as archive:
        archive.extractall("old", filter="data")
    assert opened("old").accuracy.notnull().all()
    assert 0.5 < estimate("old").value <= opened("old").balanced_accuracy.max()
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
