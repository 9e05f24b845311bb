"""Data sets as xarray objects."""

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

from gridrun.core.errors import InputError
from gridrun.data.sources.file import Location, read_file
from gridrun.data.tables.frames import texts_of
from gridrun.data.tables.table import Table, as_matrix, text_list

if TYPE_CHECKING:
    import xarray as xr

_RESERVED = ("expression", "sample", "gene", "symbol", "label", "group")


def load(
    path: Location,
    label: str | None = None,
    samples: Location = None,
    group: str | None = None,
    **options: Any,
) -> "xr.Dataset":
    """Read a file into `expression(sample, gene)` and `label(sample)`.

    `group(sample)`, `symbol(gene)` and the samples' other fields come too, where there are any.
    What was left out or assumed is logged, and kept in the attribute `notes`.
    The options are those of `dataset=file`.
    """
    import pandas as pd
    import xarray as xr

    dataset = read_file(path, label, samples, group, **options)
    for note in dataset.notes:
        logging.getLogger("gridrun").warning("%s: %s", dataset.name, note)
    # Told that these are plain objects, xarray does not pass each through pandas and back.
    along = partial(xr.Variable, fastpath=True)
    names = partial(pd.Index, dtype=object, copy=False)
    variables = {
        "expression": along(("sample", "gene"), dataset.expression),
        "label": along("sample", dataset.labels),
    }
    if dataset.groups is not None:
        variables["group"] = along("sample", dataset.groups)
    if dataset.symbols is not None:
        variables["symbol"] = along("gene", dataset.symbols)
    for name, values in dataset.sheet.items():
        if (values != dataset.samples).any():
            variables[f"sheet_{name}" if name in _RESERVED else name] = along("sample", values)
    attrs: dict[str, Any] = {"name": dataset.name, "notes": list(dataset.notes)}
    if dataset.grouping == "none":
        attrs["group"] = "none"
    if keep := text_list(options.get("keep")):
        attrs["keep"] = list(keep)
    if options.get("classes") is not None:  # one may be spelt like an unknown value
        attrs["classes"] = list(dataset.classes)
    return xr.Dataset(
        variables,
        coords={"sample": names(dataset.samples), "gene": names(dataset.genes)},
        attrs=attrs,
    )


def xarray_table(data: "xr.Dataset") -> Table:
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
        sheet=texts,
        keep=text_list(data.attrs.get("keep")),
    )
