"""Reading the catalogue's RData files, which hold a list of `x` and `y` or an ExpressionSet."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rdata

from gridrun.core.errors import InputError
from gridrun.data.formats.streams import blaming, open_binary
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.table import Table, as_matrix


def read_study(paths: list[Path]) -> Table:
    """The samples of one or more files with the same genes."""
    parts = []
    for path in paths:
        with blaming(path), open_binary(path), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of each R class that has no Python counterpart
            (study,) = rdata.read_rda(path).values()
            parts.append(_from_list(study) if isinstance(study, dict) else _from_eset(study))
    if len({tuple(texts_of(part.genes)) for part in parts}) > 1:
        raise InputError(f"{paths[0].name} and {paths[1].name} do not have the same genes.")
    return Table(
        expression=np.vstack([part.expression for part in parts]),
        genes=parts[0].genes,
        sheet={"class": np.concatenate([part.sheet["class"] for part in parts])},
    )


def _from_list(study: dict[str, Any]) -> Table:
    """A list of `x`, samples × genes in a matrix or a data frame, and the factor `y`."""
    x = study["x"]
    names = x.columns if hasattr(x, "columns") else _dimension_names(x, 1)
    return Table(
        expression=as_matrix(np.asarray(x)),
        genes=None if names is None else texts_of(names),
        sheet={"class": texts_of(study["y"])},
    )


def _from_eset(study: Any) -> Table:
    """Bioconductor's ExpressionSet."""
    # R keeps the contents of an environment in a hash table, or else in its frame.
    values = (getattr(study.assayData, "frame", None) or study.assayData)["exprs"]
    return Table(
        expression=as_matrix(np.asarray(values).T),
        genes=texts_of(_dimension_names(values, 0)),
        sheet={"class": texts_of(study.phenoData.data["class"])},
    )


def _dimension_names(matrix: Any, axis: int) -> Any:
    return matrix[matrix.dims[axis]].values if hasattr(matrix, "dims") else None
