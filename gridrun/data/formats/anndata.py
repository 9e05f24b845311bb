"""AnnData's .h5ad, dense or sparse, in its current layout and the older ones."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.sparse import csc_array, csr_array

from gridrun.arrays import Strings
from gridrun.core.errors import unknown
from gridrun.data.formats.streams import open_binary
from gridrun.data.tables import vocabulary
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import as_text, strings
from gridrun.data.tables.single_cells import dense_unless_summed
from gridrun.data.tables.table import Fields, Reading, Table, leave_out


def read(path: Path, reading: Reading) -> Table:
    with open_binary(path) as stream, h5py.File(stream) as file:
        places = {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
        places |= {"X": ("X", "var")} if "X" in file else {}
        for raw in ("raw/", "raw."):
            places |= {"raw": (f"{raw}X", f"{raw}var")} if f"{raw}X" in file else {}
        usual = "counts" if reading.pseudobulk and "counts" in places else "X"
        usual = next((name for name in places if name == reading.known_matrix), usual)
        if (name := reading.matrix or usual) not in places:
            raise unknown("matrix", name, places)
        values, about_genes = places[name]
        expression = dense_unless_summed(_matrix(file[values]), reading)
        samples, sheet = _frame(file["obs"])
        genes, facts = _frame(file[about_genes])
    named = [name for name in facts if vocabulary.is_symbol(name) or name == "feature_name"]
    symbols = facts[named[0]] if named else None
    table = Table(expression=expression, samples=samples, genes=genes, symbols=symbols, sheet=sheet)
    if name != (reading.matrix or "X"):
        table.notes.append(f"Read the layer {name!r}.")
    return leave_out(table, reading.ignore)


def _matrix(node: Any) -> Any:
    if hasattr(node, "shape"):
        return node
    shape = tuple(map(int, node.attrs.get("shape", node.attrs.get("h5sparse_shape"))))
    check_size(2 * node["data"].size)
    layout = as_text(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
    parts = tuple(node[part][()] for part in ("data", "indices", "indptr"))
    sparse = (csr_array if layout.startswith("csr") else csc_array)(parts, shape)
    sparse.check_format()
    return csr_array(sparse)


def _frame(node: Any) -> tuple[Strings, Fields]:
    """A data frame's index and its columns."""
    if hasattr(node, "dtype"):  # before AnnData 0.7: records, with their categories under uns
        records = node[()]
        columns = {
            name: _decoded(records[name], node.file.get(f"uns/{name}_categories"))
            for name in records.dtype.names
            if records[name].ndim == 1
        }
        return columns.pop(records.dtype.names[0]), columns
    names = strings(node.attrs.get("column-order", ()))
    return _column(node[as_text(node.attrs["_index"])]), {n: _column(node[n]) for n in names}


def _column(node: Any) -> Strings:
    if hasattr(node, "dtype"):
        reference = node.attrs.get("categories")  # AnnData 0.7
        return _decoded(_values(node), node.file[reference] if reference else None)
    if "codes" in node:
        return _decoded(node["codes"][()], node["categories"])
    return np.where(node["mask"][()], "", strings(_values(node["values"])))


def _values(node: Any) -> Any:
    values = node[()]
    return list(map(bytes.decode, values)) if values.dtype == object else values


def _decoded(values: Any, categories: Any) -> Strings:
    """Values as text, or the categories that they number, where -1 is missing."""
    return strings(values) if categories is None else np.append(_column(categories), "")[values]
