"""Reading a user's own file, in whichever format, with its sample sheet and annotation."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridrun.core.errors import InputError
from gridrun.data import formats
from gridrun.data.dataset import Dataset
from gridrun.data.formats.gct import add_classes
from gridrun.data.formats.streams import blaming, existing, extension, stem
from gridrun.data.sources.memory import add_covariates, names_and_frame
from gridrun.data.tables.labels import NoLabel, choose_label, labelled, unlabelled
from gridrun.data.tables.roles import Roles, optional_text, text_list
from gridrun.data.tables.sheets import join_samples, join_symbols, readings
from gridrun.data.tables.table import Reading, Table
from gridrun.data.tables.vocabulary import loose_id

Location = str | Path | None


def read_file(
    path: Location = None,
    label: str | int | None = None,
    samples: Location = None,
    group: str | int | None = None,
    classes: Any = None,
    annotation: Location = None,
    orientation: str | None = None,
    ignore: Any = None,
    matrix: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    keep: Any = None,
    positive: str | int | None = None,
    covariates: Any = None,
    time: str | int | None = None,
    event: str | int | None = None,
    target: str | int | None = None,
) -> Dataset:
    """Read the labelled samples of a table. `gridrun.load` describes the parameters."""
    options = dict(locals())
    options["covariates"], frame = names_and_frame(covariates)
    roles = Roles.taken_from(options)
    table = read_table(roles=roles, **options)
    file = existing(path)
    with blaming(file):
        add_covariates(table, frame)
        return labelled(table, stem(file), roles)


def read_new_samples(path: Location, genes: Iterable[str] = (), **options: Any) -> Dataset:
    """Read every sample of a table that need have no labels. Those without get an empty one.

    `genes` are names that the table should have, which show whether they are its rows or columns.
    The options are those of `read_file`, but for `classes`.
    """
    roles = Roles.taken_from(options)
    if roles.classes:
        raise InputError("Every sample is classified, so predict takes no classes.")
    label = roles.label
    table = read_table(path, roles=roles, known_genes=frozenset(genes), **options)
    file = existing(path)
    with blaming(file):
        with suppress(NoLabel):
            label = choose_label(table, label, *roles.covariates)
        return unlabelled(table, stem(file), label)


def read_table(
    path: Location,
    samples: Location = None,
    annotation: Location = None,
    ignore: Any = None,
    matrix: Any = None,
    keep: Any = None,
    **options: Any,
) -> Table:
    """The table in a file, joined to its sample sheet and annotation, with no label chosen yet."""
    if path is None:
        raise InputError("dataset=file needs a file: set dataset.path.")
    file = existing(path)
    reading = Reading(
        ignore=text_list(ignore), keep=text_list(keep), matrix=optional_text(matrix), **options
    )
    sheet = None if samples is None else existing(samples)
    pages = []
    if sheet and extension(sheet) != ".cls":
        with blaming(sheet):
            pages = formats.read_pages(sheet, reading.encoding)
        if sheet.samefile(file) and len(pages) > 1:  # one workbook for both
            pages.remove(max(pages, key=lambda rows: sum(len(row.cells) for row in rows)))
        cells = {cell for rows in pages for row in rows for cell in row.cells}
        reading = replace(reading, sheet_ids=frozenset(map(loose_id, cells)) - {""})

    with blaming(file):
        table = formats.read(file, reading)
    table.keep = reading.keep
    if sheet:
        with blaming(sheet):
            if extension(sheet) == ".cls":
                add_classes(table, sheet, reading.encoding)
            else:
                join_samples(table, readings(pages, table.samples))
    if annotation is not None:
        with blaming(annotations := existing(annotation)):
            pages = formats.read_pages(annotations, reading.encoding)
            join_symbols(table, readings(pages, table.genes))
    return table
