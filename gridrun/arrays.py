"""Names for the kinds of array that pass between modules."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]  # samples × genes and C-contiguous, unless a docstring says otherwise
Vector = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Strings = NDArray[np.object_]  # fixed-width strings would cut long names
