"""Reading the catalogue's RData files, which hold a list of `x` and `y` or an ExpressionSet."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import rdata

from gridrun.arrays import Matrix, Strings
from gridrun.core.errors import InputError
from gridrun.data.formats.streams import blaming, open_binary
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.table import Table, as_matrix

_Part = tuple[Matrix, Any, Strings]  # one file's expression, genes (or None) and labels


def read_study(paths: list[Path]) -> Table:
    """The samples of one or more files with the same genes."""
    parts = []
    for path in paths:
        with blaming(path), open_binary(path), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of each R class that has no Python counterpart
            (study,) = rdata.read_rda(path).values()
            parts.append(_from_list(study) if isinstance(study, dict) else _from_eset(study))
    values, genes, labels = zip(*parts, strict=True)
    if len({tuple(texts_of(names)) for names in genes}) > 1:
        raise InputError(f"{paths[0].name} and {paths[1].name} do not have the same genes.")
    names = None if genes[0] is None else texts_of(genes[0])
    return Table(expression=np.vstack(values), genes=names, sheet={"class": np.concatenate(labels)})


def _from_list(study: dict[str, Any]) -> _Part:
    """A list of `x`, samples × genes in a matrix or a data frame, and the factor `y`."""
    x = study["x"]
    names = x.columns if hasattr(x, "columns") else _dimension_names(x, 1)
    return as_matrix(np.asarray(x)), names, texts_of(study["y"])


def _from_eset(study: Any) -> _Part:
    """Bioconductor's ExpressionSet."""
    # R keeps the contents of an environment in a hash table, or else in its frame.
    values = (getattr(study.assayData, "frame", None) or study.assayData)["exprs"]
    labels = texts_of(study.phenoData.data["class"])
    return as_matrix(np.asarray(values).T), _dimension_names(values, 0), labels


def _dimension_names(matrix: Any, axis: int) -> Any:
    return matrix[matrix.dims[axis]].values if hasattr(matrix, "dims") else None
