"""Reading new samples for a model, from a file or from memory, under the model's gene names."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gridrun.arrays import Indices, Mask, Matrix, Strings
from gridrun.core.errors import InputError, pasteable, some
from gridrun.data.cohorts import by_symbol
from gridrun.data.collapse import Collapse
from gridrun.data.covariates import as_columns
from gridrun.data.dataset import Dataset
from gridrun.data.genes import match_genes
from gridrun.data.groups import find_patients
from gridrun.data.partitions import numbered
from gridrun.data.sources.file import read_new_samples
from gridrun.data.sources.memory import add_covariates
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.table import Table
from gridrun.model.model import Model


def new_samples(model: Model, data: Any, reading: dict[str, Any], needed: Mask | None) -> Dataset:
    """Of a table in memory, only the `needed` ones of the model's genes are read and checked."""
    if isinstance(data, str | Path):
        names = [*model.genes, *(model.collapse.gene_of if model.collapse else ())]
        known = {"covariates": list(model.covariates), "known_matrix": model.about.get("matrix")}
        dataset = read_new_samples(data, names, **known | reading)
    else:
        dataset = _in_memory(data, model, reading, needed)
    if model.collapse and model.collapse.is_needed(dataset.genes):
        dataset = _collapsed(dataset, model.collapse)
    elif dataset.symbols is not None:
        by_id, by_name = (len(_found(model.genes, n)) for n in (dataset.genes, dataset.symbols))
        dataset = by_symbol(dataset) if by_name > by_id else dataset
    return _with_labels(dataset, model, {*model.covariates, reading.get("group")})


def covariates_of(model: Model, dataset: Dataset, frame: pd.DataFrame, index: Any) -> Matrix:
    """Samples × columns, from the sheet or from `frame`, which is joined by any `index`."""
    table = Table(expression=dataset.expression, samples=dataset.samples, sheet=dict(dataset.sheet))
    add_covariates(table, frame, index)
    columns = as_columns(table.sheet, model.covariates)
    return np.empty((len(dataset.samples), 0)) if columns is None else columns


def patients(dataset: Dataset, group: str | None) -> Indices | None:
    """A number for each patient, where some have several samples: an interval counts them once."""
    if group and group in dataset.sheet:
        return numbered(dataset.sheet[group])
    with suppress(InputError):  # only a doubt
        if group != "none" and (found := find_patients(dataset)):
            return numbered(found.values)
    return None


def _in_memory(data: Any, model: Model, reading: dict[str, Any], needed: Mask | None) -> Dataset:
    table, roles = data, Roles.taken_from(dict(reading))
    if isinstance(data, xr.Dataset):
        table = data["expression"].to_pandas()
        roles = replace(roles, label=roles.label or ("label" if "label" in data else None))
    fields = {*model.covariates, *roles.fields} if hasattr(table, "columns") else ()
    sheet = {name: texts_of(data[name].values) for name in fields if name in data}
    if roles.label and roles.label not in sheet:
        raise InputError("label must be the name of one of the table's columns.")
    numbers = pd.RangeIndex(len(model.genes))
    is_nameless = numbers.equals(getattr(table, "columns", numbers))
    if is_nameless and np.shape(table)[1:] == numbers.shape and _had_no_names(model):
        table = pd.DataFrame(table).set_axis(list(model.genes), axis="columns")
    if not hasattr(table, "columns"):
        raise InputError("Genes are matched by name, so give a file or a DataFrame, not an array.")
    names = table.columns.astype(str).to_numpy(object)
    if model.collapse and model.collapse.is_needed(names):
        table = table.loc[:, pd.Index(names).isin(names[_found(model.collapse.gene_of, names)])]
    else:
        table = table.iloc[:, _found(model.genes, names, needed)]
    try:
        expression = np.ascontiguousarray(table.to_numpy(float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InputError(f"Expression must be numbers: {error}.") from error
    if np.isinf(expression).any():
        raise InputError("Expression must be finite.")
    return Dataset(
        name="the table",
        expression=expression,
        samples=table.index.astype(str).to_numpy(object),
        genes=table.columns.astype(str).to_numpy(object),
        labels=sheet[roles.label] if roles.label else np.full(len(table), "", object),
        sheet=sheet,
    )


def _had_no_names(model: Model) -> bool:
    """Whether it was trained on an array, whose genes are then matched by position."""
    return all(gene == f"gene{number}" for number, gene in enumerate(model.genes, 1))


def _found(wanted: Iterable[str], names: Strings, needed: Mask | None = None) -> Indices:
    places, _ = match_genes(wanted, names, needed)
    return np.unique(places[places >= 0])


def _collapsed(dataset: Dataset, collapse: Collapse) -> Dataset:
    expression, genes, notes = collapse.apply(dataset.expression, dataset.genes)
    notes.append(f"Collapsed the probes or transcripts to genes by their {collapse.rule}.")
    return replace(dataset, expression=expression, genes=genes, notes=(*dataset.notes, *notes))


def _with_labels(dataset: Dataset, model: Model, taken: set[Any]) -> Dataset:
    """If the labels hold none of the model's classes, use the one field not `taken` that does."""
    fields = {name: set(values) for name, values in dataset.sheet.items() if name not in taken}
    fitting = [name for name, values in fields.items() if values & set(model.classes)]
    if set(dataset.labels) & set(model.classes) or not fitting:
        return dataset
    if len(fitting) > 1:
        note = (
            f"For metrics, set label to one of {some(fitting)}, as in "
            f"{pasteable('label', fitting[0])}"
        )
        return replace(dataset, notes=(*dataset.notes, note))
    note = f"The label is taken to be {fitting[0]!r}."
    return replace(dataset, labels=dataset.sheet[fitting[0]], notes=(*dataset.notes, note))
