"""Reading a user's own file, in whichever format, with its sample sheets and annotation."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridrun.core.errors import InputError
from gridrun.core.method import check
from gridrun.core.outcome import Classes
from gridrun.data import formats
from gridrun.data.collapse import Rule
from gridrun.data.dataset import Dataset
from gridrun.data.formats.delimited import Row
from gridrun.data.formats.excel import is_workbook
from gridrun.data.formats.gct import add_classes
from gridrun.data.formats.streams import blaming, existing, extension, stem
from gridrun.data.genes import plainest
from gridrun.data.sources.memory import add_covariates, names_and_frame
from gridrun.data.tables.annotation import annotate, collapse_genes
from gridrun.data.tables.classes import NoLabel, choose_label
from gridrun.data.tables.labels import labelled, unlabelled
from gridrun.data.tables.links import sheet_ids
from gridrun.data.tables.roles import Roles, optional_text, text_list
from gridrun.data.tables.sheets import NORMAL_TISSUE, join_sheets
from gridrun.data.tables.single_cells import by_donor
from gridrun.data.tables.table import Reading, Table

Location = str | Path | None


def read_file(
    path: Location = None,
    label: str | int | None = None,
    samples: Location | Sequence[Location] = None,
    group: str | int | None = None,
    classes: Any = None,
    annotation: Location = None,
    orientation: str | None = None,
    ignore: Any = None,
    matrix: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    keep: Any = None,
    collapse: Rule | None = None,
    pseudobulk: str | None = None,
    positive: str | int | None = None,
    covariates: Any = None,
    time: str | int | None = None,
    event: str | int | None = None,
    target: str | int | None = None,
    cohort: str | int | None = None,
) -> Dataset:
    """Read the labelled samples of a table. `gridrun.load` describes the parameters."""
    return read_part(dict(locals()), is_part=False)


def read_part(options: dict[str, Any], is_part: bool = True) -> Dataset:
    """`read_file`, for a table that is one of a data set's several. `options` are used up."""
    options["covariates"], frame = names_and_frame(options.get("covariates"))
    roles = Roles.taken_from(options)
    table = read_table(roles=roles, **options)
    file = existing(options["path"], several=True)
    with blaming(file):
        _check_not_one_sample(table)
        add_covariates(table, frame)
        return labelled(table, stem(file), roles, is_part)


def read_new_samples(path: Location, genes: Iterable[str] = (), **options: Any) -> Dataset:
    """Read every sample of a table that need have no labels. Those without get an empty one.

    `genes` are names that the table should have, which show whether they are its rows or columns.
    The options are those of `read_file`, but for `classes`.
    """
    roles = Roles.taken_from(options)
    if roles.classes:
        raise InputError("Every sample is classified, so predict takes no classes.")
    label = roles.label
    known = frozenset(spelling for gene in genes for spelling in (gene, plainest(gene)))
    table = read_table(path, roles=roles, known_genes=known, **options)
    file = existing(path, several=True)
    with blaming(file):
        with suppress(NoLabel):
            label = choose_label(table, label, *roles.covariates) if roles.kind is Classes else None
        return unlabelled(table, stem(file), label)


def read_table(
    path: Location,
    samples: Location | Sequence[Location] = None,
    annotation: Location = None,
    ignore: Any = None,
    matrix: Any = None,
    keep: Any = None,
    collapse: Rule | None = None,
    **options: Any,
) -> Table:
    """The table in a file, joined to its sample sheets and annotation, with no label chosen yet."""
    if path is None:
        raise InputError("dataset=file needs a file: set dataset.path.")
    file = existing(path, several=True)
    check("dataset.collapse", collapse, Rule | None)
    ignored = tuple(name for name in text_list(ignore) if name != NORMAL_TISSUE)
    reading = Reading(ignore=ignored, keep=text_list(keep), matrix=optional_text(matrix), **options)
    paths = [existing(name) for name in text_list(samples)]
    sheets = {p: _pages(p, file, reading.encoding) for p in paths if extension(p) != ".cls"}
    rows = (row for pages in sheets.values() for page in pages for row in page)
    reading = replace(reading, sheet_ids=sheet_ids(cell for row in rows for cell in row.cells))

    with blaming(file):
        beside = (*paths, *map(existing, text_list(annotation)))
        table = formats.read(file, replace(reading, sheets=beside))
        if sheets and not reading.known_genes:
            _check_not_one_sample(table)
    table.keep = None if table.keep is None else (*table.keep, *reading.keep)
    for classes in (path for path in paths if path not in sheets):
        with blaming(classes):
            add_classes(table, classes, reading.encoding)
    join_sheets(table, sheets, keep_normals=ignored == text_list(ignore))
    with blaming(file):
        table = by_donor(table, reading)
    if annotation is not None:
        with blaming(annotations := existing(annotation)):
            annotate(table, formats.read_pages(annotations, reading.encoding))
    if collapse:
        with blaming(file):
            collapse_genes(table, collapse)
    return table


def _check_not_one_sample(table: Table) -> None:
    if table.measure and table.expression.shape[0] == 1:
        raise InputError(
            "It holds one sample. Set dataset.path to the folder with every sample's file."
        )


def _pages(sheet: Path, table: Path, encoding: str | None) -> list[list[Row]]:
    with blaming(sheet):
        pages = formats.read_pages(sheet, encoding)
    if len(pages) > 1 and is_workbook(table) and sheet.samefile(table):  # one workbook for both
        pages.remove(max(pages, key=lambda rows: sum(len(row.cells) for row in rows)))
    return pages
