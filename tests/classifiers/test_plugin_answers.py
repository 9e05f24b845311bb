import json

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from gridrun.classifiers.plugin import as_classifier
from tests.cubes import FAILED
from tests.helpers import planted


class Backwards:
    """Naive Bayes, with its classes and its answers' rows in another order."""

    def __init__(self, form):
        self.form = form

    def fit(self, X, y):
        self.model, self.classes_ = GaussianNB().fit(X, y), np.array([2, 0, 1])

    def predict(self, X):
        return pd.Series(self.model.predict(X)).sort_values()

    def predict_proba(self, X):
        return self.form(self.model.predict_proba(X)[:, self.classes_])


@pytest.mark.parametrize(
    "form",
    [
        lambda scores: scores,
        lambda scores: pd.DataFrame(scores)[::-1],
        lambda scores: pd.DataFrame(scores, columns=[2, 0, 1])[::-1],
    ],
)
def test_answers_go_by_their_index_and_classes(form):
    train, test = planted(40, 6, n_classes=3), planted(9, 6, n_classes=3, seed=1).X
    labels, scores = as_classifier(Backwards(form)).classify(train, test)
    expected = GaussianNB().fit(train.X, train.y)
    np.testing.assert_array_equal(labels, expected.predict(test))
    np.testing.assert_array_equal(scores, expected.predict_proba(test))


def test_a_masked_prediction_fails_its_cell(run):
    class Unsure(GaussianNB):
        def predict(self, X):
            return np.ma.masked_array(super().predict(X), np.arange(len(X)) == 0)

    cube = run(classifier=[Unsure(), "gnb"], k=3, folds=2)
    assert (cube.status.sel(classifier="Unsure") == FAILED).all()
    assert "did not predict" in json.loads(cube.attrs["failures"])[0]["reason"]
