import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from tests.selectors.filter_helpers import scored, tangled


@pytest.mark.parametrize("n_classes", [2, 4])
def test_is_f_without_its_degrees_of_freedom(n_classes):
    train = tangled(n_classes=n_classes)
    expected = f_classif(train.X, train.y)[0] * (n_classes - 1) / (len(train.y) - n_classes)
    np.testing.assert_allclose(scored("fisher", train), expected, atol=1e-10)
