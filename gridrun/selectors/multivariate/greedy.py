"""The forward search of mRMR, and the measures of redundancy between genes that it uses."""

import heapq
from math import log
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.training import Training, between_classes, shared, spreads
from gridrun.kernels.jit import inlined, kernel, summing_kernel
from gridrun.selectors.base import best_first
from gridrun.selectors.statistics.bins import Bins
from gridrun.selectors.statistics.information import information

_LEAST_DIVISOR = 1e-4  # Peng's


class Correlated(NamedTuple):
    """Genes whose redundancy is the magnitude of their correlation."""

    unit: Matrix


class Gaussian(NamedTuple):
    """Genes whose redundancy is the information that their correlation implies."""

    unit: Matrix


Genes = Bins | Correlated | Gaussian


def greedy_paths(
    genes: Genes, relevance: Vector, size: int, max_steps: int, divide: bool, n_paths: int = 1
) -> Indices:
    """Paths × size. Each starts from the next most relevant gene and never holds another's set.

    A gene's merit is its relevance less, or divided by, its mean redundancy with those taken.
    After `max_steps` the rest follow by their merit at that point, which keeps the time linear.
    """
    order = best_first(relevance, len(relevance))
    n_steps = min(size, max_steps)
    paths = np.empty((min(n_paths, len(order)), size), np.int64)
    for number, path in enumerate(paths):
        merits = _walk(genes, order, relevance[order], divide, paths[: number + 1], n_steps)
        if size > n_steps:
            path[n_steps:] = best_first(merits, size - n_steps)
    return paths


def _redundancy(genes: Genes, one: int, other: int) -> float:
    """Never negative. Exists only inside kernels, where the type of `genes` picks the measure."""
    raise NotImplementedError


@overload(_redundancy, jit_options={"forceinline": True})
def _measure(genes, one, other):  # type: ignore[no-untyped-def]  # Numba compares the signatures
    measures: dict[type, Any] = {
        Bins: lambda genes, one, other: information(genes, one, other),
        Correlated: lambda genes, one, other: abs(correlation(genes.unit, one, other)),
        Gaussian: lambda genes, one, other: gaussian_information(
            correlation(genes.unit, one, other)
        ),
    }
    return measures[genes.instance_class]


@kernel
def _walk(
    genes: Genes, order: Indices, relevance: Vector, divide: bool, paths: Indices, n_steps: int
) -> Vector:
    """Fill the start of the last path. If it is longer, return the merits of the genes to follow.

    Redundancy only adds up, so a partial sum bounds a gene's merit from above. A gene catches up
    with the path only while that bound could still win, and most never do.
    """
    n_genes, path = len(order), paths[-1]
    sums, summed = np.zeros(n_genes), np.zeros(n_genes, np.int64)  # in the order of relevance
    taken, barred_at = np.zeros(n_genes, np.bool_), np.zeros(n_genes, np.int64)
    merits = np.full(n_genes, -np.inf)
    leading = [-np.inf] * max(len(path) - n_steps, 1)  # a heap of the merits that would follow
    path[0] = order[len(paths) - 1]
    for step in range(1, min(n_steps + 1, len(path))):
        taken[path[step - 1]] = True
        best, winner, share = -np.inf, -1, 1 / step
        for earlier in range(len(paths) - 1 if step < n_steps else 0):
            gene = _only_one_missing(paths[earlier, : step + 1], taken)
            if gene >= 0:
                barred_at[gene], winner = step, gene  # wins only if all others are barred too
        for place in range(n_genes):
            if not divide and relevance[place] < best:
                break
            merit = _merit(relevance[place], sums[place] * share, divide)
            gene = order[place]
            if merit < best or taken[gene] or barred_at[gene] == step:
                continue
            while merit >= best and summed[place] < step:
                sums[place] += _redundancy(genes, gene, path[summed[place]])
                summed[place] += 1
                merit = _merit(relevance[place], sums[place] * share, divide)
            if step == n_steps:
                merits[gene] = merit
                heapq.heappushpop(leading, merit)
                best = leading[0]
            elif merit > best or (merit == best and gene < winner):
                best, winner = merit, gene
        path[step] = winner
    return merits


@inlined
def _merit(relevance: float, redundancy: float, divide: bool) -> float:
    return relevance / (redundancy + _LEAST_DIVISOR) if divide else relevance - redundancy


@kernel
def _only_one_missing(genes: Indices, taken: Mask) -> int:
    """The one gene among these that is not taken, or -1 if there are more."""
    missing = -1
    for place in range(len(genes) - 1, -1, -1):
        if not taken[genes[place]]:
            if missing >= 0:
                return -1
            missing = genes[place]
    return missing


@shared
def unit_genes(train: Training) -> Matrix:
    """Genes × samples, centred and of length 1, so that dot products are correlations."""
    unit = np.empty(train.X.T.shape)
    _standardise(train.X, between_classes(train).grand_mean, spreads(train) ** -0.5, unit)
    return unit


@summing_kernel
def correlation(unit: Matrix, one: int, other: int) -> float:
    total = 0.0
    for sample in range(unit.shape[1]):
        total += unit[one, sample] * unit[other, sample]
    return total


@inlined
def gaussian_information(rho: float) -> float:
    """The mutual information of two normal variables, in nats, kept finite for a perfect pair."""
    return -0.5 * log(max(1 - rho * rho, 1e-12))


@kernel
def _standardise(X: Matrix, mean: Vector, scale: Vector, unit: Matrix) -> None:
    for gene in range(X.shape[1]):
        centre, factor = mean[gene], scale[gene]
        for row in range(len(X)):
            unit[gene, row] = (X[row, gene] - centre) * factor
