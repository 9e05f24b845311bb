"""Cut points by the minimum description length rule of Fayyad and Irani (1993), as in Weka."""

from math import log2

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.training import Training
from gridrun.kernels.entropy import entropy_terms
from gridrun.kernels.jit import inlined, kernel
from gridrun.selectors.statistics.contrast import noiseless
from gridrun.selectors.statistics.ordering import RowNumbers, ordering

Counts = NDArray[np.uint64]


def mdl_cuts(train: Training) -> Matrix:
    """Cuts × genes: the highest value of each bin but the last, padded with infinity.

    A cut's penalty counts the gaps between distinct values, as in Weka's attribute evaluators,
    and not all the gaps, as in the article. A noiseless gene is cut between all its values, even
    where a class is too small for the gain to exceed the penalty.
    """
    terms = entropy_terms(len(train.y))
    y, counts = train.y.astype(np.uint32), train.counts
    n_cuts, values = _cut(train.X, *ordering(train), y, counts, noiseless(train), terms)
    cuts = np.full((n_cuts.max(), len(n_cuts)), np.inf)
    genes = np.flatnonzero(n_cuts)
    index, level = np.nonzero(np.arange(len(cuts)) < n_cuts[genes, None])
    cuts[level, genes[index]] = values
    return cuts


@kernel
def _cut(
    X: Matrix,
    rows: RowNumbers,
    rises: Mask,
    y: RowNumbers,
    counts: Indices,
    free: Mask,
    terms: Vector,
) -> tuple[Indices, Vector]:
    """Each gene's number of cuts, and all the cuts, gene after gene."""
    n_samples, n_genes = X.shape
    n_cuts, values, n_values = np.zeros(n_genes, np.int64), np.empty(X.size), 0
    ends = np.zeros(n_samples, np.int64)  # a stack of the intervals still to try, lowest on top
    left, right = np.zeros(len(counts), np.uint64), np.zeros(len(counts), np.uint64)
    bits = np.zeros(n_samples)
    for gene in range(n_genes):
        start, top = 0, 0
        ends[0] = n_samples
        while top >= 0:
            end = ends[top]
            row, rise, count = rows[gene, start:end], rises[gene, start:end], end - start
            _tally(y, row, counts, right)
            n_present, whole = _describe(right, count, terms)
            least, n_gaps = _try_cuts(y, row, rise, terms, whole, right, left, bits)
            # The halves add at least twice their mean entropy to the price, so most genes end here.
            price = log2(n_gaps * (3.0**n_present - 2)) - n_present * whole / count
            if least < whole and (free[gene] or whole - least > price + 2 * least / count):
                size = _split(y, row, bits, least, left, right)
                n_left, left_bits = _describe(left, size, terms)
                n_right, right_bits = _describe(right, count - size, terms)
                price += n_left * left_bits / size + n_right * right_bits / (count - size)
                if free[gene] or whole - least > price:
                    top += 1
                    ends[top] = start + size
                    continue
            if top:
                values[n_values] = X[rows[gene, end - 1], gene]
                n_values += 1
                n_cuts[gene] += 1
            start, top = end, top - 1
    return n_cuts, values[:n_values]


@inlined
def _tally(y: RowNumbers, rows: RowNumbers, counts: Indices, by_class: Counts) -> None:
    """Count these rows by class, which for all the rows is known."""
    for label in range(len(counts)):
        by_class[label] = counts[label] if len(rows) == len(y) else 0
    for place in range(0 if len(rows) == len(y) else len(rows)):
        by_class[y[rows[place]]] += 1


@inlined
def _try_cuts(
    y: RowNumbers,
    rows: RowNumbers,
    rises: Mask,
    terms: Vector,
    whole: float,
    by_class: Counts,
    passed: Counts,
    bits: Vector,
) -> tuple[float, int]:
    """Fill `bits` with the labels' entropy for each cut. Returns the least, and the cuts' count."""
    for label in range(len(passed)):
        passed[label] = 0
    # Unsigned indices need no check for wrapping.
    one, last = np.uint64(1), np.uint64(len(rows) - 1)
    least, n_gaps, cells = whole, 0, terms[len(rows)] - whole
    for place in range(last):
        label = y[rows[place]]
        below, above = passed[label], by_class[label] - passed[label]
        passed[label] = below + one
        cells += (terms[below + one] - terms[below]) - (terms[above] - terms[above - one])
        split = terms[place + one] + terms[last - place] - cells if rises[place] else np.inf
        bits[place], least = split, min(least, split)
        n_gaps += rises[place]
    return least, n_gaps


@inlined
def _split(
    y: RowNumbers, rows: RowNumbers, bits: Vector, least: float, left: Counts, right: Counts
) -> int:
    """Move the labels below the first best cut from `right` to `left`, and count them."""
    for label in range(len(left)):
        left[label] = 0
    for place in range(len(rows)):
        left[y[rows[place]]] += 1
        right[y[rows[place]]] -= 1
        if bits[place] == least:
            break
    return place + 1


@inlined
def _describe(by_class: Counts, count: int, terms: Vector) -> tuple[int, float]:
    """The number of classes present, and the bits that all their labels take."""
    n_present, bits = 0, terms[count]
    for members in by_class:
        n_present += members > 0
        bits -= terms[members]
    return n_present, bits
