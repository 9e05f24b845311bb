"""MATLAB files, up to and including version 7.3: a matrix, with vectors that describe it."""

import math
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from scipy.io import loadmat, whosmat
from scipy.sparse import csc_array

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, one_of, some, unknown
from gridrun.data.formats.streams import open_binary
from gridrun.data.tables import vocabulary
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Orientation, Reading, Table, as_matrix, is_categorical


def read(path: Path, reading: Reading) -> Table:
    with open_binary(path) as stream:
        is_hdf5 = stream.read(10) == b"MATLAB 7.3"
        stream.seek(0)
        variables = _hdf5_variables(stream) if is_hdf5 else _classic_variables(stream)
    matrices = {
        name: value
        for name, value in variables.items()
        if value.ndim == 2 and min(value.shape) > 1 and value.dtype.kind in "fiu"
    }
    if reading.matrix and reading.matrix not in matrices:
        raise unknown("matrix", reading.matrix, matrices)
    if not matrices:
        raise InputError(f"None of its variables ({some(variables)}) is a matrix of numbers.")
    if not reading.matrix and len(matrices) > 1:
        raise InputError(f"Which matrix? {one_of('matrix', matrices)}")
    matrix = matrices[reading.matrix or next(iter(matrices))]
    vectors = {
        name: strings(np.ravel(value))
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and value.size > 1 and value.size in value.shape
    }
    if not vectors and reading.roles.label in ("first", "last"):
        return _with_label_column(as_matrix(matrix), reading.roles.label)
    orientation = reading.orientation or _orientation(matrix.shape, vectors, reading)
    expression = as_matrix(matrix if orientation == "samples_in_rows" else matrix.T)
    n_samples, n_genes = expression.shape
    sheet = {name: values for name, values in vectors.items() if len(values) == n_samples}
    return Table(
        expression=expression,
        samples=_names(vectors, n_samples),
        genes=_names(vectors, n_genes) if n_genes != n_samples else None,
        sheet=sheet,
        orientation=orientation,
    )


def _with_label_column(matrix: Any, end: str) -> Table:
    column, rest = (0, np.s_[1:]) if end == "first" else (-1, np.s_[:-1])
    return Table(expression=as_matrix(matrix[:, rest]), sheet={end: strings(matrix[:, column])})


def _names(vectors: dict[str, Strings], count: int) -> Strings | None:
    """The first vector of this length that holds names."""
    for values in vectors.values():
        could_be = len(values) == count and not is_categorical(values)
        if could_be and not all(map(vocabulary.is_number, values)):
            return values
    return None


def _orientation(shape: tuple[int, ...], vectors: dict[str, Any], reading: Reading) -> Orientation:
    """The samples lie along the side that is as long as the labels."""
    if not vectors:
        raise InputError(
            "It holds a matrix and no labels. If they are the matrix's first or last column, "
            "set dataset.label=first or dataset.label=last"
        )
    if reading.roles.label and reading.roles.label not in vectors and not reading.sheet_ids:
        raise unknown("vector", reading.roles.label, vectors)
    labels = [name for name in vectors if name == reading.roles.label or vocabulary.is_label(name)]
    labels = labels or [name for name in vectors if is_categorical(vectors[name])]
    lengths = {len(vectors[name]) for name in labels}
    if (shape[0] in lengths) == (shape[1] in lengths):
        raise InputError(
            f"The vectors ({some(vectors)}) do not tell which side of the {shape[0]} × {shape[1]} "
            "matrix is the samples. Set dataset.orientation=samples_in_rows or "
            "dataset.orientation=genes_in_rows"
        )
    return "samples_in_rows" if shape[0] in lengths else "genes_in_rows"


def _classic_variables(stream: IO[bytes]) -> dict[str, Any]:
    check_size(sum(math.prod(shape) for _, shape, _ in whosmat(stream)))
    variables = {}
    pending = list(loadmat(stream, simplify_cells=True).items())
    for name, value in pending:
        if isinstance(value, dict):  # a struct
            pending += [(f"{name}.{field}", member) for field, member in value.items()]
        elif hasattr(value, "shape"):
            variables[name] = value
    return variables


def _hdf5_variables(stream: IO[bytes]) -> dict[str, Any]:
    variables = {}
    with h5py.File(stream) as file:
        pending = [(name, node) for name, node in file.items() if not name.startswith("#")]
        for name, node in pending:
            if "MATLAB_sparse" in node.attrs and "data" in node:
                shape = (int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1)
                check_size(math.prod(shape))
                parts = (node["data"][()], node["ir"][()], node["jc"][()])
                variables[name] = csc_array(parts, shape)
            elif isinstance(node, h5py.Group):
                pending += [(f"{name}.{field}", member) for field, member in node.items()]
            else:
                check_size(node.size)
                variables[name] = _hdf5_array(node)
    return variables


def _hdf5_array(node: Any) -> Any:
    if not isinstance(node, h5py.Dataset) or node.attrs.get("MATLAB_empty"):
        return np.empty(0)  # an empty array holds its shape in place of values
    values = np.asarray(node[()]).T  # MATLAB stores by column
    kind = node.attrs.get("MATLAB_class", b"")
    if kind == b"char":
        return strings("".join(map(chr, row)) for row in values)
    if kind == b"cell":
        members = (_hdf5_array(node.file[reference]).ravel() for reference in values.ravel())
        return strings(member[0] if member.size else "" for member in members)
    return values
