"""What `predict` returns for survival or a number."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Matrix
from gridrun.core.errors import InputError
from gridrun.data.dataset import Dataset
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.quantities import read_quantity
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.table import Table
from gridrun.grid.metrics import measure
from gridrun.model.model import Model


def quantity_result(
    model: Model, dataset: Dataset, scores: Matrix, data: Any, reading: dict[str, Any]
) -> xr.Dataset:
    """With metrics, if `reading` names the outcome's fields or `gridrun.load` has read them."""
    result = xr.Dataset({model.classes[0]: ("sample", scores[:, 0])}, {"sample": dataset.samples})
    loaded = {role: role for role in getattr(data, "attrs", {}).get("outcome", ())}
    roles = Roles.taken_from(loaded | reading)
    if roles.kind is not model.kind:
        if roles.time or roles.target:
            raise InputError(f"The model predicts {model.kind.noun}, not {roles.kind.noun}.")
        return result
    table = Table(expression=dataset.expression, sheet=dict(dataset.sheet))
    if isinstance(data, pd.DataFrame | xr.Dataset):
        table.sheet |= {name: texts_of(data[name].values) for name in roles.fields if name in data}
    _, labels, result.attrs["notes"] = read_quantity(table, roles, dataset.samples)
    if len(known := np.flatnonzero(labels != "")):
        outcome, rows = model.kind.of(labels[known]), np.arange(len(known))[None]
        for role, values in outcome.columns().items():
            result[role] = ("sample", pd.Series(values, known, float).reindex(range(len(labels))))
        measured = measure(outcome, rows, 0 * rows, scores[None, known])[0].tolist()
        result.attrs["metrics"] = dict(zip(outcome.measures, measured, strict=True))
        result.attrs["n_labelled"] = len(known)
    return result


def with_survival(result: xr.Dataset, model: Model, at: Any) -> xr.Dataset:
    if model.hazard is None:
        raise InputError(f"at is a time of survival, and the model predicts {model.kind.noun}.")
    try:
        times = np.array(at, float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"at must be one time or several, not {at!r}.") from error
    survival = model.hazard.survival(result["risk"].values, times)
    return result.assign(survival=(("sample", "at"), survival)).assign_coords(at=times)
