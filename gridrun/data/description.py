"""What the cube keeps of the sheet: the positive class, the covariates, and a summary."""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any

import numpy as np

from gridrun.arrays import Mask, Strings
from gridrun.core.errors import InputError, some, unknown
from gridrun.core.outcome import Classes
from gridrun.data.covariates import covariate_levels, known, levels_of
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary

NO_FIELDS: dict[str, Any] = {"positive": None, "covariates": {}, "characteristics": None}

_MOST_FIELDS, _MOST_LEVELS, _MOST_CODES, _MOST_CLASSES = 30, 12, 5, 8
_is_reference = re.compile(
    r"(non?|not|neg|negative|controls?|ctrl|normal|healthy|benign|false|wt|wild.?type|alive)"
    r"([\W_].*)?|non.+|.+[\W_](neg|negative|controls?|normal)|.*-",
    re.IGNORECASE,
).fullmatch


def checked_positive(dataset: Dataset) -> Dataset:
    """Refuse a positive class that is not one of two."""
    if dataset.positive is None:
        return dataset
    names = getattr(dataset.outcome, "names", ())
    if len(names) != 2:
        keep = f", or keep two of {some(names)} with dataset.classes" if names else ""
        raise InputError(
            f"dataset.positive takes two classes, and {dataset.name} has {len(names) or 'none'}. "
            f"Leave it out{keep}."
        )
    if dataset.positive not in names:
        raise unknown("class", dataset.positive, names)
    return dataset


def likely_positive(names: Sequence[str]) -> int:
    """Of two classes the second, unless it alone is named like a control."""
    return 0 if _is_reference(names[1]) and not _is_reference(names[0]) else 1


def described(dataset: Dataset) -> dict[str, Any]:
    """The keys of `NO_FIELDS`."""
    return {
        "positive": dataset.positive,
        "covariates": covariate_levels(dataset),
        "characteristics": _characteristics(dataset),
    }


def _characteristics(dataset: Dataset) -> list[list[str]] | None:
    """Rows of text, the first of which heads the columns: all samples, and each class."""
    sets, outcome = {"All": np.ones(len(dataset.samples), bool)}, dataset.outcome
    if isinstance(outcome, Classes) and len(outcome.names) <= _MOST_CLASSES:
        sets |= {f"Class {name}": outcome.values == n for n, name in enumerate(outcome.names)}
    names = dict.fromkeys([*dataset.covariates, *filterfalse(_is_id, dataset.sheet)])
    fields = ([*_rows(n, known(dataset.sheet[n]), [*sets.values()], dataset)] for n in names)
    rows = [row for own in islice(filter(None, fields), _MOST_FIELDS) for row in own]
    sizes = ["Samples", "", *(f"{members.sum():,}" for members in sets.values())]
    return [["Field", "Value", *sets], sizes, *rows] if rows else None


def _is_id(name: str) -> bool:
    return bool(vocabulary.is_id(name) or vocabulary.is_index(name) or vocabulary.is_patient(name))


def _rows(name: str, values: Strings, sets: list[Mask], dataset: Dataset) -> Iterator[list[str]]:
    distinct, gaps = set(values) - {""}, values == ""
    levels = levels_of(values, name in dataset.categorical or len(distinct) <= _MOST_CODES)
    too_many = len(levels) > min(_MOST_LEVELS, len(values) / 2)  # they could name patients
    if len(distinct) < 2 or (too_many and name not in dataset.covariates):
        return
    if not levels:
        medians = (_median(values[members & ~gaps].astype(float)) for members in sets)
        yield [name, "median (quartiles)", *medians]
    for level in [*levels, *[""] * bool(gaps.any())]:
        found = (values[members] == level for members in sets)
        yield [name, level or "missing", *(f"{f.sum():,} ({f.mean():.0%})" for f in found)]


def _median(numbers: np.ndarray) -> str:
    if not len(numbers) or not np.isfinite(numbers).all():
        return "–"
    quartiles = np.quantile(numbers, [0.25, 0.5, 0.75])
    decimals = max(0, 2 - int(np.floor(np.log10(abs(quartiles).max() or 1))))
    low, middle, high = (f"{q:,.{decimals}f}" for q in quartiles)
    return f"{middle} ({low} to {high})"
