"""Cut points by the minimum description length rule of Fayyad and Irani (1993), as in Weka."""

from math import log2

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.jit import kernel
from gridrun.selectors.contrast import noiseless
from gridrun.selectors.entropy import entropy_terms
from gridrun.selectors.ordering import Rows, ordering
from gridrun.training import Training


def mdl_cuts(train: Training) -> Matrix:
    """Cuts × genes: the highest value of each bin but the last, padded with infinity.

    A noiseless gene is cut between all its values, even for a class too small to pay for a cut.
    """
    terms = entropy_terms(len(train.y))
    n_cuts, values = _cut(
        train.X, *ordering(train), train.y, len(train.counts), noiseless(train), terms
    )
    used = np.arange(n_cuts.max()) < n_cuts[:, None]
    cuts = np.full(used.shape, np.inf)
    cuts[used] = values
    return np.ascontiguousarray(cuts.T)


@kernel
def _cut(
    X: Matrix, rows: Rows, rises: Mask, y: Indices, n_classes: int, free: Mask, terms: Vector
) -> tuple[Indices, Vector]:
    """Each gene's number of cuts, and all the cuts, gene after gene."""
    n_samples, n_genes = X.shape
    n_cuts, values, n_values = np.zeros(n_genes, np.int64), np.empty(X.size), 0
    labels = np.zeros(n_samples, np.uint32)
    ends = np.zeros(n_samples, np.int64)  # a stack of the intervals still to try, lowest on top
    left, right = np.zeros(n_classes, np.uint32), np.zeros(n_classes, np.uint32)
    for gene in range(n_genes):
        for place in range(n_samples):
            labels[place] = y[rows[gene, place]]
        start, top = 0, 0
        ends[0] = n_samples
        while top >= 0:
            end = ends[top]
            size, margin = _best_cut(labels[start:end], rises[gene, start:end], left, right, terms)
            if size and (margin > 0 or free[gene]):
                top += 1
                ends[top] = start + size
                continue
            if top:
                values[n_values] = X[rows[gene, end - 1], gene]
                n_values += 1
                n_cuts[gene] += 1
            start, top = end, top - 1
    return n_cuts, values[:n_values]


@kernel
def _best_cut(
    labels: Rows, rises: Mask, left: Rows, right: Rows, terms: Vector
) -> tuple[int, float]:
    """How many values the first best cut leaves below it, or 0, and the bits it saves, net."""
    count = len(labels)
    for label in range(len(left)):
        left[label] = right[label] = 0
    for label in labels:
        right[label] += 1
    n_present, whole = _describe(right, count, terms)

    size, least, cells = 0, whole, terms[count] - whole
    for place in range(count - 1):
        label = labels[place]
        below, above = left[label], right[label]
        left[label], right[label] = below + 1, above - 1
        cells += (terms[below + 1] - terms[below]) - (terms[above] - terms[above - 1])
        bits = terms[place + 1] + terms[count - 1 - place] - cells
        if rises[place] & (bits < least):
            size, least = place + 1, bits
    if size == 0:
        return 0, 0.0

    for label in labels[size : count - 1]:
        left[label] -= 1
        right[label] += 1
    n_left, left_bits = _describe(left, size, terms)
    n_right, right_bits = _describe(right, count - size, terms)
    price = log2((count - 1) * (3.0**n_present - 2)) - n_present * whole / count
    price += n_left * left_bits / size + n_right * right_bits / (count - size)
    return size, whole - least - price


@kernel
def _describe(by_class: Rows, count: int, terms: Vector) -> tuple[int, float]:
    """The number of classes present, and the bits that all their labels take."""
    n_present, bits = 0, terms[count]
    for members in by_class:
        n_present += members > 0
        bits -= terms[members]
    return n_present, bits
