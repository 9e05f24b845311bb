"""Growing classification trees on bootstrap samples.

Each gene is sorted once. A node then orders its rows by setting one bit for each row's place in
that order and reading the bits back, which takes no comparisons.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.jit import kernel
from gridrun.training import Training

Unsigned = NDArray[np.uint32]  # as an index, it spares a kernel the check for a negative one
Bits = NDArray[np.uint64]

LEAF = -1
_VALUES_SORTED_AT_ONCE = 2**17
_ROUNDING = 1 + 1e-12  # a split must beat another by more than this factor


class Trees(NamedTuple):
    """The nodes of all the trees, each tree's following its root."""

    roots: Indices  # by tree, and then the number of nodes
    genes: NDArray[np.int32]  # by node: the gene that it splits on, or LEAF
    thresholds: Vector  # by node: higher values go to the right
    targets: Unsigned  # by node: its left child, which the right one follows, or a leaf's class
    out_of_bag: Mask  # trees × rows
    gini_decrease: Vector  # by gene, summed over the trees


def grow(train: Training, n_trees: int, n_tried: int) -> Trees:
    """Trees grown until their leaves are pure, trying `n_tried` random genes at each split."""
    labels, seed = train.y.astype(np.uint32), np.uint64(train.seed)
    return _grow(train.X, _places(train.X), labels, len(train.counts), n_trees, n_tried, seed)


@kernel
def descend(trees: Trees, node: int, values: Vector) -> int:
    """The class that a tree gives to one sample's `values`, from `node` down."""
    while trees.genes[node] != LEAF:
        node = trees.targets[node] + (values[trees.genes[node]] > trees.thresholds[node])
    return trees.targets[node]


