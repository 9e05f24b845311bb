"""Each gene's samples in ascending order, behind ranks, medians and cut points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix
from gridrun.core.training import Training, shared
from gridrun.kernels.jit import kernel

RowNumbers = NDArray[np.uint32]

_BLOCK_VALUES = 2**15  # sorted at a time, within the processor's cache
_LONGEST_RUN = 256  # beyond its sorting networks, NumPy is slow on some processors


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
    n_runs = 1 << ((n_samples - 1) // _LONGEST_RUN).bit_length()
    run = -(-n_samples // n_runs)
    # What the samples leave of the last runs is padding, which sorts to the end and stays there.
    buffer = np.full((max(_BLOCK_VALUES // n_samples, 8), n_runs * run), 2**63 - 1)
    for start in range(0, n_genes, len(buffer)):
        keys = buffer[: n_genes - start]
        keys[:, :n_samples] = X.view(np.int64)[:, start : start + len(keys)].T
        _pack(keys, n_samples, row_bits)
        keys.reshape(-1, run).sort()
        if n_runs > 1:
            _merge_runs(keys, run)
        blurred = _unpack(keys, row_bits, X, start, rows, rises)
        if blurred.any():
            genes = start + np.flatnonzero(blurred)
            values = X[:, genes].T
            rows[genes] = np.argsort(values)
            rises[genes, :-1] = np.diff(np.sort(values)) > 0
    return Ordering(rows, rises)


@kernel
def _pack(keys: Indices, n_samples: int, row_bits: int) -> None:
    """Turn the bits of floats into integers that sort as the floats do, and end in their row."""
    for gene in range(len(keys)):
        key = keys[gene]
        for row in range(n_samples):
            magnitude = key[row] & (2**63 - 1)
            key[row] = (-magnitude if key[row] < 0 else magnitude) & ~row_bits | row


@kernel
def _merge_runs(keys: Indices, run: int) -> None:
    """Sort each row, which is made of ascending runs: a power of two of them."""
    spare = np.empty(keys.shape[1], np.int64)
    for gene in range(len(keys)):
        source, target, length = keys[gene], spare, run
        while length < len(spare):
            for start in range(0, len(spare), 2 * length):
                _merge(source[start:], target[start:], np.uint64(length))
            source, target, length = target, source, 2 * length
        for place in range(len(spare)):
            keys[gene, place] = source[place]


@kernel
def _merge(source: Indices, target: Indices, length: np.uint64) -> None:
    """Merge two runs of one length from both ends at once, so that neither can run out."""
    one = np.uint64(1)
    last = length + length - one
    left, right, left_end, right_end = np.uint64(0), length, length - one, last
    for place in range(length):
        a, b, c, d = source[left], source[right], source[left_end], source[right_end]
        target[place], target[last - place] = min(a, b), max(c, d)
        left, right = left + np.uint64(a <= b), right + np.uint64(a > b)
        left_end, right_end = left_end - np.uint64(c > d), right_end - np.uint64(c <= d)


@kernel
def _unpack(
    keys: Indices, row_bits: int, X: Matrix, start: int, rows: RowNumbers, rises: Mask
) -> Mask:
    """Fill `rows` and `rises`, and tell which genes had values that only the lost bits part."""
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
