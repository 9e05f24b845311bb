"""The `class_weight` parameter."""

from typing import Literal

import numpy as np

from gridrun.arrays import Indices, Vector

ClassWeight = Literal["balanced"] | None


def class_weights(counts: Indices, class_weight: ClassWeight) -> Vector:
    """The weight of one row of each class. Balanced classes share the number of rows equally."""
    if class_weight is None:
        return np.ones(len(counts))
    return counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
