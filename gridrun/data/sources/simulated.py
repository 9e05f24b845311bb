"""Expression-like data of any size, in which the informative genes are known."""

from dataclasses import replace
from typing import Annotated, get_type_hints

import numpy as np

from gridrun.arrays import Indices, Matrix, Strings
from gridrun.core.errors import InputError
from gridrun.core.method import Fraction, NonNegative, Rule, Whole, check
from gridrun.data.dataset import Dataset
from gridrun.data.tables.limits import check_size

Size = Annotated[int, Rule("a whole number from 1 to 5,000,000", lambda n: 1 <= n <= 5_000_000)]
Classes = Annotated[int, Rule("a whole number from 2 to 1,000", lambda n: 2 <= n <= 1000)]
Imbalance = Annotated[float, Rule("a number from 1 to 1,000", lambda ratio: 1 <= ratio <= 1000)]

_BLOCK = 2**16  # values drawn at a time


def simulated(
    *,
    n_samples: Size = 100,
    n_genes: Size = 2000,
    n_informative: Whole = 20,
    n_classes: Classes = 2,
    effect: NonNegative = 1.0,
    imbalance: Imbalance = 1.0,
    correlation: Fraction = 0.3,
    module_size: Size = 10,
    cohort: Whole = 0,
    seed: Whole | None = None,
    positive: str | None = None,
) -> Dataset:
    """Log-scale values whose genes differ in level and spread, and move together in modules.

    Each informative gene is up or down in one class by `effect` standard deviations. These genes
    share modules only with each other, so the rest tell nothing of the class, even jointly.
    `imbalance` is the largest class over the smallest. Another `cohort` is a fresh sample, of any
    size, from the same population.
    """
    check_arguments(simulated, locals())
    check_size(n_samples * n_genes)
    if n_informative > n_genes:
        raise InputError(f"n_informative must be at most n_genes, {n_genes}, not {n_informative}.")
    if n_samples < 2 * n_classes:
        raise InputError(f"{n_classes} classes need n_samples of {2 * n_classes} or more.")

    population = np.random.default_rng([seed or 0, 0])
    level = population.uniform(5, 12, n_genes)
    spread = population.lognormal(-0.7, 0.4, n_genes)
    turn = population.permutation(n_genes)  # the first turns are the informative genes'
    module = np.where(turn < n_informative, turn, turn + -n_informative % module_size)
    module //= module_size
    informative = np.flatnonzero(turn < n_informative)
    shift = effect * population.choice([-1, 1], n_informative)

    random = np.random.default_rng([seed or 0, 1, cohort])
    y = random.permutation(_labels(n_samples, n_classes, imbalance))
    expression = np.empty((n_samples, n_genes))
    step = max(_BLOCK // n_genes, 1)
    for start in range(0, n_samples, step):
        rows, classes = expression[start : start + step], y[start : start + step]
        random.standard_normal(out=rows)
        rows *= np.sqrt(1 - correlation)
        rows += random.normal(0, np.sqrt(correlation), (len(rows), module.max() + 1))[:, module]
        rows[:, informative] += shift * (classes[:, None] == turn[informative] % n_classes)
        rows *= spread
        rows += level
        np.maximum(rows, 0, out=rows)

    dataset = synthetic("simulated", expression, y, informative if effect else informative[:0])
    return replace(dataset, positive=positive)


def synthetic(name: str, expression: Matrix, y: Indices, informative: Indices) -> Dataset:
    """A data set of independent samples, whose samples, genes and classes are named by number."""
    return Dataset(
        name=name,
        expression=expression,
        samples=numbered("sample", len(y)),
        genes=numbered("gene", expression.shape[1]),
        labels=numbered("class", y.max() + 1)[y],
        grouping="none",
        informative=informative,
    )


def _labels(n_samples: int, n_classes: int, imbalance: float) -> Indices:
    """Classes whose sizes fall evenly on a log scale, with two samples in each at least."""
    weights = np.geomspace(imbalance, 1, n_classes)
    spare = np.maximum(n_samples * weights / weights.sum() - 2, 1e-9)
    ends = np.rint(spare.cumsum() / spare.sum() * (n_samples - 2 * n_classes)).astype(int)
    return np.repeat(np.arange(n_classes), 2 + np.diff(ends, prepend=0))


def numbered(prefix: str, count: int) -> Strings:
    """Names from 1 up, padded so that they sort in order."""
    width = len(str(count))
    return np.array([f"{prefix}_{number:0{width}}" for number in range(1, count + 1)], object)


def check_arguments(function: object, arguments: dict[str, object]) -> None:
    annotations = get_type_hints(function, include_extras=True)
    for name, value in arguments.items():
        check(name, value, annotations[name])
