"""A Matrix Market file with its lists of genes and barcodes, as 10x's Cell Ranger writes."""

import re
from pathlib import Path

import numpy as np
from scipy.io import mminfo, mmread
from scipy.sparse import csr_array

from gridrun.arrays import Strings
from gridrun.core.errors import InputError, some, unknown
from gridrun.data.formats.delimited import split_rows
from gridrun.data.formats.streams import open_text, parsing, stem
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.raw import strings
from gridrun.data.tables.single_cells import dense_unless_summed
from gridrun.data.tables.table import Reading, Table, keep_genes, leave_out

_GENES = "Gene Expression"


def read(path: Path, reading: Reading) -> Table:
    (genes, *facts), (cells, *_) = (
        _columns_beside(path, names, reading) for names in ("features|genes", "barcodes|cells")
    )
    with parsing(path):
        *shape, n_entries = mminfo(path)[:3]
        check_size(2 * n_entries)
        for turned in (False, True):
            n_genes, n_cells = shape[::-1] if turned else shape
            if {len(genes) - n_genes, len(cells) - n_cells} <= {0, 1}:  # a list may have a header
                break
        else:
            raise InputError(
                f"It is {shape[0]} × {shape[1]}, but {len(genes)} genes and {len(cells)} barcodes "
                "are listed beside it."
            )
        values = mmread(path)
    genes, *facts = (column[-n_genes:] for column in (genes, *facts))
    table = Table(
        expression=csr_array(values if turned else values.T),
        samples=cells[-n_cells:],
        genes=genes,
        symbols=facts[0] if facts else None,
        keep=None,
        orientation="samples_in_rows" if turned else "genes_in_rows",
    )
    kinds = facts[1] if len(facts) > 1 else np.full(n_genes, _GENES)
    if reading.matrix and reading.matrix not in kinds:
        raise unknown("kind of feature", reading.matrix, set(kinds))
    if (kept := kinds == (reading.matrix or _GENES)).any() and not kept.all():
        keep_genes(table, kept)
        table.notes.append(f"Left out the features of {some(sorted(set(kinds[~kept])))}.")
    table = leave_out(table, reading.ignore)
    if reading.pooled:
        table.expression = table.expression.sum(axis=0)[None]
        table.samples = strings([reading.sample])
        table.notes.append("Each sample is the sum of the cells in its matrix.")
    table.expression = dense_unless_summed(table.expression, reading)
    return table


def _columns_beside(path: Path, names: str, reading: Reading) -> list[Strings]:
    """The columns of the list that is named as the matrix is: `a_genes.tsv` for `a_matrix.mtx`."""
    prefix = re.sub(r"(?i)[._-]?(matrix|counts?)?$", "", stem(path), count=1)
    own = re.compile(rf"({re.escape(prefix)}[._-]?)?({names})\.(tsv|txt|csv)(\.gz)?", re.IGNORECASE)
    found = [file for file in sorted(path.parent.iterdir()) if own.fullmatch(file.name)]
    if not found:
        raise InputError(f"It needs its {names.partition('|')[0]}.tsv in the same folder.")
    file = max(found, key=lambda file: file.name.startswith(prefix))
    with open_text(file, reading.encoding) as text:
        rows = [row.cells for row in split_rows(text, "," if ".csv" in file.suffixes else "\t")]
    return [strings(column) for column in zip(*rows, strict=False)] or [strings([])]
