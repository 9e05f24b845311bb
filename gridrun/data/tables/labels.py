"""From a table to a data set: its outcome, groups, cohorts and covariates."""

from dataclasses import replace
from functools import partial
from itertools import repeat
from unicodedata import normalize

import numpy as np

from gridrun.arrays import Mask, Matrix, Strings
from gridrun.core.errors import InputError, readable, some
from gridrun.core.outcome import Classes
from gridrun.data.covariates import check_covariates
from gridrun.data.dataset import Dataset
from gridrun.data.groups import find_patients
from gridrun.data.partitions import numbered, stems
from gridrun.data.tables import vocabulary
from gridrun.data.tables.classes import check_classes, check_spelling, choose_label, samples_to_keep
from gridrun.data.tables.dates import date_notes
from gridrun.data.tables.impostors import without_impostors
from gridrun.data.tables.limits import MAX_MAGNITUDE
from gridrun.data.tables.quantities import read_quantity
from gridrun.data.tables.raw import as_text
from gridrun.data.tables.roles import Roles
from gridrun.data.tables.table import Table, field_name

_Read = tuple[Dataset, Mask, list[str]]  # with its rows of the table, and the outcome's fields


def _blank_absent(values: Strings, classes: tuple[str, ...] = ()) -> Strings:
    """Empty text for each value that means unknown, unless it is one of `classes`."""
    distinct = set(values) - {""}
    given = {text for text in distinct if text in classes or not vocabulary.is_unknown(text)}
    if given and all(map(vocabulary.is_number, given)):
        # 1 and 1.0 are one class, but 01 and 1.10 are names.
        same = {text: as_text(float(text)) if text.endswith(".0") else text for text in given}
    else:
        same = {text: normalize("NFC", text).strip() for text in given}
    return np.fromiter(map(same.get, values, repeat("")), object, len(values))


def unlabelled(
    table: Table, name: str, label: str | None = None, classes: tuple[str, ...] = ()
) -> Dataset:
    """Every sample of a table, with an empty label where it has none."""
    n_samples, n_genes = table.expression.shape
    if not n_samples or not n_genes:
        raise InputError(f"The table is empty: {n_samples} samples and {n_genes} genes.")
    samples = _names(table.samples, "sample", n_samples)
    genes = _names(table.genes, "gene", n_genes)
    _check_magnitudes(table.expression, samples, genes)
    labels = table.sheet[label] if label else np.full(n_samples, "", object)
    symbols = table.symbols
    return Dataset(
        name=readable(name),
        expression=table.expression,
        samples=samples,
        genes=genes,
        labels=_blank_absent(labels, classes),
        symbols=None if symbols is None else np.where(symbols == "", genes, symbols),
        collapse=table.collapse,
        sheet={field: values for field, values in table.sheet.items() if field != label},
        notes=(*table.notes, *(date_notes(genes) or date_notes(symbols))),
    )


def _names(given: Strings | None, kind: str, count: int) -> Strings:
    if given is None:
        return np.array([f"{kind}{number}" for number in range(1, count + 1)], object)
    names = given.copy()
    if len(names) != count:
        raise InputError(f"There are {len(names)} {kind} names for {count} {kind}s.")
    nameless = np.flatnonzero(names == "")
    names[nameless] = [f"{kind}{index + 1}" for index in nameless.tolist()]
    return names


def labelled(table: Table, name: str, roles: Roles, is_part: bool = False) -> Dataset:
    """The samples of a table that have a label, with their groups.

    A table that `is_part` of a data set may lack a class, and its covariates need not vary.
    """
    group = roles.group or table.group
    independent = group is not None and group.lower() == "none"
    group, values = (None, None) if independent or not group else _named_groups(table, group)
    covariates = tuple(dict.fromkeys(field_name(table, "covariate", c) for c in roles.covariates))
    cohort = roles.cohort and field_name(table, "cohort", roles.cohort)
    read = partial(_with_classes, is_part=is_part) if roles.kind is Classes else _with_quantity
    dataset, keep, fields = read(table, name, roles, group, cohort, *covariates)
    if cohort in (*fields, *covariates):
        raise InputError(f"{cohort!r} cannot be both the cohort and the outcome or a covariate.")
    if cohort:
        dataset = _with_cohorts(dataset, cohort)
    if group in fields:
        raise InputError(f"{group!r} cannot be both the label and the group.")
    for covariate in set(covariates).difference(dataset.sheet):
        raise InputError(f"{covariate!r} cannot be both the outcome and a covariate.")
    dataset = replace(
        dataset,
        grouping="none" if independent else "named" if group else "found",
        covariates=covariates,
        categorical=table.categorical,
        positive=roles.positive,
    )
    if not is_part:
        dataset = replace(dataset, notes=(*dataset.notes, *check_covariates(dataset)))
    if table.keep is not None:
        dataset = without_impostors(dataset, fields, table.keep)
    if group and values is not None:
        return _grouped(dataset, group, values[keep])
    return dataset if independent else _with_found_patients(dataset, table)


