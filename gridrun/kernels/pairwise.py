"""Sums over the genes for each pair of samples, grown along a ranking.

Each sum takes its genes strictly in order, so its rounding does not depend on the sizes passed on
the way, nor on the other samples.
"""

import numpy as np

from gridrun.arrays import Matrix
from gridrun.kernels.jit import kernel
from gridrun.kernels.lanes import LINE, add_product, add_square, load, repeat, store

Strips = np.ndarray  # strips × genes × the `WIDTH` samples of a strip, padded with zeros

WIDTH = LINE // 8
_GENES = 128  # at a time, so that a strip stays in the processor's first cache


@kernel
def in_strips(rows: Matrix) -> Strips:
    """Samples × genes, laid out for `add_pairs`."""
    strips = np.zeros((-(-len(rows) // WIDTH), rows.shape[1], WIDTH))
    for row in range(len(rows)):
        strip, place = np.uint64(row // WIDTH), np.uint64(row % WIDTH)
        for gene in range(rows.shape[1]):
            strips[strip, gene, place] = rows[row, gene]
    return strips


@kernel
def add_pairs(left: Strips, right: Strips | None, start: int, stop: int, total: Matrix) -> None:
    """Add the genes from `start` to `stop` to `total`, whose sides are multiples of `WIDTH`.

    With `right`, that is the squared distances of left × right. Without, it is the inner products
    within `left`, which are complete only on and below the diagonal.
    """
    for first in range(start, stop, _GENES):
        for column in range(0, total.shape[1], WIDTH):
            for row in range(column if right is None else 0, len(total), 4):
                strip, place = row // WIDTH, row % WIDTH
                a, b = load(total, (row, column)), load(total, (row + 1, column))
                c, d = load(total, (row + 2, column)), load(total, (row + 3, column))
                for gene in range(first, min(first + _GENES, stop)):
                    p = repeat(left, (strip, gene, place))
                    q = repeat(left, (strip, gene, place + 1))
                    r = repeat(left, (strip, gene, place + 2))
                    s = repeat(left, (strip, gene, place + 3))
                    if right is None:
                        x = load(left, (column // WIDTH, gene, 0))
                        a, b = add_product(a, p, x), add_product(b, q, x)
                        c, d = add_product(c, r, x), add_product(d, s, x)
                    else:
                        x = load(right, (column // WIDTH, gene, 0))
                        a, b = add_square(a, p, x), add_square(b, q, x)
                        c, d = add_square(c, r, x), add_square(d, s, x)
                store(total, (row, column), a)
                store(total, (row + 1, column), b)
                store(total, (row + 2, column), c)
                store(total, (row + 3, column), d)
