"""The Broad Institute's GCT 1.2 and 1.3, and the CLS files that label them."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from gridrun.core.errors import InputError, some
from gridrun.data.formats.delimited import split_rows
from gridrun.data.formats.rows import Dialect, read_cells
from gridrun.data.formats.streams import Text, open_text
from gridrun.data.tables.layout import arrange
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.table import Reading, Table, add_field
from gridrun.data.tables.vocabulary import loose_id

OPENING = re.compile(r'"?#1\.[23]"?\s*\n')


def read(text: Text, reading: Reading) -> Table:
    head = [row.cells for row in islice(split_rows(text, "\t"), 3)]
    sizes = [int(size) for size in re.findall(r"\d+", " ".join(head[1]))] if len(head) == 3 else []
    if len(sizes) not in (2, 4):
        raise InputError("The second line of a GCT file must give its numbers of rows and columns.")
    n_genes, n_samples, n_gene_facts, n_sample_facts = [*sizes, 1, 0][:4]
    check_size(n_genes * n_samples)
    header, first = head[2], 1 + n_gene_facts
    while not header[-1]:
        header.pop()
    facts = [row.cells for row in islice(split_rows(text, "\t"), n_sample_facts)]
    cells = read_cells(text, header, Dialect("\t"))
    if (len(cells.numbers), len(header) - first) != (n_genes, n_samples):
        raise InputError(
            f"It declares {n_genes} genes and {n_samples} samples, but holds "
            f"{len(cells.numbers)} and {len(header) - first}."
        )
    declared = np.arange(len(header)) < first
    # Every other column is a sample, whatever it is called.
    ids = frozenset(map(loose_id, header[first:]))
    table = arrange(cells, replace(reading, orientation="genes_in_rows", sheet_ids=ids), declared)
    kept = ~np.isin(cells.header[first:], reading.ignore)
    for row in facts:
        values = strings((row + [""] * len(header))[first : len(header)])[kept]
        add_field(table.sheet, row[0], np.where(np.isin(values, ["na", "-666"]), "", values))
    return table


def add_classes(table: Table, path: Path, encoding: str | None) -> None:
    """Label a table from a CLS file, which has no ids and follows the order of the samples."""
    n_samples = len(table.expression)
    with open_text(path, encoding) as text:
        lines = [line.strip() for line in islice(text, 100_000) if line.strip()]
    if len(lines) < 3 or not lines[0][0].isdigit() or not lines[1].startswith("#"):
        raise InputError("A CLS file of classes has counts, then # and the names, then the labels.")
    names, codes = lines[1][1:].split(), " ".join(lines[2:]).split()
    if len(codes) != n_samples:
        raise InputError(f"It has {len(codes)} labels for {n_samples} samples.")
    seen = list(dict.fromkeys(codes))
    numbers = [str(number) for number in range(len(names))]
    if set(seen) <= set(names):
        seen = names
    elif set(seen) <= set(numbers):
        if seen != sorted(seen, key=int):
            table.notes.append(
                f"Code 0 is read as {names[0]}, as in GenePattern. GSEA would give that name to "
                f"code {seen[0]}, which comes first."
            )
        seen = numbers
    elif len(seen) != len(names):
        raise InputError(f"It names the classes {some(names)}, but its labels are {some(seen)}.")
    # Labels of any other kind take the names in the order that they first appear.
    table.label = add_field(table.sheet, "class", strings(names[seen.index(c)] for c in codes))
