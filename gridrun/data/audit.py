"""Checks for what could make a data set look easier to classify than it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings
from gridrun.data import vocabulary
from gridrun.data.dataset import Dataset
from gridrun.errors import some

_NUMBERED_NAME = re.compile(r"[A-Za-z]+[-_ ]?\d+")


def audit(dataset: Dataset) -> list[str]:
    """One sentence for each finding."""
    return [
        *_repeated_samples(dataset),
        *_label_copies(dataset),
        *_covariates(dataset),
        *_patient_columns(dataset),
        *_confounded_batches(dataset),
        *_sparse_samples(dataset),
    ]


def identical_rows(expression: Matrix) -> list[list[int]]:
    """The sets of two or more rows that are equal throughout, missing values included."""

    def split(rows: list[int], step: int) -> list[list[int]]:
        by_values = defaultdict(list)
        for row in rows:
            values = expression[row, ::step] + 0.0  # turns -0.0 into 0.0
            values[np.isnan(values)] = np.nan
            by_values[values.tobytes()].append(row)
        return [equal for equal in by_values.values() if len(equal) > 1]

    # A few genes tell nearly all samples apart, and a few hundred nearly all the rest.
    glimpse = np.nan_to_num(expression[:, :: expression.shape[1] // 8 + 1]) + 0.0
    prints = glimpse.view(np.uint64).sum(axis=1)
    _, kinds, counts = np.unique(prints, return_inverse=True, return_counts=True)
    alike = split(np.flatnonzero(counts[kinds] > 1).tolist(), expression.shape[1] // 256 + 1)
    return sorted(equal for rows in alike for equal in split(rows, 1))


def inseparable(dataset: Dataset) -> Indices | None:
    """A number for each sample, shared by those of one group and those that are identical.

    None where every sample stands alone.
    """
    n_samples = len(dataset.labels)
    groups = np.arange(n_samples) if dataset.groups is None else dataset.groups
    numbers = np.unique(groups, return_inverse=True)[1]
    for rows in identical_rows(dataset.expression):
        numbers[np.isin(numbers, numbers[rows])] = numbers[rows].min()
    distinct, numbers = np.unique(numbers, return_inverse=True)
    return numbers if len(distinct) < n_samples else None


def apparent_scale(expression: Matrix) -> str:
    """A guess at what the values are, from an even spread of them."""
    values = expression[:: len(expression) // 50 + 1, :: expression.shape[1] // 2000 + 1]
    values = values[~np.isnan(values)]
    if not len(values):
        return "unknown"
    low, high, whole = values.min(), values.max(), (values == values.round()).all()
    if whole and high - low < 10:
        return "discrete levels"
    if whole and low >= 0:
        return "counts"
    if low >= 0 and high <= 1:
        return "fractions"
    if max(high, -low) > 50 or (low >= 0 and values.mean() > 1.4 * np.median(values) > 0):
        return "linear"
    return "logarithmic or standardised" if np.quantile(values, 0.1) < 0 else "logarithmic"


def _repeated_samples(dataset: Dataset) -> Iterator[str]:
    def named(sets: list[list[int]]) -> str:
        return some((" = ".join(dataset.samples[rows[:4]]) for rows in sets), 4)

    if copies := identical_rows(dataset.expression):
        yield f"Some samples are identical, and so stay in the same fold: {named(copies)}."
    if clashes := [rows for rows in copies if len(set(dataset.labels[rows])) > 1]:
        yield f"Some identical samples have different labels: {named(clashes)}."
    repeated = [name for name, count in Counter(dataset.samples).items() if count > 1]
    if repeated and dataset.groups is None:
        names = some(repeated, 4)
        yield f"Some sample ids repeat ({names}); if they are patients, set dataset.group."


def _label_copies(dataset: Dataset) -> Iterator[str]:
    """Genes with next to no spread within any class, more so than chance would give."""
    X, y = dataset.expression, dataset.y
    members = [np.flatnonzero(y == code) for code in range(y.max() + 1)]
    spare = len(y) - len(members)
    if len(members) < 2 or not spare:
        return
    firsts = X[[rows[0] for rows in members]]
    gap = np.fmax.reduce(firsts) - np.fmin.reduce(firsts)
    tolerance = 0.02 if spare >= 18 else 0.0  # few samples can be that close by chance
    suspects = np.flatnonzero(gap > 0)
    ties = 0.0
    for first, rows in zip(firsts, members, strict=True):
        ties = max(ties, np.mean(X[rows[-1]] == first) * (len(rows) > 1))
        for start in (1, 3):  # two samples clear most genes
            others = X[np.ix_(rows[start : 3 if start == 1 else None], suspects)]
            apart = np.abs(others - first[suspects]) > 3 * tolerance * gap[suspects]
            suspects = suspects[~apart.any(axis=0)]
    suspects = suspects[np.isnan(X[:, suspects]).mean(axis=0) < 0.2]
    if len(suspects) and X.shape[1] * min(ties, 0.5) ** spare < 1:
        yield (
            f"The values of {some(dataset.genes[suspects], 4)} copy the label, which makes any "
            "accuracy too good; unless that is biology, leave them out with dataset.ignore."
        )


def _covariates(dataset: Dataset) -> Iterator[str]:
    """Whole numbers at either end of genes that have fractions, as ids and clinical scores are."""
    X = dataset.expression[:: len(dataset.labels) // 50 + 1]
    if len(X) < 6 or np.mean(X[:, :: X.shape[1] // 200 + 1] % 1 > 0) < 0.75:
        return

    def is_whole(gene: int) -> bool:
        values = X[~np.isnan(X[:, gene]), gene]
        return bool(np.count_nonzero(values) > 2 and np.ptp(values) and not (values % 1).any())

    genes = range(X.shape[1])
    if odd := sorted({*takewhile(is_whole, genes), *takewhile(is_whole, reversed(genes))}):
        yield (
            f"The values of {some(dataset.genes[odd], 4)} are whole numbers, unlike the rest; "
            "if they are not expression, leave them out with dataset.ignore."
        )


def _patient_columns(dataset: Dataset) -> Iterator[str]:
    if dataset.groups is not None:
        return
    for name, values in dataset.sheet.items():
        counts = Counter(filter(None, values))
        n_units, n_samples = len(counts), counts.total()
        many_small_sets = max(5, n_samples / 6) <= n_units <= 0.75 * n_samples
        like_ids = many_small_sets and all(map(_NUMBERED_NAME.fullmatch, counts))
        like_ids &= not vocabulary.is_batch(name) and not vocabulary.is_phenotype(name)
        if 2 < n_units < n_samples and (vocabulary.is_patient(name) or like_ids):
            yield (
                f"The column {name!r} looks like a patient id ({n_units} values for {n_samples} "
                f"samples); set dataset.group={name} so that none is both trained and tested on."
            )


def _confounded_batches(dataset: Dataset) -> Iterator[str]:
    for name, values in dataset.sheet.items():
        known = values != ""
        if vocabulary.is_batch(name) and known.any():
            strength = _association(values[known], dataset.labels[known])
            if strength >= 0.5:
                yield (
                    f"The column {name!r} is confounded with the label (Cramér’s V "
                    f"{strength:.2f}), so a classifier may learn the batch and not the biology."
                )


def _association(left: Strings, right: Strings) -> float:
    """Cramér's V, or 0 where chi-squared is within three standard deviations of chance."""
    rows, columns = (np.unique(values, return_inverse=True)[1] for values in (left, right))
    if 2 * (rows.max() + 1) > len(rows):  # ids, not batches
        return 0.0
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    chi2 = ((table - expected) ** 2 / expected).sum()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    if not freedom or chi2 <= freedom + 3 * np.sqrt(2 * freedom):
        return 0.0
    return float(np.sqrt(chi2 / len(rows) / (min(table.shape) - 1)))


def _sparse_samples(dataset: Dataset) -> Iterator[str]:
    spread = dataset.expression[:, :: len(dataset.genes) // 500 + 1]
    missing = np.isnan(spread).mean(axis=1)
    if len(sparse := dataset.samples[missing > np.median(missing) + 0.3]):
        yield f"Some samples lack far more values than the rest: {some(sparse, 4)}."
