"""What `predict` returns for survival or a number."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Mask, Matrix
from gridrun.core.errors import InputError
from gridrun.core.outcome import Outcome
from gridrun.data.dataset import Dataset
from gridrun.data.tables.quantities import read_quantity
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.table import Table
from gridrun.model.model import Model


class Labelled(NamedTuple):
    result: xr.Dataset
    known: Mask  # the samples whose outcome was given
    outcome: Outcome | None  # of those, if there are any


def quantity_result(
    model: Model, dataset: Dataset, scores: Matrix, reading: dict[str, Any]
) -> Labelled:
    """With the outcome, if `reading` names its fields."""
    result = xr.Dataset({model.classes[0]: ("sample", scores[:, 0])}, {"sample": dataset.samples})
    roles = Roles.taken_from(dict(reading))
    if roles.kind is not model.kind:
        if roles.time or roles.target:
            raise InputError(f"The model predicts {model.kind.noun}, not {roles.kind.noun}.")
        return Labelled(result, np.zeros(len(scores), bool), None)
    table = Table(expression=dataset.expression, sheet=dict(dataset.sheet))
    _, labels, result.attrs["notes"] = read_quantity(table, roles, dataset.samples)
    if not (known := labels != "").any():
        return Labelled(result, known, None)
    outcome, rows = model.kind.of(labels[known]), np.flatnonzero(known)
    for role, values in outcome.columns().items():
        result[role] = ("sample", pd.Series(values, rows, float).reindex(range(len(labels))))
    return Labelled(result, known, outcome)


def with_survival(result: xr.Dataset, model: Model, at: Any) -> xr.Dataset:
    if model.hazard is None:
        raise InputError(f"at is a time of survival, and the model predicts {model.kind.noun}.")
    try:
        times = np.array(at, float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"at must be one time or several, not {at!r}.") from error
    survival = model.hazard.survival(result["risk"].values, times)
    return result.assign(survival=(("sample", "at"), survival)).assign_coords(at=times)