def _with_found_patients(dataset: Dataset, table: Table) -> Dataset:
    for patients in filter(vocabulary.is_patient, table.disputed):
        raise InputError(f"{table.disputed[patients]} Or name another field as dataset.group.")
    if not (found := find_patients(dataset)):
        return dataset
    source = found.option if found.option in dataset.sheet else "the names"
    n_patients = numbered(found.values).max() + 1
    note = (
        f"Grouped {len(dataset.samples)} samples into {n_patients} patients by "
        f"{source} ({some(dict.fromkeys(filter(None, found.values)), 3)}), so that each patient "
        "stays in one fold. Set dataset.group=none if the samples are independent."
    )
    return _grouped(replace(dataset, notes=(*dataset.notes, note)), found.option, found.values)


def _with_classes(
    table: Table, name: str, roles: Roles, *taken: str | None, is_part: bool
) -> _Read:
    label = choose_label(table, roles.label, *taken)
    whole = unlabelled(table, name, label, roles.classes)
    held = tuple(name for name in roles.classes if name in whole.labels) if is_part else ()
    keep, notes = samples_to_keep(whole, table.sheet[label], held or roles.classes)
    check_classes(whole.labels[keep], label)
    if not roles.classes:
        check_spelling(whole.labels[keep])
    return replace(whole.take(keep), notes=(*whole.notes, *notes)), keep, [label]


def _with_quantity(table: Table, name: str, roles: Roles, *taken: str | None) -> _Read:
    whole = unlabelled(table, name)
    fields, labels, notes = read_quantity(table, roles, whole.samples)
    if not (keep := labels != "").any():
        raise InputError(f"No sample has a usable {' and '.join(fields)}.")
    sheet = {field: values for field, values in whole.sheet.items() if field not in fields}
    whole = replace(whole, labels=labels, kind=roles.kind, sheet=sheet)
    return replace(whole.take(keep), notes=(*whole.notes, *notes)), keep, fields


def _with_cohorts(dataset: Dataset, field: str) -> Dataset:
    sheet = dict(dataset.sheet)
    cohorts = _blank_absent(sheet.pop(field))
    if len(lacking := dataset.samples[cohorts == ""]):
        raise InputError(f"{len(lacking)} sample(s) have no {field}: {some(lacking)}. Fill it in.")
    return replace(dataset, cohorts=_spelt_alike(cohorts, field), sheet=sheet)


def _spelt_alike(values: Strings, field: str | None) -> Strings:
    """With one spelling for each value. In a `field`, two spellings are refused."""
    numbers = numbered(values)
    spellings = values[np.unique(numbers, return_index=True)[1]][numbers]
    if field and len(odd := np.flatnonzero(spellings != values)):
        raise InputError(
            f"Are {spellings[odd[0]]!r} and {values[odd[0]]!r} one {field}? If so, spell them "
            "alike. If not, rename one."
        )
    return spellings


def _named_groups(table: Table, group: str) -> tuple[str, Strings]:
    """The field, or the part of a field or of the samples' names, that `dataset.group` names."""
    names = {"sample": _names(table.samples, "sample", len(table.expression))}
    field, _, which = group.rpartition(":")
    if group not in table.sheet and field in (fields := table.sheet | names):
        if not any(values := stems(fields[field], which)):
            raise InputError(f"Names such as {fields[field][0]!r} have no part {which!r}.")
        return group, values
    if group == "sample" and group not in table.sheet:
        return group, names[group]
    group = field_name(table, "group", group)
    return group, table.sheet[group]


def _grouped(dataset: Dataset, group: str, values: Strings) -> Dataset:
    groups, notes = _blank_absent(values), dataset.notes
    spellings = _spelt_alike(groups, group if group in dataset.sheet else None)
    if len(alone := np.flatnonzero(groups == "")):
        spellings[alone] = [f"(no {group} {index + 1})" for index in range(len(alone))]
        notes += (f"{len(alone)} sample(s) have no {group}, and each stands alone.",)
    return replace(dataset, groups=spellings, notes=notes)


def _check_magnitudes(expression: Matrix, samples: Strings, genes: Strings) -> None:
    lowest, highest = np.fmin.reduce(expression, None), np.fmax.reduce(expression, None)
    if max(-lowest, highest) > MAX_MAGNITUDE:
        sample, gene = np.argwhere(np.abs(expression) > MAX_MAGNITUDE)[0]
        value = expression[sample, gene]
        fault = "infinite" if np.isinf(value) else f"{value:g}, and the limit is ±{MAX_MAGNITUDE:g}"
        raise InputError(
            f"The value of gene {genes[gene]!r} in sample {samples[sample]!r} is {fault}. "
            "Correct it, or leave it empty."
        )
