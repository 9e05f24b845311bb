"""R's .rds and .RData: a matrix or a data frame, alone or in one of Bioconductor's containers."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, pasteable, some, unknown
from gridrun.data.formats.delimited import Row
from gridrun.data.formats.robjects import RObject, load
from gridrun.data.formats.streams import blaming, parsing
from gridrun.data.tables import measures, vocabulary
from gridrun.data.tables.cells import held
from gridrun.data.tables.frames import frame_table
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import (
    Fields,
    Reading,
    Table,
    add_field,
    as_matrix,
    is_counter,
    leave_out,
)


class _Container(NamedTuple):
    """Matrices of genes × samples, the usual one first, and the data frames of the two sides."""

    assays: dict[str, RObject]
    samples: RObject
    genes: RObject
    gene_names: RObject


def read(path: Path, reading: Reading) -> Table:
    objects = dict(_unlisted(load(path)))
    with parsing(path):
        name, assay = _choose(objects, reading.matrix)
        if container := _container(objects[name]):
            table = _contained(container, assay, reading)
        else:
            table = _bare(objects[name], objects, replace(reading, matrix=assay))
    if not reading.matrix and len(objects) > 1:
        table.notes.insert(0, f"Read the object {name!r}, of {some(objects)}.")
    return table


def read_pages(path: Path) -> list[list[Row]]:
    """Each data frame, and what each container knows of its samples, as a sample sheet."""
    pages = []
    for _, item in _unlisted(load(path)):
        if (frame := container.samples if (container := _container(item)) else item).is_frame:
            ids = frame.dimension_names(0)
            columns = [[name, *column.texts()] for name, column in frame.members()]
            columns[:0] = [] if ids is None else [["", *ids]]
            n_rows = max(map(len, columns[:1]), default=0)
            rows = zip(*(column for column in columns if len(column) == n_rows), strict=True)
            pages.append([Row(list(cells), number) for number, cells in enumerate(rows, 1)])
    return pages


def read_study(paths: list[Path]) -> Table:
    """The catalogue's files with the same genes: each an ExpressionSet, or a list of x and y."""
    parts = []
    for path in paths:
        with blaming(path):
            (study,) = load(path).values()
            if container := _container(study):
                part = _contained(container, None, Reading())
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
        is_list = item.kind.name == "VEC" and not item.is_frame and not _container(item)
        prefix = f"{name}." if len(objects) > 1 else ""
        inner = _unlisted({prefix + key: member for key, member in item.members()})
        yield from inner if is_list else [(name, item)]


def _container(item: RObject) -> _Container | None:
    if assays := item.slot("assayData"):  # an ExpressionSet
        members = dict(sorted(assays.members(), key=lambda pair: pair[0] != "exprs"))
        sides = item.slot("phenoData", "data"), item.slot("featureData", "data")
        return _Container(members, *sides, RObject())
    if item.slot("colData"):  # a SummarizedExperiment, or a kind of one
        ranges = item.slot("rowRanges")
        assays = item.slot("assays", "data") or item.slot("assays", ".xData").member(".->data")
        names = ranges.slot("ranges", "NAMES") or ranges.slot("partitioning", "NAMES")
        genes = (ranges or item).slot("elementMetadata")
        return _Container(
            dict(assays.members()), item.slot("colData"), genes, item.slot("NAMES") or names
        )
    for values, samples in (("counts", "samples"), ("E", "targets")):  # a DGEList, or an EList
        if item.slot("class") and not item.is_frame and item.member(values):
            sides = item.member(samples), item.member("genes")
            return _Container({values: item.member(values)}, *sides, RObject())
    return None


def _choose(objects: dict[str, RObject], asked: str | None) -> tuple[str, str | None]:
    """The object that was asked for or has by far the most numbers, and any part asked for."""
    sizes = {}
    for name, item in objects.items():
        container = _container(item)
        shape = (next(iter(container.assays.values()), RObject()) if container else item).shape
        sizes |= {name: math.prod(shape)} if len(shape) == 2 and all(shape) else {}
    if not sizes:
        raise InputError(f"None of its objects ({some(objects)}) is a table of numbers.")
    for name in sorted(sizes, key=len, reverse=True) if asked else ():
        if asked and (asked == name or asked.startswith(f"{name}.")):
            return name, asked[len(name) + 1 :] or None
    large = [name for name, size in sizes.items() if 4 * size >= max(sizes.values())]
    if asked and (
        len(large) > 1 or not (_container(objects[large[0]]) or objects[large[0]].is_frame)
    ):
        raise unknown("matrix", asked, sizes)
    if len(large) == 1:
        return large[0], asked
    # Several measures of the same samples, as tximport gives.
    if all(map(measures.is_known, large)) and (best := measures.best_measure(large, None)):
        return best, None
    raise InputError(f"Which of {some(large)}? Set, say, {pasteable('matrix', large[0])}")