@kernel
def draw(state: np.uint64, bound: int) -> tuple[np.uint64, np.uint32]:
    """The next state of a SplitMix64 generator, and a whole number below `bound`."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.uint32((bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


def _places(X: Matrix) -> Unsigned:
    """Genes × rows: each row's place when the rows are sorted by the gene."""
    places = np.empty(X.shape[::-1], np.uint32)
    block = max(8, _VALUES_SORTED_AT_ONCE // len(X))
    for start in range(0, len(places), block):
        order = np.ascontiguousarray(X[:, start : start + block].T).argsort()
        _invert(order, places[start : start + block])
    return places


@kernel
def _invert(order: Indices, places: Unsigned) -> None:
    for gene in range(len(order)):
        for place in range(order.shape[1]):
            places[gene, order[gene, place]] = place


@kernel
def _grow(
    X: Matrix,
    places: Unsigned,
    y: Unsigned,
    n_classes: int,
    n_trees: int,
    n_tried: int,
    state: np.uint64,
) -> Trees:
    n, n_genes = X.shape
    roots = np.zeros(n_trees + 1, np.int64)
    capacity = 2 * n * n_trees  # the pages that no tree reaches are never touched
    genes, targets = np.empty(capacity, np.int32), np.empty(capacity, np.uint32)
    thresholds = np.empty(capacity)
    out_of_bag, gini_decrease = np.empty((n_trees, n), np.bool_), np.zeros(n_genes)

    deck = np.empty(n_genes, np.uint32)
    for gene in range(n_genes):
        deck[gene] = gene
    inverse = np.zeros(n + 1)
    for count in range(1, n + 1):
        inverse[count] = 1 / count
    weights, rows = np.empty(n, np.uint32), np.empty(n, np.uint32)
    ordered, row_at = np.empty(n, np.uint32), np.empty(n, np.uint32)
    bits, busy_words = np.zeros(n // 64 + 1, np.uint64), np.zeros(n // 4096 + 1, np.uint64)
    starts, stops = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    totals, left = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)

    for tree in range(n_trees):
        for row in range(n):
            weights[row] = 0
        for _ in range(n):
            state, drawn = draw(state, n)
            weights[drawn] += 1
        starts[0] = stops[0] = 0
        for row in range(n):
            out_of_bag[tree, row] = weights[row] == 0
            rows[stops[0]] = row
            stops[0] += weights[row] > 0

        root, node, n_nodes = roots[tree], 0, 1
        while node < n_nodes:
            start, stop = starts[node], stops[node]
            size, squares, commonest = _tally(rows, start, stop, y, weights, totals)
            best, best_gene, below, above, n_usable = 0.0, LEAF, 0, 0, 0
            for turn in range(n_genes if totals[commonest] < size else 0):
                state, drawn = draw(state, n_genes - turn)
                gene = deck[turn + drawn]
                deck[turn + drawn], deck[turn] = deck[turn], gene
                _sort(places, gene, rows, start, stop, bits, busy_words, row_at, ordered)
                purity, cut = _best_cut(
                    X,
                    gene,
                    ordered,
                    stop - start,
                    y,
                    weights,
                    totals,
                    left,
                    size,
                    squares,
                    inverse,
                    best,
                )
                if cut:
                    best, best_gene = purity * _ROUNDING, gene
                    below, above = ordered[cut - 1], ordered[cut]
                if best >= size or (turn + 1 >= n_tried and best > 0):
                    break

            genes[root + node], targets[root + node] = best_gene, commonest
            if best_gene != LEAF:
                low, high = X[below, best_gene], X[above, best_gene]
                halfway = low / 2 + high / 2
                thresholds[root + node] = halfway if halfway < high else low
                targets[root + node] = root + n_nodes
                gini_decrease[best_gene] += best / _ROUNDING - squares / size
                middle = _partition(places, best_gene, places[best_gene, below], rows, start, stop)
                starts[n_nodes], stops[n_nodes] = start, middle
                starts[n_nodes + 1], stops[n_nodes + 1] = middle, stop
                n_nodes += 2
            node += 1
        roots[tree + 1] = root + n_nodes
    return Trees(roots, genes, thresholds, targets, out_of_bag, gini_decrease)


@kernel
def _tally(rows, start, stop, y, weights, totals):
    for label in range(len(totals)):
        totals[label] = 0
    for i in range(start, stop):
        totals[y[rows[i]]] += weights[rows[i]]
    size, squares, commonest = 0, 0, 0
    for label in range(len(totals)):
        size += totals[label]
        squares += totals[label] ** 2
        if totals[label] > totals[commonest]:
            commonest = label
    return size, squares, commonest


@kernel
def _sort(places, gene, rows, start, stop, bits, busy_words, row_at, ordered):
    one, six, low_six = np.uint64(1), np.uint64(6), np.uint64(63)
    for i in range(np.uint64(start), np.uint64(stop)):
        place = np.uint64(places[gene, rows[i]])
        row_at[place] = rows[i]
        word = place >> six
        bits[word] |= one << (place & low_six)
        busy_words[word >> six] |= one << (word & low_six)
    count = np.uint64(0)
    for block in range(np.uint64(len(busy_words))):
        busy, busy_words[block] = busy_words[block], 0
        while busy:
            word = block << six | trailing_zeros(busy)
            busy &= busy - one
            taken, bits[word] = bits[word], 0
            while taken:
                ordered[count] = row_at[word << six | trailing_zeros(taken)]
                taken &= taken - one
                count += one


@kernel
def _best_cut(X, gene, ordered, count, y, weights, totals, left, size, squares, inverse, best):
    for label in range(len(left)):
        left[label] = 0
    cut, n_left, left_squares, right_squares = 0, 0, 0, squares
    for i in range(count - 1):
        row = ordered[i]
        label, weight = y[row], np.int64(weights[row])
        step = 2 * left[label] + weight
        left_squares += weight * step
        right_squares += weight * (step - 2 * totals[label])
        left[label] += weight
        n_left += weight
        purity = (
            left_squares * inverse[np.uint64(n_left)]
            + right_squares * inverse[np.uint64(size - n_left)]
        )
        if purity > best and X[row, gene] < X[ordered[i + 1], gene]:
            best, cut = purity, i + 1
    return best, cut


@kernel
def _partition(places, gene, last_left, rows, start, stop):
    middle = start
    for i in range(start, stop):
        row = rows[i]
        rows[i], rows[middle] = rows[middle], row
        middle += places[gene, row] <= last_left
    return middle
