"""`gridrun.load`: a file as an `xarray.Dataset`."""

import logging
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
import xarray as xr

from gridrun.data.sources.file import Location, read_file
from gridrun.data.tables.impostors import named_unlike
from gridrun.data.tables.roles import text_list
from gridrun.data.tables.table import Orientation

_RESERVED = ("expression", "sample", "gene", "symbol", "probe", "probe_gene", "label", "group")


def load(
    path: Location,
    label: str | None = None,
    samples: Location | Sequence[Location] = None,
    group: str | None = None,
    *,
    classes: Sequence[str | int] | None = None,
    annotation: Location = None,
    collapse: Literal["mean", "sum"] | None = None,
    orientation: Orientation | None = None,
    ignore: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    matrix: str | int | None = None,
    pseudobulk: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    encoding: str | None = None,
    positive: str | int | None = None,
    covariates: Sequence[str] | None = None,
    time: str | None = None,
    event: str | None = None,
    target: str | None = None,
    cohort: str | None = None,
) -> xr.Dataset:
    """Read the labelled samples of an expression table, as `dataset=file` does.

    Args:
        path: the table, or a folder or pattern with a file for each sample.
        label: the column, row, GEO characteristic or column of the sheet that holds the classes.
        samples: a sheet of samples or of patients, joined by id; several of them; or a CLS file.
        group: the field, such as the patient, whose samples must stay in one fold; part of the
            names, as in `sample:1`; or `none`. By default, patients are looked for.
        classes: the classes to keep.
        annotation: a table that maps the genes' ids to symbols.
        collapse: `mean` or `sum`, to make one gene of the probes or transcripts of each symbol.
        orientation: `samples_in_rows` or `genes_in_rows`.
        ignore: names of rows or columns of numbers that are not expression.
        matrix: the worksheet, variable, layer, assay or measure (such as TPM) to read.
        pseudobulk: the field, such as the donor, by which single cells are summed.
        decimal: `point` or `comma`.
        encoding: of the text files, if not UTF-8.
        keep: names of rows or columns that are genes, though they do not look it.
        positive: of two classes, the one that sensitivity refers to.
        covariates: fields, such as age and stage, that every model gets beside its genes.
        time, event: in place of `label`, the fields of a survival outcome.
        target: in place of `label`, the field of a number to predict.
        cohort: the field that says which study, platform or batch a sample comes from.

    Returns:
        `expression(sample, gene)` and `label(sample)`, with `group(sample)`, `symbol(gene)` and
        the samples' other fields where there are any. What was left out or assumed is logged,
        and kept in the attribute `notes`. `time` and `event`, or `target`, may replace `label`.
    """
    dataset = read_file(**locals())
    for note in dataset.notes:
        logging.getLogger("gridrun").warning("%s: %s", dataset.name, note)
    reserved = {*_RESERVED, *dataset.outcome.columns()}
    variables: dict[str, Any] = {
        "expression": (("sample", "gene"), dataset.expression),
        **{role: ("sample", values) for role, values in dataset.outcome.columns().items()},
    }
    if dataset.groups is not None:
        variables["group"] = ("sample", dataset.groups)
    if dataset.cohorts is not None:
        variables["cohort"] = ("sample", dataset.cohorts)
        reserved.add("cohort")
    if dataset.symbols is not None:
        variables["symbol"] = ("gene", dataset.symbols)
    if dataset.collapse:
        variables |= dataset.collapse.variables()
    for name, values in dataset.sheet.items():
        if (values != dataset.samples).any():
            variables[f"sheet_{name}" if name in reserved else name] = ("sample", values)
    attrs: dict[str, Any] = {"name": dataset.name, "notes": list(dataset.notes)}
    attrs["outcome"] = list(dataset.outcome.columns())
    if dataset.grouping == "none":
        attrs["group"] = "none"
    if dataset.cohorts is not None:
        attrs["cohort"] = "cohort"
    if dataset.positive is not None:
        attrs["positive"] = dataset.positive
    if dataset.covariates:
        attrs["covariates"] = [f"sheet_{c}" if c in reserved else c for c in dataset.covariates]
    if kept := dict.fromkeys([*text_list(keep), *dataset.genes[list(named_unlike(dataset.genes))]]):
        attrs["keep"] = list(kept)
    if classes is not None:  # or a class called "unknown" would be dropped later
        attrs["classes"] = list(dataset.classes)
    coords = {"sample": pd.Index(dataset.samples, object), "gene": pd.Index(dataset.genes, object)}
    return xr.Dataset(variables, coords, attrs)
