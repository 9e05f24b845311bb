import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gridrun.kernels.pairwise import WIDTH, add_pairs, in_strips


def summed(left, right, sizes):
    strips = [None if rows is None else in_strips(rows) for rows in (left, right)]
    total = np.zeros((len(strips[0]) * WIDTH, len(strips[right is not None]) * WIDTH))
    for done, size in zip([0, *sizes], sizes, strict=False):
        add_pairs(*strips, done, size, total)
    return total[: len(left), : len(left if right is None else right)]


@pytest.mark.parametrize("n", [1, 7, 8, 21])
def test_the_sums_are_right_and_do_not_depend_on_the_sizes_on_the_way(n):
    left, right = np.split(np.random.default_rng(n).normal(size=(n + 11, 300)), [n])
    products, squares = summed(left, None, [300]), summed(left, right, [300])
    np.testing.assert_allclose(np.tril(products), np.tril(left @ left.T), atol=1e-11)
    np.testing.assert_allclose(squares, cdist(left, right, "sqeuclidean"))
    np.testing.assert_array_equal(summed(left, None, [1, 37, 170, 300]), products)
    np.testing.assert_array_equal(summed(left, right, [1, 37, 170, 300]), squares)