def _contained(container: _Container, asked: str | None, reading: Reading) -> Table:
    if (name := asked or next(iter(container.assays))) not in container.assays:
        raise unknown("assay", name, container.assays)
    assay = container.assays[name]
    expression = held(assay.matrix().T, reading)
    n_samples, n_genes = expression.shape
    own_names = container.gene_names.texts() if container.gene_names else None
    facts = _fields(container.genes, n_genes)
    ids = [facts[key] for key in facts if vocabulary.is_gene_id(key)]
    symbols = [facts[key] for key in facts if vocabulary.is_symbol(key)]
    genes = [own_names, assay.dimension_names(0), *ids, *symbols]
    samples = [container.samples.dimension_names(0), assay.dimension_names(1)]
    sheet = _fields(container.samples, n_samples)
    if set(sheet.get("group", ())) == {"1"}:  # what a DGEList has when it is given no groups
        del sheet["group"]
    table = Table(
        expression=expression,
        samples=next((names for names in samples if names is not None), None),
        genes=next((n for n in genes if n is not None and not is_counter(n)), genes[1]),
        symbols=symbols[0] if symbols else None,
        sheet=sheet,
        candidates=[key for key in sheet if not _is_size(key)],
        keep=None,
        orientation="genes_in_rows",
    )
    if len(container.assays) > 1 and not asked:
        other = list(container.assays)[1]
        table.notes.append(
            f"Read the assay {name!r}, of {some(container.assays)}. For another, set, say, "
            f"{pasteable('matrix', other)}"
        )
    return leave_out(table, reading.ignore)


def _is_size(name: str) -> bool:
    return name in ("lib.size", "norm.factors", "sizeFactor")


def _fields(frame: RObject, n_rows: int) -> Fields:
    fields: Fields = {}
    for name, column in frame.columns(n_rows):
        add_field(fields, name, column.texts())
    return fields


def _bare(item: RObject, objects: dict[str, RObject], reading: Reading) -> Table:
    """A matrix or a data frame, with the vectors and data frames beside it that fit its samples."""
    if item.slot("p"):  # sparse, so single cells
        return _contained(_Container({"": item}, RObject(), RObject(), RObject()), None, reading)
    shape = item.shape
    check_size(math.prod(shape))
    others = {name: other for name, other in objects.items() if other is not item}
    vectors = {name: other for name, other in others.items() if not other.slot("dim")}
    lengths = {
        len(vector.texts())
        for name, vector in vectors.items()
        if vocabulary.is_phenotype(name.rpartition(".")[2]) or name == reading.roles.label
    }
    if not reading.orientation and (shape[0] in lengths) != (shape[1] in lengths):
        reading = replace(
            reading, orientation="samples_in_rows" if shape[0] in lengths else "genes_in_rows"
        )
    frames = [(other, other.dimension_names(0)) for other in others.values() if other.is_frame]
    for frame, ids in frames:
        if ids is not None and any(map(vocabulary.describes_samples, dict(frame.members()))):
            listed = reading.sheet_ids.union(map(vocabulary.loose_id, ids))
            reading = replace(reading, sheet_ids=listed)

    table = frame_table(_frame(item), reading)
    n_samples = len(table.expression)
    for name, vector in vectors.items():
        if len(values := vector.texts()) == n_samples:
            ids = vector.slot("names").texts()
            rows = _rows_of(table.samples, ids) if len(ids) else None
            add_field(table.sheet, name, values if rows is None else values[rows])
    for frame, ids in frames:
        columns = [column.texts() for _, column in frame.members()]
        for key in columns if ids is None else [ids, *columns]:
            if (rows := _rows_of(table.samples, key)) is not None:
                for name, values in _fields(frame, len(key)).items():
                    add_field(table.sheet, name, values[rows])
                break
    return table


def _rows_of(samples: Strings | None, ids: Strings) -> list[int] | None:
    """Where each sample is among the ids, if each is there once."""
    row_of = {name: row for row, name in enumerate(ids)}
    if samples is None or len(row_of) < len(ids) or not set(samples) <= set(row_of):
        return None
    return [row_of[name] for name in samples]


def _frame(item: RObject) -> pd.DataFrame:
    rows, names = item.dimension_names(0), item.dimension_names(1)
    if item.is_frame:
        pairs = list(item.columns(item.shape[0]))
        columns = [c.numbers() if c.is_numeric else c.texts() for _, c in pairs]
        frame = pd.DataFrame(dict(enumerate(columns)), rows)
        return frame.set_axis([name for name, _ in pairs], axis=1)
    unnamed = strings(f"V{number + 1}" for number in range(item.shape[1]))
    return pd.DataFrame(item.matrix(), rows, unnamed if names is None else names, copy=False)
