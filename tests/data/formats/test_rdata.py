from pathlib import Path

import numpy as np
import pytest

from gridrun.data.formats.rdata import read_study


@pytest.mark.parametrize("shape", ["matrix", "frame", "eset", "unhashed"])
def test_the_samples_of_two_files_are_stacked(shape):
    table = read_study([Path(__file__).with_name("r") / f"{shape}.RData"] * 2)
    values = np.append(np.arange(1, 12), np.nan).reshape(3, 4).T / 4
    np.testing.assert_array_equal(table.expression, np.vstack([values, values]))
    assert list(table.genes[:2]) == ["a", "b"]
    assert list(table.sheet["class"]) == ["DM", "NODM", "NODM", "DM"] * 2
