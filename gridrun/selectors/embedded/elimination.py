"""Recursive elimination: fit linear support vector machines, drop the worst gene, and repeat.

Dropping a gene takes its term out of the Gram matrix. The machines then move so little that most
genes cannot have become the worst, and only the others are scored again.

A gene's merit comes from its products with the loads, which are the machines' coefficients scaled
to a fixed total. Its reach is the most that the merit changes when the loads move by one unit.
"""

from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.training import Training, between_classes, spreads
from gridrun.kernels.interior_point import fit_primal, one_versus_one
from gridrun.kernels.jit import kernel, summing_kernel
from gridrun.selectors.embedded.hyperplanes import PATIENCE, fit_dual
from gridrun.selectors.statistics.copies import earlier_copies_first

_PRECISION_LEFT = 1e-3  # the Gram matrix is summed afresh when its trace has shrunk to this share
_ROUNDING = 1e-12
_FITS_BETWEEN_ANCHORS = 8
# Without this floor, a sparse gene that is zero in every support vector would rank first.
_LEAST_SHARE_OF_MEAN = 0.01


class _Sums(NamedTuple):
    """By column, what turns Σ load × expression into a merit. Empty where weights are the merit."""

    p_values: Vector
    least: Vector


def eliminate(train: Training, C: float, n_cold: int, p_values: Vector | None = None) -> Indices:
    """All the columns, last dropped first.

    The worst gene has the least sum of squared weights over the one-versus-one machines or, given
    `p_values`, the greatest product of p and Σ multiplier × expression.

    SMO's answer depends, within its tolerance, on where it starts. The last `n_cold` fits start
    from zero as LIBSVM's do, and the earlier ones, which is quicker, from the fit before.
    """
    by_class = np.argsort(train.y, kind="stable")
    signs = one_versus_one(train.y[by_class])
    # In a table sorted by merit, every gene met would be the worst so far and need scoring.
    columns = np.random.default_rng(0).permutation(train.X.shape[1])
    genes = np.ascontiguousarray(train.X[by_class].T)[columns]
    reaches = np.sqrt(spreads(train)) * (1 if p_values is None else p_values)
    sums = _Sums(np.empty(0), np.empty(0))
    if p_values is not None:
        least = _LEAST_SHARE_OF_MEAN * between_classes(train).grand_mean
        sums = _Sums(p_values, np.where(train.X.min(axis=0) >= 0, least, -np.inf))
    coefficients = np.zeros(signs.shape)

    n_left, solved = len(genes), True
    while n_left > 1 and solved:
        left = genes[:n_left]
        n_left, solved = _drop_genes(
            left, columns, left.T @ left, signs, float(C), coefficients, n_cold, sums, reaches
        )
    for size in range(n_left, 1, -1):
        weights, coefficients = fit_primal(genes[:size].T, signs, C)
        if p_values is None:
            merits = (weights**2).sum(axis=0)
        else:
            loads, kept = np.abs(coefficients).sum(axis=0), columns[:size]
            merits = -p_values[kept] * np.maximum(
                genes[:size] @ loads / loads.sum(), sums.least[kept]
            )
        _swap(genes, columns, int(np.lexsort((-columns[:size], merits))[0]), size - 1)
    return earlier_copies_first(train, columns)


@kernel
def _drop_genes(
    genes: Matrix,
    columns: Indices,
    gram: Matrix,
    signs: Matrix,
    C: float,
    coefficients: Matrix,
    n_cold: int,
    sums: _Sums,
    reaches: Vector,
) -> tuple[int, bool]:
    """Move the worst of `genes` (genes × samples) and their `columns` to the end, one by one.

    Returns how many are left, and whether SMO can go on with them.
    """
    n_left, n = genes.shape
    # A gene's merit is at least its floor less its reach × how far the loads have travelled.
    floors, reach = np.empty(n_left), np.empty(n_left)
    for i in range(n_left):
        floors[i], reach[i] = -np.inf, reaches[columns[i]]
    significance = len(sums.p_values) > 0
    loads = np.zeros((1 if significance else len(signs), n))
    anchor, travelled = loads.copy(), 0.0
    trace = first_trace = _trace(gram)

    while n_left > 1 and trace >= _PRECISION_LEFT * first_trace:
        if n_left <= n_cold:
            coefficients.fill(0.0)
        if not fit_dual(gram, PATIENCE * n_left**2, signs, C, coefficients):
            return n_left, False
        # Summing the distance only every few fits (at anchors) leaves out back-and-forth moves.
        offset = _set_loads(loads, coefficients, significance, anchor) + _ROUNDING
        if n_left % _FITS_BETWEEN_ANCHORS == 0:
            anchor, travelled, offset = loads.copy(), travelled + offset, _ROUNDING

        worst, least = 0, np.inf
        for i in range(n_left):
            if floors[i] - reach[i] * (travelled + offset) <= least:
                total, squares = _products(loads, genes, i)
                if significance:
                    merit = -sums.p_values[columns[i]] * max(total, sums.least[columns[i]])
                else:
                    merit = np.sqrt(squares)
                floors[i] = merit + reach[i] * (travelled - offset)
                if merit < least or (merit == least and columns[i] > columns[worst]):
                    worst, least = i, merit

        n_left -= 1
        _swap(genes, columns, worst, n_left)
        floors[worst], reach[worst] = floors[n_left], reach[n_left]
        dropped = genes[n_left].copy()
        for i in range(n):
            value = dropped[i]
            for j in range(n):
                gram[i, j] -= value * dropped[j]
        trace = _trace(gram)
    return n_left, True


@kernel
def _swap(genes: Matrix, columns: Indices, first: int, second: int) -> None:
    columns[first], columns[second] = columns[second], columns[first]
    for row in range(genes.shape[1]):
        genes[first, row], genes[second, row] = genes[second, row], genes[first, row]


@kernel
def _trace(gram: Matrix) -> float:
    total = 0.0
    for i in range(len(gram)):
        total += gram[i, i]
    return total


@summing_kernel
def _set_loads(loads: Matrix, coefficients: Matrix, unsigned: bool, anchor: Matrix) -> float:
    """Returns their distance from `anchor`. Unsigned loads are summed into one row."""
    n_machines, n = coefficients.shape
    loads.fill(0.0)
    total = 0.0
    for machine in range(n_machines):
        target = loads[0 if unsigned else machine]
        for row in range(n):
            value = coefficients[machine, row]
            target[row] += abs(value) if unsigned else value
            total += abs(value)
    squares = 0.0
    for i in range(len(loads)):
        for row in range(n):
            loads[i, row] /= total
            squares += (loads[i, row] - anchor[i, row]) ** 2
    return np.sqrt(squares)


@summing_kernel
def _products(loads: Matrix, genes: Matrix, gene: int) -> tuple[float, float]:
    """The sum of a gene's products with the rows of `loads`, and the sum of their squares."""
    total, squares = 0.0, 0.0
    for i in range(len(loads)):
        product = 0.0
        for row in range(loads.shape[1]):
            product += loads[i, row] * genes[gene, row]
        total += product
        squares += product * product
    return total, squares
