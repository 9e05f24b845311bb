"""A known list of genes, as a rival to those that are selected from the data."""

import re
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gridrun.arrays import Indices
from gridrun.core.errors import InputError, one_of, unknown
from gridrun.core.outcome import Outcome
from gridrun.core.training import GeneNames, Training
from gridrun.data import formats
from gridrun.data.formats.delimited import split_rows
from gridrun.data.formats.streams import blaming, existing, extension, open_text
from gridrun.data.genes import match_genes
from gridrun.data.tables import vocabulary
from gridrun.data.tables.roles import text_list
from gridrun.selectors.base import Selector

_FILE_NAME = re.compile(r".*([/\\].*|\.(txt|gmt|grp|[ct]sv|xlsx?|gz))", re.IGNORECASE)
_HEADING = re.compile(r"(genes?|symbols?|probes?)([\W_]*(ids?|names?|symbols?))?", re.IGNORECASE)


class Found(NamedTuple):
    columns: Indices  # in the signature's order
    lacking: list[str]
    notes: list[str]  # on names that were spelt otherwise


@dataclass(frozen=True, kw_only=True)
class Signature(Selector):
    """The named genes, whatever the size. A name is an id or a symbol, with all its probes.

    `genes` is a list of names, or a text or GMT file. `gene_set` picks one of a GMT file's sets.
    """

    outcomes = (Outcome,)
    needs_names = True

    genes: Any = ()
    gene_set: str | None = None

    def __post_init__(self) -> None:
        """The names take a file's place, so that the cache and the cube depend on its content."""
        super().__post_init__()
        names = self.genes
        if isinstance(names, PathLike) or (
            isinstance(names, str) and (_FILE_NAME.fullmatch(names) or Path(names).is_file())
        ):
            with blaming(file := existing(names)):
                names = _read(file, self.gene_set)
        object.__setattr__(self, "genes", tuple(dict.fromkeys(text_list(names))))

    def find(self, names: GeneNames) -> Found:
        return _find(self.genes, *map(tuple, names))

    def select(self, train: Training, size: int) -> Indices:
        if train.names is None:
            raise ValueError("needs the genes' names")
        return self.find(train.names).columns[:size]


@lru_cache(16)  # every fold asks
def _find(wanted: tuple[str, ...], *spellings: tuple[str, ...]) -> Found:
    columns: dict[str, Indices] = {}
    notes = []
    for names in dict.fromkeys(spellings):
        numbers, distinct = pd.factorize(np.array(names, object))
        left = [name for name in wanted if name not in columns]
        places, remarks = match_genes(left, distinct)
        for name, place in zip(left, places, strict=True):
            if place >= 0:
                columns[name] = np.flatnonzero(numbers == place)
        notes += remarks
    ordered = dict.fromkeys(column for name in wanted for column in columns.get(name, ()))
    return Found(np.array(list(ordered), np.int64), [n for n in wanted if n not in columns], notes)


def _read(file: Path, gene_set: str | None) -> list[str]:
    if is_gmt := extension(file) == ".gmt":
        with open_text(file) as text:
            page = list(split_rows(text, "\t"))
    else:
        page = formats.read_pages(file, None)[0]
    rows = [[cell.strip() for cell in row.cells] for row in page]
    rows = [cells for cells in rows if any(cells) and not cells[0].startswith(("#", ">"))]
    if not rows:
        raise InputError("It names no genes.")
    if is_gmt:
        sets = {cells[0]: list(filter(None, cells[2:])) for cells in rows}
        if gene_set is None and len(sets) > 1:
            raise InputError(f"It has several sets. {one_of('gene_set', sets, 'selector')}")
        if gene_set is not None and gene_set not in sets:
            raise unknown("gene set", gene_set, sets)
        return sets[gene_set or rows[0][0]]
    for column, heading in enumerate(rows[0]):
        if _HEADING.fullmatch(heading):
            return [cells[column] for cells in rows[1:] if any(cells[column : column + 1])]
    words = (word for cells in rows for cell in cells for word in re.findall(r"[^\s,;]+", cell))
    # A whole number may be a gene's id. Any other is a weight.
    return [word for word in words if word.isdigit() or not vocabulary.is_number(word)]
