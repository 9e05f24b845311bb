"""R's .rds and .RData: a matrix or a data frame, alone or in one of Bioconductor's containers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, one_of, some, unknown
from gridrun.data.formats.bioconductor import Container, as_container, table_of
from gridrun.data.formats.delimited import Row, rows_of
from gridrun.data.formats.robjects import RObject, load
from gridrun.data.formats.streams import blaming, parsing
from gridrun.data.tables import measures, vocabulary
from gridrun.data.tables.frames import frame_table
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Fields, Orientation, Reading, Table, add_field, as_matrix


def read(path: Path, reading: Reading) -> Table:
    objects = dict(_unlisted(load(path)))
    with parsing(path):
        name, part = _choose(objects, reading)
        item, inner = objects[name], replace(reading, matrix=part)
        container = Container({name: item}) if item.is_sparse else as_container(item)
        table = table_of(container, inner) if container else _bare(item, objects, inner)
    if not reading.matrix and len(objects) > 1:
        table.notes.insert(0, f"Read the object {name!r}, of {some(objects)}.")
    return table


def read_pages(path: Path) -> list[list[Row]]:
    """Each data frame, and what each container knows of its samples, as a sample sheet."""
    pages = []
    for _, item in _unlisted(load(path)):
        frame = container.samples if (container := as_container(item)) else item
        if frame.is_frame:
            pages.append(rows_of(_sheet(frame).items()))
    return pages


def read_study(paths: list[Path]) -> Table:
    """The catalogue's files with the same genes: each an ExpressionSet, or a list of x and y."""
    parts = []
    for path in paths:
        with blaming(path):
            (study,) = load(path).values()
            if container := as_container(study):
                part = table_of(container, Reading())
                parts.append((part.expression, part.genes, part.sheet["class"]))
            else:
                x, y = study.member("x"), study.member("y")
                parts.append((as_matrix(x.matrix()), x.dimension_names(1), y.texts()))
    values, genes, labels = zip(*parts, strict=True)
    if not all(np.array_equal(names, genes[0]) for names in genes):
        raise InputError(f"{paths[0].name} and {paths[1].name} do not have the same genes.")
    sheet = {"class": np.concatenate(labels)}
    return Table(expression=np.vstack(values), genes=genes[0], sheet=sheet)


def _unlisted(objects: dict[str, RObject]) -> Iterator[tuple[str, RObject]]:
    """The objects, with each plain list replaced by its members."""
    for name, item in objects.items():
        is_list = item.is_list and not as_container(item)
        prefix = f"{name}." if len(objects) > 1 else ""
        inner = _unlisted({prefix + key: member for key, member in item.members()})
        yield from inner if is_list else [(name, item)]


def _choose(objects: dict[str, RObject], reading: Reading) -> tuple[str, str | None]:
    """The object that was asked for or has by far the most numbers, and any part asked for."""
    asked, sizes = reading.matrix, dict[str, int]()
    for name, item in objects.items():
        container = as_container(item)
        shape = (next(iter(container.assays.values()), RObject()) if container else item).shape
        sizes |= {name: math.prod(shape)} if len(shape) == 2 and all(shape) else {}
    if not sizes:
        raise InputError(f"None of its objects ({some(objects)}) is a table of numbers.")
    for name in sorted(sizes, key=len, reverse=True):
        if asked and f"{asked}.".startswith(f"{name}."):
            return name, asked[len(name) + 1 :] or None
    large = [name for name, size in sizes.items() if 4 * size >= max(sizes.values())]
    has_parts = objects[large[0]].is_frame or as_container(objects[large[0]])
    if asked and (len(large) > 1 or not has_parts):
        raise unknown("matrix", asked, sizes)
    if len(large) == 1:
        return large[0], asked
    # Several measures of the same samples, as tximport gives.
    if all(map(measures.is_known, large)) and (best := measures.best_measure(large, reading)):
        return best, None
    raise InputError(f"Which object? {one_of('matrix', large)}")


