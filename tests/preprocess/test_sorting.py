import numpy as np
import pytest

from gridrun.kernels.sorting import sort_rows

NOISE = np.random.default_rng(0).normal(size=(3, 700))
ROWS = {
    "plain": NOISE,
    "ties and signed zeros": NOISE.round(),
    "equal in single precision": np.where(NOISE > -2, 1e9 + NOISE, 0),
    "beyond single precision": NOISE * 10.0 ** (NOISE * 60).round(),
    "empty": NOISE[:, :0],
}


@pytest.mark.parametrize("X", ROWS.values(), ids=ROWS)
def test_agrees_with_numpy(X):
    ascending, order = sort_rows(np.ascontiguousarray(X))
    np.testing.assert_array_equal(ascending, np.sort(X))
    np.testing.assert_array_equal(order, np.argsort(X, kind="stable"))
