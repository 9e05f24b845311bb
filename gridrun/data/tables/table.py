"""The options that a reader takes (`Reading`) and the `Table` that it returns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gridrun.arrays import Mask, Matrix, Strings
from gridrun.core.errors import InputError, one_of, unknown
from gridrun.core.method import check
from gridrun.data.collapse import Collapse
from gridrun.data.genes import plainest
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.vocabulary import loose_id

Orientation = Literal["samples_in_rows", "genes_in_rows"]
Fields = dict[str, Strings]  # facts by name, with one value for each sample or each gene


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options that bear on how a file is read, and hints from other files."""

    roles: Roles = field(default_factory=Roles)
    orientation: Orientation | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    matrix: str | None = None
    pseudobulk: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet_ids: frozenset[str] = frozenset()  # the `loose_id` of every cell of the sample sheet
    known_genes: frozenset[str] = frozenset()  # each by its name and its `plainest` spelling
    known_matrix: str | None = None  # a model's `matrix`, which is read if the file has it
    sheets: tuple[Path, ...] = ()  # files beside the samples' own that hold no expression
    sample: str = "sample1"  # its name, if the file holds one sample
    pooled: bool = False  # whether the file is one sample's, even if it holds many cells

    def __post_init__(self) -> None:
        check("dataset.orientation", self.orientation, Orientation | None)
        check("dataset.decimal", self.decimal, Literal["point", "comma"] | None)

    def count_listed(self, names: Iterable[str]) -> int:
        """How many of the names the sample sheet has."""
        return len(self.sheet_ids.intersection(map(loose_id, names))) if self.sheet_ids else 0

    def count_known(self, names: Strings) -> int:
        """About how many of the names are those of known genes, in any spelling."""
        if not (known := self.known_genes):
            return 0
        spread = names[:: len(names) // 500 + 1]  # respelling is slow, and a few will tell
        return max(len(known.intersection(spelt)) for spelt in (names, map(plainest, spread)))


@dataclass(eq=False, kw_only=True)
class Table:
    """Expression and the metadata from its file, before a label is chosen."""

    expression: Matrix  # or sparse, until its cells are summed
    samples: Strings | None = None
    genes: Strings | None = None
    symbols: Strings | None = None
    collapse: Collapse | None = None
    sheet: Fields = field(default_factory=dict)
    measure: str | None = None  # what the values are, where the file has several kinds
    label: str | None = None  # the field that the file itself declares to be the label
    group: str | None = None  # the field that must be the group, unless another is named
    candidates: list[str] | None = None  # the fields that could be the label, if not any of them
    disputed: dict[str, str] = field(default_factory=dict)  # why these fields may not be used
    coded: list[str] = field(default_factory=list)  # genes whose values look like class codes
    categorical: tuple[str, ...] = ()  # fields whose numbers are names of categories
    keep: tuple[str, ...] | None = ()  # names that are genes, however they look; None for all
    orientation: Orientation = "samples_in_rows"
    notes: list[str] = field(default_factory=list)


def add_field(fields: Fields, name: str, values: Strings) -> str:
    """Add a field, numbered if its name is taken, and return the name that it got."""
    unique, repeat = name, 0
    while unique in fields:
        repeat += 1
        unique = f"{name}.{repeat}"
    fields[unique] = values
    return unique


def leave_out(table: Table, names: Iterable[str]) -> Table:
    """Remove the named genes and samples from a table."""
    if not (unwanted := list(names)):
        return table
    genes, samples = (np.array([]) if own is None else own for own in (table.genes, table.samples))
    for name in sorted(set(unwanted).difference(genes, samples)):
        raise unknown("gene or sample", name, [*genes, *samples])
    if table.genes is not None:
        keep_genes(table, ~np.isin(table.genes, unwanted))
    if table.samples is not None:
        kept = ~np.isin(table.samples, unwanted)
        table.expression, table.samples = table.expression[kept], table.samples[kept]
        table.sheet = {name: values[kept] for name, values in table.sheet.items()}
    return table


def keep_genes(table: Table, kept: Mask) -> None:
    table.expression = table.expression[:, kept].copy()  # the copy is in row order
    table.genes = None if table.genes is None else table.genes[kept]
    table.symbols = None if table.symbols is None else table.symbols[kept]


def is_categorical(values: Iterable[str]) -> bool:
    """Whether values sort the samples into a few sets, as labels do."""
    given = list(filter(None, values))
    return 2 <= len(set(given)) <= max(min(0.75 * len(given), 20), min(len(given) / 2, 200))


def is_counter(values: Strings) -> bool:
    return list(values[:3]) in (["0", "1", "2"], ["1", "2", "3"])


def as_matrix(values: Any) -> Matrix:
    """A dense matrix of floats from any kind of array."""
    if len(values.shape) != 2:
        raise InputError(f"Expression must be a matrix, not of shape {values.shape}.")
    check_size(int(values.shape[0]) * int(values.shape[1]))
    dense = values.toarray() if hasattr(values, "toarray") else values
    if np.iscomplexobj(dense):
        raise InputError("Expression must be real numbers, not complex ones.")
    try:
        return np.ascontiguousarray(dense, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expression must be numbers: {error}.") from error


def field_name(table: Table, role: str, name: str) -> str:
    """The field that an option names, which is refused if a sample's rows differ in it.

    Case, spaces and underscores need not agree, and `sex` finds `Characteristics[sex]` or
    `demographic.sex`.
    """

    def plain(text: str) -> str:
        return text.lower().replace("_", " ")

    alike = (
        [name] * (name in table.sheet)
        or [field for field in table.sheet if plain(field) == plain(name)]
        or [field for field in table.sheet if plain(name) in re.split(r"[.\[\]]", plain(field))]
    )
    if not alike:
        raise unknown(f"{role} column", name, table.sheet)
    if any((table.sheet[other] != table.sheet[alike[0]]).any() for other in alike):
        option = "covariates" if role == "covariate" else role
        raise InputError(f"Which {name!r} is meant? {one_of(option, alike)}")
    if alike[0] in table.disputed:
        raise InputError(table.disputed[alike[0]])
    return alike[0]
