"""Data sets from arrays, DataFrames and xarray, checked as files are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, some
from gridrun.data.collapse import Collapse
from gridrun.data.dataset import Dataset
from gridrun.data.tables.frames import frame_table, has_names, texts_of
from gridrun.data.tables.labels import labelled
from gridrun.data.tables.roles import Roles, optional_text, text_list
from gridrun.data.tables.table import Reading, Table, add_field, as_matrix


def as_dataset(
    data: Any,
    y: Any = None,
    *,
    name: str | None = None,
    label: Any = None,
    group: Any = None,
    classes: Any = None,
    keep: Any = None,
    positive: Any = None,
    covariates: Any = None,
    time: Any = None,
    event: Any = None,
    target: Any = None,
    cohort: Any = None,
) -> Dataset:
    """A data set from an array (dense or sparse), a DataFrame, or what `gridrun.load` returns.

    `y`, `time`, `event`, `target`, `group` and `cohort` each name a column or give a value for
    every sample. A Series is joined to a DataFrame by their indexes, unless one has ids and the
    other only row numbers.
    """
    if isinstance(data, Dataset):
        return data
    outcome = {"label": label if y is None else y, "time": time, "event": event, "target": target}
    outcome = {role: value for role, value in outcome.items() if value is not None}
    roles = outcome | {"group": group, "cohort": cohort}
    given = {role: v for role, v in roles.items() if not (v is None or np.isscalar(v))}
    names = {role: None if role in given else optional_text(v) for role, v in roles.items()}
    covariates, frame = names_and_frame(covariates)
    further = {"positive": positive, "covariates": covariates}

    if isinstance(data, xr.Dataset):
        table, name = _xarray_table(data), name or data.attrs.get("name")
        own = ["group", *([] if outcome else data.attrs.get("outcome", ["label"]))]
        names |= {role: role for role in own if role in table.sheet and not names.get(role)}
        names["group"] = names["group"] or data.attrs.get("group")
        names["cohort"] = names["cohort"] or data.attrs.get("cohort")
        further = {
            role: data.attrs.get(role) if v in (None, ()) else v for role, v in further.items()
        }
        if classes is None and names.get("label") == "label":
            present = set(table.sheet.get("label", ())) - {""}
            classes = sorted(present) if present <= set(data.attrs.get("classes", ())) else None
    elif isinstance(data, pd.DataFrame):
        columns = texts_of(data.columns.to_flat_index())
        plain = any(role in given or names[role] in columns for role in outcome)
        reading = Reading(
            roles=Roles.taken_from(names | further),
            keep=text_list(keep),
            orientation="samples_in_rows" if plain else None,
        )
        table = frame_table(data, reading)
    else:
        table = Table(expression=as_matrix(data if hasattr(data, "shape") else _array(data)))
        if not outcome.keys() & given.keys():
            raise InputError("An array needs labels: give y, or time and event, or target.")

    if table.keep is not None:
        table.keep += text_list(keep)
    add_covariates(table, frame, data.index if isinstance(data, pd.DataFrame) else None)
    for role, values in given.items():
        aligned = _aligned(values, data, table, "y" if role == "label" else role)
        _drop_copy(table, values)
        names[role] = add_field(table.sheet, role, aligned)
    return labelled(table, name or "data", Roles.taken_from(names | further | {"classes": classes}))


def names_and_frame(covariates: Any) -> tuple[tuple[str, ...], pd.DataFrame]:
    """The covariates' names, and their values where those were given in place of names."""
    is_array = isinstance(covariates, np.ndarray) and covariates.ndim == 2
    if not (is_array or isinstance(covariates, pd.DataFrame | pd.Series | Mapping)):
        return text_list(covariates), pd.DataFrame()
    frame = pd.DataFrame(covariates)
    frame = frame if has_names(frame.columns) else frame.add_prefix("covariate")
    if not frame.columns.is_unique:
        raise InputError(
            f"Two covariates are called {frame.columns[frame.columns.duplicated()][0]!r}."
        )
    return text_list(frame.columns), frame.set_axis(text_list(frame.columns), axis="columns")


def add_covariates(table: Table, frame: pd.DataFrame, index: Any = None) -> None:
    """Join the columns of `frame` to a table, by `index` or else by the samples' names."""
    rows = pd.DataFrame(index=table.samples if index is None else index)
    for name in frame:
        table.sheet[str(name)] = _aligned(
            frame[name], rows if len(rows) else None, table, "covariates"
        )
    table.categorical = tuple(str(name) for name in frame if frame[name].dtype == "category")


def _xarray_table(data: xr.Dataset) -> Table:
    if "expression" not in data or set(data["expression"].dims) != {"sample", "gene"}:
        raise InputError("An xarray.Dataset needs the variable expression(sample, gene).")
    texts = {
        str(name): texts_of(variable.values)
        for name, variable in data.variables.items()
        if variable.dims == ("sample",) or name in ("gene", "symbol")
    }
    return Table(
        expression=as_matrix(data["expression"].transpose("sample", "gene").values),
        samples=texts.pop("sample", None),
        genes=texts.pop("gene", None),
        symbols=texts.pop("symbol", None),
        collapse=Collapse.found_in(data),
        sheet=texts,
        keep=text_list(data.attrs.get("keep")),
    )


def _array(rows: Any) -> Any:
    try:
        return np.asarray(rows)
    except ValueError as error:
        raise InputError("The rows of the data differ in length.") from error


def _drop_copy(table: Table, values: Any) -> None:
    """If `values` is a Series that is also a column of the data, remove that column."""
    name = optional_text(getattr(values, "name", None))
    if name and table.genes is not None and name in table.genes:
        column = table.genes == name
        if np.array_equal(table.expression[:, column.argmax()], values):
            table.expression = table.expression[:, ~column].copy()
            table.genes = table.genes[~column]
            table.notes.append(f"The column {name!r} is not read as expression.")


def _aligned(values: Any, data: Any, table: Table, role: str) -> Strings:
    if isinstance(values, pd.DataFrame):
        values = values.squeeze(axis="columns")
    if isinstance(values, pd.Series) and isinstance(data, pd.DataFrame):
        values = _joined(values, data.index, table, role)
    array = np.asarray(values, dtype=object)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.shape != table.expression.shape[:1]:
        raise InputError(
            f"{role} must have one value for each of the {len(table.expression)} samples (rows), "
            f"but its shape is {array.shape}."
        )
    return texts_of(array)


def _joined(series: Any, index: Any, table: Table, role: str) -> Any:
    if series.index.equals(index):
        return series
    ids, own = texts_of(index.to_flat_index()), texts_of(series.index.to_flat_index())
    if not has_names(index) and table.samples is not None and set(own) & set(table.samples):
        ids = table.samples if has_names(series.index) else ids
    if not set(ids) & set(own):
        if has_names(index) and has_names(series.index):
            raise InputError(f"The index of {role} ({some(own, 3)}) has none of {some(ids, 3)}.")
        return series
    if not series.index.is_unique or not (set(ids) <= set(own) or index.dtype.kind not in "iu"):
        raise InputError(
            f"The index of {role} does not match that of the data one to one. "
            f"To pair them by position, give {role}.to_numpy()."
        )
    return series.set_axis(own).astype(object).reindex(ids)
