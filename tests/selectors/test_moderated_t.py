import numpy as np
import pytest

from gridrun.core.training import Training
from tests.selectors.filter_helpers import scored


def few_samples(n_classes, even):
    random = np.random.RandomState(1)
    X = random.normal(size=(9, 60)) * np.exp(random.normal(size=60))
    return Training.of(X / X.std(axis=0) if even else X, np.arange(9) % n_classes)


# The root of F from limma 3.54.1: eBayes(lmFit(t(X), model.matrix(~factor(y)))[, -1])
@pytest.mark.parametrize(
    "n_classes, even, expected",
    [
        (2, False, [0.33710432, 1.09107835, 0.38896192, 0.34177949]),
        (3, False, [1.12478698, 2.06161758, 0.45309390, 1.20180486]),
        (2, True, [0.35192778, 1.10256373, 0.55445355, 0.34488086]),  # an infinitely firm prior
    ],
)
def test_matches_limma(n_classes, even, expected):
    actual = scored("moderated_t", few_samples(n_classes, even))
    np.testing.assert_allclose(actual[:4], expected, atol=1e-8)


def test_constant_genes_do_not_move_the_prior():
    train = few_samples(2, even=False)
    padded = Training.of(np.hstack([train.X, np.ones((9, 100))]), train.y)
    np.testing.assert_allclose(scored("moderated_t", padded)[:60], scored("moderated_t", train))
