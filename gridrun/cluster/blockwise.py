"""Applying a fitted linear model to many samples, block by block on all cores."""

from dataclasses import dataclass

import dask.array
import numpy as np
from dask_ml.wrappers import ParallelPostFit
from sklearn.base import BaseEstimator

from gridrun.arrays import Matrix
from gridrun.classifiers.base import Prediction
from gridrun.classifiers.linear import Hyperplanes


@dataclass(eq=False, repr=False)
class _Fitted(BaseEstimator):
    hyperplanes: Hyperplanes

    def transform(self, X: Matrix) -> Matrix:
        """The labels and then the scores, so that one pass gives both."""
        return np.column_stack(self.hyperplanes.predict(X))


def predict_in_blocks(hyperplanes: Hyperplanes, X: Matrix, block: int) -> Prediction:
    blocks = dask.array.from_array(X, chunks=(block, -1), name=False)
    model = ParallelPostFit(_Fitted(hyperplanes), transform_meta=np.empty((0, 0)))
    result = model.transform(blocks).compute(scheduler="threads")
    return Prediction(result[:, 0].astype(np.int64), result[:, 1:])
