"""Single cells: keeping a donor's cells together, or summing them to one profile."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse

from gridrun.core.errors import InputError, pasteable, some, unknown
from gridrun.data.tables import vocabulary
from gridrun.data.tables.limits import check_size
from gridrun.data.tables.measures import same_word
from gridrun.data.tables.table import Reading, Table, as_matrix

_CELL = re.compile(r"[ACGT]{12}|^[Cc]ell[-_ ]?\d")
_FEWEST_SOURCES = 4  # fewer values of a field such as `orig.ident` are more often conditions


def dense_unless_summed(values: Any, reading: Reading) -> Any:
    """A matrix of cells × genes as floats. A sparse one stays so if `pseudobulk` will sum it."""
    if not issparse(values):
        return as_matrix(values)
    if reading.pseudobulk:
        return values
    try:
        check_size(values.shape[0] * values.shape[1])
    except InputError as error:
        raise InputError(f"{error} Or sum single cells, as by dataset.pseudobulk=donor") from error
    return as_matrix(values)


def by_donor(table: Table, reading: Reading) -> Table:
    """The table with its cells summed if that is asked for, and with their donors as its groups."""
    if reading.pseudobulk:
        table, field = _summed(table, reading)
        table.group = _donor(table, [field], reading)
    elif _are_cells(table):
        sources = [
            name
            for name, values in table.sheet.items()
            if vocabulary.is_cell_source(name) and len(set(values)) >= _FEWEST_SOURCES
        ]
        if donor := _donor(table, sources, reading):
            table.group = donor
            table.notes.append(
                f"Each cell is a sample, and the cells of one {donor} stay in one fold. For one "
                f"profile of each, which is far quicker, set {pasteable('pseudobulk', donor)}"
            )
    return table


def _are_cells(table: Table) -> bool:
    by_name = table.samples is not None and all(map(_CELL.search, table.samples[:20]))
    return by_name or any(map(vocabulary.describes_cells, table.sheet))


def _donor(table: Table, otherwise: list[str], reading: Reading) -> str | None:
    """The field of patients, or else of `otherwise`, that sorts the samples into fewest sets.

    One with two values comes last, as it may only say whether each is a `case`.
    """
    for names in (filter(vocabulary.is_patient, table.sheet), otherwise):
        sizes = {name: len(set(table.sheet[name])) for name in names if name != reading.roles.label}
        if found := [name for name in sizes if 1 < sizes[name] < len(table.sheet[name])]:
            return min(found, key=lambda name: (sizes[name] == 2, sizes[name]))
    return None


def _summed(table: Table, reading: Reading) -> tuple[Table, str]:
    """One profile for each value of the field, or for each class within it, and that field."""
    named = [reading.pseudobulk, reading.roles.label, reading.roles.group]
    found = [next((name for name in table.sheet if same_word(name, n)), None) for n in named]
    if not (field := found[0]):
        raise unknown("pseudobulk column", reading.pseudobulk, table.sheet)
    cells = pd.DataFrame(table.sheet, dtype=object)
    known = [value for value in set(cells[field]) if value and not vocabulary.is_unknown(value)]
    if not len(cells := cells[cells[field].isin(known)]):
        raise InputError(f"No cell has a {field}.")
    sets = cells.groupby(list(dict.fromkeys(filter(None, found))), sort=False)
    n_cells, n_genes = table.expression.shape
    check_size(sets.ngroups * n_genes)
    places = sets.ngroup(), cells.index
    members = csr_array((np.ones(len(cells)), places), (sets.ngroups, n_cells))
    sums, sizes = as_matrix(members @ table.expression), sets.size().to_numpy()

    stored: Any = table.expression.data if issparse(table.expression) else table.expression
    are_counts = not (stored.ravel()[:1_000_000] % 1 > 0).any()
    notes = [
        f"{'Summed' if are_counts else 'Averaged'} {len(cells):,} cells to {len(sums)} profiles by "
        f"{some(sets.keys)}, of {sizes.min()} to {sizes.max()} cells."
    ]
    if not are_counts:
        notes.append(
            "The values are not counts. If the file has those, name them in dataset.matrix."
        )
    if len(cells) < n_cells:
        notes.append(f"Left out {n_cells - len(cells):,} cell(s) with no {field}.")
    if varying := [name for name, most in sets.nunique().max().items() if most > 1]:
        notes.append(f"These fields differ within a profile, and are left out: {some(varying)}.")
    firsts = sets.head(1).drop(columns=varying)
    names = firsts[field] if firsts[field].is_unique else firsts[sets.keys].agg("_".join, axis=1)
    profiles = replace(
        table,
        expression=sums if are_counts else sums / sizes[:, None],
        samples=names.to_numpy(object),
        sheet={name: values.to_numpy(object) for name, values in firsts.items()},
        candidates=table.candidates and [name for name in table.candidates if name in firsts],
        notes=table.notes + notes,
    )
    return profiles, field