def _bare(item: RObject, objects: dict[str, RObject], reading: Reading) -> Table:
    """A matrix or a data frame, with the vectors and data frames beside it that fit its samples."""
    check_size(math.prod(item.shape))
    others = {name: other for name, other in objects.items() if other is not item}
    vectors = {name: other for name, other in others.items() if not other.slot("dim")}
    frames = [frame for other in others.values() if other.is_frame and (frame := _sheet(other))]
    listed = (map(vocabulary.loose_id, ids) for frame in frames for ids in _ids(frame))
    reading = replace(
        reading,
        sheet_ids=reading.sheet_ids.union(*listed),
        orientation=reading.orientation or _orientation(item.shape, vectors, reading),
    )
    table = frame_table(_frame(item, reading), reading)
    for name, vector in vectors.items():
        if len(values := vector.texts()) == len(table.expression):
            rows = _places(table.samples, vector.slot("names").texts())
            add_field(table.sheet, name, values[rows] if rows else values)
    for frame in frames:
        matches = (_places(table.samples, ids) for ids in frame.values())
        if rows := max(matches, key=len):
            for name in filter(None, frame):
                add_field(table.sheet, name, frame[name][rows])
    return table


def _sheet(frame: RObject) -> Fields:
    """A data frame's columns, after its row names if it has any."""
    ids = frame.dimension_names(0)
    n_rows = max((len(column.texts()) for _, column in islice(frame.members(), 3)), default=0)
    return frame.fields(n_rows) if ids is None else {"": ids} | frame.fields(len(ids))


def _ids(frame: Fields) -> list[Strings]:
    """The columns of ids in a data frame that plainly describes samples, and not genes."""
    names = [name for name in frame if not vocabulary.is_index(name)]
    if any(map(vocabulary.describes_genes, names)) or not any(
        map(vocabulary.describes_samples, names)
    ):
        return []
    return [frame[name] for name in frame if not name or vocabulary.is_id(name)]


def _orientation(
    shape: tuple[int, ...], vectors: dict[str, RObject], reading: Reading
) -> Orientation | None:
    """The samples lie along the side that is as long as the labels, if just one is."""
    lengths = {
        len(vector.texts())
        for name, vector in vectors.items()
        if vocabulary.is_phenotype(name.rpartition(".")[2]) or name == reading.roles.label
    }
    if (shape[0] in lengths) == (shape[1] in lengths):
        return None
    return "samples_in_rows" if shape[0] in lengths else "genes_in_rows"


def _places(samples: Strings | None, ids: Strings) -> list[int]:
    """Where each sample is among the ids, if each is there once."""
    row_of = {name: row for row, name in enumerate(ids)}
    if samples is None or len(row_of) < len(ids) or not set(samples) <= set(row_of):
        return []
    return [row_of[name] for name in samples]


def _frame(item: RObject, reading: Reading) -> pd.DataFrame:
    (n_rows, n_columns), rows = item.shape, item.dimension_names(0)
    if item.is_frame:
        pairs = list(item.columns(n_rows))
        if item.slot("row.names").is_numeric and len(pairs) > n_columns:
            rows = None  # the numbers that a subset's rows once had, beside a column of names
        columns = {place: _column(column) for place, (_, column) in enumerate(pairs)}
        return pd.DataFrame(columns, rows).set_axis([name for name, _ in pairs], axis=1)
    if rows is None and reading.orientation == "genes_in_rows":
        rows = strings(f"gene{number + 1}" for number in range(n_rows))
    if (names := item.dimension_names(1)) is None:
        names = strings(f"V{number + 1}" for number in range(n_columns))
    return pd.DataFrame(item.matrix(), rows, names, copy=False)


def _column(vector: RObject) -> Any:
    if vector.is_numeric:
        return vector.numbers()
    return pd.Categorical(vector.texts()) if vector.slot("levels") else vector.texts()
