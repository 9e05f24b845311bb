"""Finding a model's covariates among what is known of new samples."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Matrix
from gridrun.data.covariates import as_columns
from gridrun.data.dataset import Dataset
from gridrun.data.sources.memory import add_covariates
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.table import Table
from gridrun.model.model import Model


def covariates_of(model: Model, dataset: Dataset, data: Any, frame: pd.DataFrame) -> Matrix:
    """Samples × columns, from `frame`, or else from the `data` that `dataset` was read from."""
    table = Table(expression=dataset.expression, samples=dataset.samples, sheet=dict(dataset.sheet))
    if isinstance(data, pd.DataFrame | xr.Dataset):
        table.sheet |= {
            name: texts_of(data[name].values) for name in model.covariates if name in data
        }
    add_covariates(table, frame, data.index if isinstance(data, pd.DataFrame) else None)
    columns = as_columns(table.sheet, model.covariates)
    return np.empty((len(dataset.samples), 0)) if columns is None else columns
