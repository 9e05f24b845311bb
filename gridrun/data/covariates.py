"""Fields as covariates: a column for a number, and one for each level of a category."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gridrun.arrays import Matrix, Strings
from gridrun.core.errors import InputError, some
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary
from gridrun.data.tables.impostors import in_same_order
from gridrun.data.tables.limits import MAX_MAGNITUDE
from gridrun.data.tables.raw import as_text

Levels = dict[str, list[str]]  # by field. A number has none

_MOST_CODES = 10  # more different numbers than this are measurements, not names of categories
_SAMPLES_PER_COLUMN = 4
_SAME_ORDER = 0.99  # a rank correlation
_COPYING_ERRORS = 0.03  # of the samples outside the largest class


def known(values: Strings) -> Strings:
    """Empty text for a gap, however it was written, and one spelling for each number."""

    def tidy(text: str) -> str:
        if vocabulary.is_unknown(text):
            return ""
        return as_text(float(text)) if text.endswith(".0") and vocabulary.is_number(text) else text

    spellings = {text: tidy(" ".join(text.split())) for text in set(values)}
    return np.array([spellings[text] for text in values], object)


def levels_of(values: Strings, categorical: bool = False) -> list[str]:
    """The categories among `known` values, or none if all are numbers."""
    levels = sorted(set(values) - {""})
    return levels if categorical or not all(map(vocabulary.is_number, levels)) else []


def covariate_levels(dataset: Dataset) -> Levels:
    return {
        name: levels_of(known(values), name in dataset.categorical)
        for name, values in dataset.covariate_fields.items()
    }


def as_columns(sheet: Mapping[str, Strings], levels: Levels) -> Matrix | None:
    """Samples × columns, with NaN for a gap. None if there are no covariates."""
    if lacking := [name for name in levels if name not in sheet]:
        raise InputError(
            f"The model needs the covariates {some(levels, 20)}, and the data lacks "
            f"{some(lacking)}. Give them as columns of the table or of its sample sheet."
        )
    parts = [_columns(name, known(sheet[name]), levels[name]) for name in levels]
    return np.hstack(parts) if parts else None


def column_names(levels: Levels) -> list[str]:
    return [f"{name}{level and '='}{level}" for name in levels for level in levels[name] or [""]]


def _columns(name: str, values: Strings, levels: list[str]) -> Matrix:
    given = sorted(set(values) - {""})
    if odd := [v for v in given if (v not in levels if levels else not _is_measurement(v))]:
        wanted = f"one of {some(levels)}" if levels else "a number"
        raise InputError(
            f"The covariate {name!r} must be {wanted}, not {some(map(repr, odd), 4)}. "
            "Correct that, or leave it empty."
        )
    gaps = (values == "")[:, None]
    if levels:
        return np.where(gaps, np.nan, values[:, None] == np.array(levels, object))
    return np.where(gaps, "nan", values[:, None]).astype(float)


def _is_measurement(text: str) -> bool:
    return bool(vocabulary.is_number(text)) and abs(float(text)) <= MAX_MAGNITUDE


def check_covariates(dataset: Dataset) -> list[str]:
    """Refuse covariates that cannot be used, and return a note on how the rest were read."""
    levels, readings = covariate_levels(dataset), []
    for name, written in dataset.covariate_fields.items():
        values = known(written)
        if len(distinct := set(values) - {""}) < 2:
            raise InputError(f"The covariate {name!r} does not vary: leave it out.")
        is_measured = sum(map(_is_measurement, distinct)) > _MOST_CODES
        if not levels[name] or (is_measured and name not in dataset.categorical):
            _columns(name, values, [])  # refuses a word among measurements, such as ">89"
        _check_spelling(name, levels[name])
        if _copies(values, not levels[name], dataset):
            raise InputError(
                f"The covariate {name!r} gives the outcome away, so it cannot help to predict it. "
                "Leave it out of dataset.covariates."
            )
        gaps = f", {n} missing" if (n := np.count_nonzero(values == "")) else ""
        readings.append(f"{name} ({'/'.join(levels[name]) or 'a number'}{gaps})")
    widths = {name: max(len(each) - 1, 1) for name, each in levels.items()}
    if _SAMPLES_PER_COLUMN * sum(widths.values()) > len(dataset.samples):
        name, width = Counter(widths).most_common(1)[0]
        raise InputError(
            f"The covariates need {sum(widths.values())} coefficients ({name!r} has {width}), and "
            f"each needs {_SAMPLES_PER_COLUMN} of the {len(dataset.samples)} samples. "
            "Use fewer, or merge levels."
        )
    return [f"Covariates: {'; '.join(readings)}."] if readings else []


def _check_spelling(name: str, levels: list[str]) -> None:
    first_seen: dict[str, str] = {}
    for level in levels:
        if (other := first_seen.setdefault(level.casefold(), level)) != level:
            raise InputError(f"Are {other!r} and {level!r} one {name}? If so, spell them alike.")


def _copies(values: Strings, is_number: bool, dataset: Dataset) -> bool:
    """Whether the values give the class, the event, the time or the target away."""
    given = values != ""
    values = values[given].astype(float) if is_number else values[given]
    return any(
        is_number and bool(in_same_order(values[:, None], part, _SAME_ORDER))
        if part.dtype.kind == "f"
        else _names_classes(values, is_number, part)
        for part in dataset.outcome.take(given).columns().values()
    )


def _names_classes(values: np.ndarray, is_number: bool, classes: np.ndarray) -> bool:
    """Whether the values name the classes nearly without fault, or cut them without any."""
    table = pd.crosstab(values, classes)
    counts = table.to_numpy()
    n_others, errors = counts.sum() - counts.sum(axis=0).max(), counts.sum() - counts.max(1).sum()
    if n_others < 3 or errors > _COPYING_ERRORS * n_others:
        return False
    in_ranges = np.count_nonzero(np.diff(counts.argmax(axis=1))) < counts.shape[1]
    if is_number and in_ranges and not errors:
        return counts.sum() >= 20 or 2 * len(counts) <= counts.sum()  # fewer can be so by chance
    return 3 * len(counts) <= counts.sum()
