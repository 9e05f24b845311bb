"""Checks for what could make a data set look easier to classify than it is."""

from collections.abc import Iterator

import numpy as np

from gridrun.core.errors import pasteable, some
from gridrun.data.cohorts import lone_classes
from gridrun.data.copies import merged
from gridrun.data.dataset import Dataset
from gridrun.data.groups import group_numbers, has_many_copies
from gridrun.data.tables.impostors import outcome_copies


def audit(dataset: Dataset) -> list[str]:
    """One sentence for each finding that casts doubt on a result."""
    checks = (_repeated_samples, _perfect_markers, _sparse_samples, _lone_classes)
    return [finding for check in checks for finding in check(dataset)]


def _lone_classes(dataset: Dataset) -> Iterator[str]:
    for cohort, classes in lone_classes(dataset).items():
        yield f"Only {cohort} has class {some(classes)}, so no other cohort confirms its genes."


def _repeated_samples(dataset: Dataset) -> Iterator[str]:
    def named(sets: list[list[int]], sign: str) -> str:
        return some((f" {sign} ".join(dataset.samples[rows[:4]]) for rows in sets), 4)

    if same := dataset.identical:
        yield f"Some samples are identical, and so stay in the same fold: {named(same, '=')}."
    known = merged(group_numbers(dataset), same)
    if near := [rows for rows in dataset.near_copies if np.ptp(known[rows])]:
        outcome = "and so stay in the same fold" if has_many_copies(dataset) else "though few"
        yield f"Some samples are near-copies, {outcome}: {named(near, '≈')}."
    if twins := [
        rows for rows in dataset.twins if np.ptp(known[rows]) and sorted(rows) not in near
    ]:
        yield f"Some patients seem to be in two cohorts, and stay in one fold: {named(twins, '≈')}."
    if clashes := [rows for rows in same if len(set(dataset.labels[rows])) > 1]:
        yield f"Some identical samples have different labels: {named(clashes, '=')}."
    if clashes := [rows for rows in near if len(set(dataset.labels[rows])) > 1]:
        yield f"Some near-copies have different labels: {named(clashes, '≈')}."


def _perfect_markers(dataset: Dataset) -> Iterator[str]:
    if len(genes := dataset.genes[outcome_copies(dataset, 0.06)]):
        yield (
            f"The values of {some(genes, 4)} all but equal the label. Set "
            f"{pasteable('ignore', list(genes[:4]))} if it was derived from them."
        )


def _sparse_samples(dataset: Dataset) -> Iterator[str]:
    spread = dataset.expression[:, :: len(dataset.genes) // 500 + 1]
    missing = np.isnan(spread).mean(axis=1)
    if len(sparse := dataset.samples[missing > np.median(missing) + 0.3]):
        yield f"Some samples lack far more values than the rest: {some(sparse, 4)}."
