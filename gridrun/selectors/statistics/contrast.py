"""Scores that compare two groups, applied to any number of classes.

A contrast sets one class against all other rows. Two classes make one contrast, that of class 1;
more make one each.
"""

from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.training import Training, moments, shared
from gridrun.kernels.jit import kernel


class Contrasts(NamedTuple):
    """Matrices are contrasts × genes. A side of one sample borrows the other side's variance."""

    difference: Matrix  # the class's mean less that of the rest
    variance: Matrix
    rest_variance: Matrix
    size: Indices  # a column
    rest_size: Indices


def contrasted_classes(train: Training) -> Indices:
    n_classes = len(train.counts)
    return np.arange(1 if n_classes == 2 else 0, n_classes)


@shared
def contrasts(train: Training) -> Contrasts:
    means, squares, _ = moments(train)
    labels = contrasted_classes(train)
    size = train.counts[labels, None]
    return Contrasts(*_contrasts(means, squares, train.counts, labels), size, len(train.y) - size)


@shared
def noiseless(train: Training) -> Mask:
    """The genes that vary between the classes and within none, as the label itself does."""
    return moments(train).varies & ~moments(train).squares.any(axis=0)


def mean_magnitude(train: Training, by_contrast: Matrix) -> Vector:
    """Each gene's mean magnitude over the contrasts, or infinity if it is `noiseless`."""
    return np.where(noiseless(train), np.inf, np.abs(by_contrast).mean(axis=0))


def quotient(signal: Matrix, noise: Matrix) -> Matrix:
    """`signal / noise`, where 0 / 0 is 0 and any other division by 0 is infinite."""
    with np.errstate(divide="ignore"):
        return signal / (noise + (signal == 0))


@kernel
def _contrasts(
    means: Matrix, squares: Matrix, counts: Indices, labels: Indices
) -> tuple[Matrix, Matrix, Matrix]:
    n_genes = means.shape[1]
    shape = (len(labels), n_genes)
    difference, variance, rest_variance = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    for row in range(len(labels)):
        label = labels[row]
        # Merging the other classes, rather than taking this one from the total, keeps zeros exact.
        rest_mean, rest_squares, rest_count = difference[row], rest_variance[row], 0
        for other in range(len(counts)):
            if other == label:
                continue
            share = counts[other] / (rest_count + counts[other])
            for gene in range(n_genes):
                gap = means[other, gene] - rest_mean[gene]
                rest_mean[gene] += share * gap
                rest_squares[gene] += squares[other, gene] + rest_count * share * gap * gap
            rest_count += counts[other]
        count = counts[label]
        for gene in range(n_genes):
            rest_mean[gene] = means[label, gene] - rest_mean[gene]
        for gene in range(n_genes):
            own = squares[label, gene] / max(count - 1, 1)
            rest = rest_squares[gene] / max(rest_count - 1, 1)
            variance[row, gene] = own if count > 1 else rest
            rest_squares[gene] = rest if rest_count > 1 else own
    return difference, variance, rest_variance
