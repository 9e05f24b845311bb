"""Sorting each gene's samples once, for the methods that need ranks, medians or cut points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.core.training import Training, shared
from gridrun.kernels.jit import kernel

RowNumbers = NDArray[np.uint32]

_BLOCK_VALUES = 2**15  # sorted at a time, within the processor's cache


class Ordering(NamedTuple):
    """Both are genes × samples."""

    rows: RowNumbers  # from the lowest value to the highest
    rises: Mask  # whether this place ends a run of equal values


@shared
def ordering(train: Training) -> Ordering:
    # Sorting values that carry their row in the lowest bits is much faster than `argsort`.
    X = train.X
    n_samples, n_genes = X.shape
    rows, rises = np.empty(X.T.shape, np.uint32), np.empty(X.T.shape, np.bool_)
    row_bits = (1 << n_samples.bit_length()) - 1
    step = max(_BLOCK_VALUES // n_samples, 8)
    for start in range(0, n_genes, step):
        keys = X.view(np.int64)[:, start : start + step].T.copy()
        _pack(keys, row_bits)
        keys.sort()
        blurred = _unpack(keys, row_bits, X, start, rows, rises)
        if blurred.any():
            genes = start + np.flatnonzero(blurred)
            values = X[:, genes].T
            rows[genes] = np.argsort(values)
            rises[genes, :-1] = np.diff(np.sort(values)) > 0
    return Ordering(rows, rises)


@kernel
def _pack(keys: Indices, row_bits: int) -> None:
    """Turn the bits of floats into integers that sort as the floats do, and end in their row."""
    for gene in range(len(keys)):
        key = keys[gene]
        for row in range(len(key)):
            magnitude = key[row] & (2**63 - 1)
            key[row] = (-magnitude if key[row] < 0 else magnitude) & ~row_bits | row


@kernel
def _unpack(
    keys: Indices, row_bits: int, X: Matrix, start: int, rows: RowNumbers, rises: Mask
) -> Mask:
    """Fill `rows` and `rises`, and flag genes with values that differ only in the row bits."""
    n_genes, n_samples = len(keys), len(X)
    blurred = np.zeros(n_genes, np.bool_)
    for offset in range(n_genes):
        gene = start + offset
        key, row, rise = keys[offset], rows[gene], rises[gene]
        for place in range(n_samples):
            row[place] = key[place] & row_bits
        n_rises = 0
        for place in range(n_samples - 1):
            differs = (key[place] ^ key[place + 1]) & ~row_bits != 0
            rise[place] = differs
            n_rises += differs
        rise[-1] = True
        if n_rises < n_samples - 1:
            for place in range(n_samples - 1):
                if not rise[place] and X[row[place], gene] != X[row[place + 1], gene]:
                    blurred[offset] = True
    return blurred
