"""Facts about the samples that predict the label, so that genes may be standing in for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from gridrun.arrays import Indices, Strings, Vector, row_blocks
from gridrun.data.dataset import Dataset
from gridrun.data.tables import vocabulary

UNKNOWN = -1
_FALSE_ALARMS = 0.01  # for a data set, over all its fields
_LEAST_GAIN = 0.2  # of the way from guessing to a perfect score
_FEWEST_GENES = 50  # in a smaller table, the markers themselves move a sample's total
_MOST_KEPT = 20


class Confounder(NamedTuple):
    field: str
    levels: Indices  # a number for each sample, or UNKNOWN
    accuracy: float  # balanced, of predicting each sample's class from the others of its level
    predicts: str = "the label"

    def __str__(self) -> str:
        return (
            f"{self.field!r} alone predicts {self.predicts}, with a balanced accuracy of "
            f"{self.accuracy:.1%}."
        )


def find_confounders(dataset: Dataset, groups: Indices | None) -> list[Confounder]:
    """Judge every field of the sheet, and each sample's total, by its values. Strongest first."""
    y = dataset.y
    units = np.arange(len(y)) if groups is None else groups
    codings = list(_codings(dataset))
    alpha = _FALSE_ALARMS / max(len(codings), 1)
    found: dict[str, Confounder] = {}
    for field, levels in codings:
        # A patient's samples of one level and class are one piece of evidence.
        _, level, label = np.unique(np.array([units, levels, y])[:, levels != UNKNOWN], axis=1)
        table = pd.crosstab(level, label).to_numpy()
        if min(table.shape) < 2 or _p_value(table) > alpha:
            continue
        accuracy, chance = _accuracy(table), 1 / table.shape[1]
        bar = found[field].accuracy if field in found else chance + _LEAST_GAIN * (1 - chance)
        if accuracy > bar:
            found[field] = Confounder(field, levels, accuracy, dataset.kind.coarsely)
    return sorted(found.values(), key=lambda confounder: -confounder.accuracy)[:_MOST_KEPT]


def _codings(dataset: Dataset) -> Iterator[tuple[str, Indices]]:
    """Each field as levels. Numbers and dates are tried both as names and as ranges."""
    for name, values in dataset.sheet.items():
        if name in dataset.covariates:  # the genes are judged by what they add to it
            continue
        if vocabulary.is_endpoint(name) and not len(dataset.classes):  # another outcome
            continue
        if not _is_id(name, values, dataset) and not _spells_the_label(values, dataset.labels):
            levels = pd.factorize(np.where(values == "", None, values))[0]  # type: ignore[call-overload]
            if 2 * (levels.max() + 1) <= np.count_nonzero(levels != UNKNOWN):
                yield name, levels
            if levels.max() >= 4 and (numbers := _as_numbers(values)) is not None:
                yield name, _ranges(numbers, dataset.y)
    if len(dataset.genes) >= _FEWEST_GENES and dataset.redraw is None:
        blocks = list(row_blocks(dataset.expression))
        totals = np.concatenate([np.nansum(rows, axis=1) for rows in blocks])
        zeros = np.concatenate([(rows == 0).mean(axis=1) for rows in blocks])
        if totals.std() > 0.005 * abs(totals.mean()):  # or they differ only by rounding, as in TPM
            yield "sample total", _ranges(_within(totals, dataset.cohort), dataset.y)
        if zeros.mean() > 0.01:
            yield "share of zeros", _ranges(_within(zeros, dataset.cohort), dataset.y)


def _within(values: Vector, cohort: Indices | None) -> Vector:
    """As ranks within each cohort, whose own level no score depends on."""
    return values if cohort is None else pd.Series(values).groupby(cohort).rank(pct=True).to_numpy()


def _is_id(name: str, values: Strings, dataset: Dataset) -> bool:
    if len(set(values)) < len(values):
        return np.array_equal(values, dataset.groups)  # type: ignore[arg-type]
    return vocabulary.is_id(name) or vocabulary.is_index(name)


def _spells_the_label(values: Strings, labels: Strings) -> bool:
    """Whether every value contains its label, as GEO titles do. Labels like A or 1 don't count."""
    pairs = zip(values, labels, strict=True)
    return all(len(label) > 2 and label.lower() in value.lower() for value, label in pairs)


def _as_numbers(values: Strings) -> Vector | None:
    """Numbers or dates, with NaN for the rest. None unless most values are one or the other."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    half = np.count_nonzero(values != "") / 2
    if np.isfinite(numbers).sum() <= half:
        dated = pd.Series(values).str.contains(r"\d[-/. ]\w+[-/., ]+\d|\w{3} +\d+,? \d{4}")
        dates = pd.to_datetime(pd.Series(values)[dated], errors="coerce", format="mixed", utc=True)
        numbers = dates.rank().reindex(range(len(values))).to_numpy(float)
    return numbers if np.isfinite(numbers).sum() > half else None


def _ranges(numbers: Vector, y: Indices) -> Indices:
    """Cut numbers into two ranges per class, at quantiles that weight the classes equally."""
    known = np.isfinite(numbers)
    numbers, y = numbers[known], y[known]
    shares = np.linspace(0, 1, 2 * len(np.unique(y)) + 1)[1:-1] - 1e-9
    cuts = np.quantile(numbers, shares, weights=1 / np.bincount(y)[y], method="inverted_cdf")
    levels = np.full(len(known), UNKNOWN)
    levels[known] = np.searchsorted(cuts, numbers)
    return levels


def _p_value(table: Indices) -> float:
    """Of Pearson's chi-squared. scipy.stats has it, but would add half a second to every run."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(chdtrc(freedom, ((table - expected) ** 2 / expected).sum()))


def _accuracy(table: Indices) -> float:
    """Each sample is left out, and gets the class that has the largest share in its level."""
    sizes, recalls = table.sum(axis=0), []
    for label, left_out in enumerate(np.eye(len(sizes))):
        shares = (table - left_out) / np.maximum(sizes - left_out, 1)
        winners = shares == shares.max(axis=1, keepdims=True)
        recalls.append(table[:, label] @ (winners[:, label] / winners.sum(axis=1)) / sizes[label])
    return float(np.mean(recalls))
