import numpy as np
import pytest

from gridrun.core.training import Training
from gridrun.selectors.statistics.ordering import ordering


@pytest.mark.parametrize("shape", [(2, 3), (7, 500), (64, 1100), (256, 9), (257, 300), (5000, 20)])
def test_is_exact_even_for_neighbouring_floats(shape):
    random = np.random.default_rng(0)
    X = random.normal(size=shape)
    awkward = [0.0, -0.0, 5e-324, -5e-324, 0.3, 0.1 + 0.2, -0.3, -0.1 - 0.2, 1e300, -1e300]
    X[:, ::3] = random.choice(awkward, X[:, ::3].shape)
    X[:, 1::3] = X[:, 1::3].round()
    rows, rises = ordering(Training.of(X, np.arange(shape[0]) % 2))
    ascending = np.sort(X.T)
    assert (np.sort(rows) == np.arange(shape[0])).all()
    assert (np.take_along_axis(X.T, rows, axis=1) == ascending).all()
    assert (rises == (np.diff(ascending, append=np.inf) > 0)).all()
