"""Growing classification and regression trees on bootstrap samples.

Each gene is sorted once. A node then orders its rows by setting one bit for each row's place in
that order and reading the bits back, which takes no comparisons.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel

# As an index, it spares a kernel the check for a negative one.
Unsigned = NDArray[np.unsignedinteger]
Bits = NDArray[np.uint64]

_trailing_zeros: Any = numbers.trailing_zeros

LEAF = -1
_VALUES_SORTED_AT_ONCE = 2**17
_ROUNDING = 1 + 1e-12  # a split must beat another by more than this factor


class Trees(NamedTuple):
    """The nodes of all the trees, each tree's following its root."""

    roots: Indices  # by tree, and then the number of nodes
    genes: NDArray[np.int32]  # by node: the gene that it splits on, or LEAF
    thresholds: Vector  # by node: higher values go to the right. A regression's leaf has its mean
    # By node: its left child, which the right one follows. A leaf has its class, or else itself.
    targets: Unsigned
    out_of_bag: Mask  # trees × rows
    gini_decrease: Vector  # by gene, summed over the trees


class _Bag(NamedTuple):
    """One tree's bootstrap sample. A node owns a stretch of `rows`."""

    rows: Unsigned  # those drawn, once each
    weights: Unsigned  # by row: how often it was drawn
    labels: Unsigned  # by row
    totals: Indices  # by class: its weight in the node at hand
    left: Indices  # by class: its weight to the left of the cut at hand
    inverse: Vector  # 1 / weight, which is quicker to look up than to work out
    members: Indices  # all the rows, class by class
    firsts: Indices  # where each class starts in `members`, and then the end
    balanced: bool  # whether each class is as likely to be drawn, and not each row


class _Sorter(NamedTuple):
    places: Unsigned
    taken: Bits  # one for each place
    busy: Bits  # one for each word of `taken` that is not zero
    row_at: Unsigned  # by place
    ordered: Unsigned  # the result


def grow(
    train: Training,
    n_trees: int,
    n_tried: int,
    balanced: bool = False,
    target: Vector | None = None,
) -> Trees:
    """Trees grown until their leaves are pure, trying `n_tried` random genes at each split.

    With a `target` from 0 to 1, they are regression trees for it.
    """
    (n, n_genes), n_classes = train.X.shape, len(train.counts)
    capacity = 2 * n * n_trees  # the pages that no tree reaches are never touched
    trees = Trees(
        roots=np.zeros(n_trees + 1, np.int64),
        genes=np.empty(capacity, np.int32),
        thresholds=np.empty(capacity),
        targets=np.empty(capacity, np.uint32),
        out_of_bag=np.empty((n_trees, n), np.bool_),
        gini_decrease=np.zeros(n_genes),
    )
    rows, weights, row_at, ordered = np.empty((4, n), np.uint32)
    totals, left = np.empty((2, n_classes), np.int64)
    inverse = 1 / np.maximum(np.arange(n + 1), 1)
    codes = train.samples.outcome.codes
    strata = codes.argsort(kind="stable"), np.append(0, train.counts.cumsum())
    bag = _Bag(rows, weights, codes.astype(np.uint32), totals, left, inverse, *strata, balanced)
    taken, busy = np.zeros(n // 64 + 1, np.uint64), np.zeros(n // 64**2 + 1, np.uint64)
    sorter = _Sorter(_places(train.X), taken, busy, row_at, ordered)
    deck = np.arange(n_genes, dtype=np.uint32)
    _grow(train.X, target, bag, sorter, trees, deck, n_tried, np.uint64(train.seed))
    return trees


@kernel
def child(trees: Trees, node: int, value: float) -> int:
    return np.int64(trees.targets[node]) + (value > trees.thresholds[node])


@kernel
def descend(trees: Trees, node: int, values: Vector, swapped: int, stand_in: float) -> int:
    """The class of one sample from `node` down, with `stand_in` as its value of gene `swapped`."""
    while trees.genes[node] != LEAF:
        gene = trees.genes[node]
        node = child(trees, node, stand_in if gene == swapped else values[gene])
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
    places = np.empty(X.shape[::-1], np.uint16 if len(X) <= 2**16 else np.uint32)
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
    target: Vector | None,
    bag: _Bag,
    sorter: _Sorter,
    trees: Trees,
    deck: Unsigned,
    n_tried: int,
    state: np.uint64,
) -> None:
    """Fill in `trees`. `deck` holds the gene numbers, and is shuffled as they are drawn."""
    starts, stops = np.empty(2 * len(X), np.uint64), np.empty(2 * len(X), np.uint64)
    for tree in range(len(trees.out_of_bag)):
        starts[0] = 0
        state, stops[0] = _resample(bag, trees.out_of_bag[tree], state)
        root, node, n_nodes = trees.roots[tree], 0, 1
        while node < n_nodes:
            start, stop = starts[node], stops[node]
            count = int(np.int64(stop - start))
            size, squares, commonest = _tally(bag, start, stop)
            mixed, mean = bag.totals[commonest] < size, 0.0
            if target is not None:
                mixed, mean = _average(target, bag, start, stop, size)
                squares, commonest = 0, root + node
            best, best_gene, below, above = 0.0, LEAF, 0, 0
            for turn in range(len(deck) if mixed else 0):
                state, drawn = draw(state, len(deck) - turn)
                gene = deck[turn + drawn]
                deck[turn + drawn], deck[turn] = deck[turn], gene
                _sort(sorter, gene, bag.rows, start, stop)
                ordered = sorter.ordered
                if target is None:
                    purity, cut = _best_cut(X, gene, ordered, count, bag, size, squares, best)
                else:
                    purity, cut = _best_step(X, gene, ordered, count, bag, size, target, mean, best)
                if cut:
                    best, best_gene = purity * _ROUNDING, gene
                    below, above = sorter.ordered[cut - 1], sorter.ordered[cut]
                if best >= size or (turn + 1 >= n_tried and best > 0):  # size is a perfect split's
                    break

            trees.genes[root + node], trees.targets[root + node] = best_gene, commonest
            trees.thresholds[root + node] = mean
            if best_gene != LEAF:
                low, high = X[below, best_gene], X[above, best_gene]
                halfway = low / 2 + high / 2
                trees.thresholds[root + node] = halfway if halfway < high else low
                trees.targets[root + node] = root + n_nodes
                trees.gini_decrease[best_gene] += best / _ROUNDING - squares / size
                middle = start + np.uint64(
                    _partition(sorter, best_gene, below, bag.rows[start:stop])
                )
                starts[n_nodes], stops[n_nodes] = start, middle
                starts[n_nodes + 1], stops[n_nodes + 1] = middle, stop
                n_nodes += 2
            node += 1
        trees.roots[tree + 1] = root + n_nodes


@kernel
def _resample(bag: _Bag, out_of_bag: Mask, state: np.uint64) -> tuple[np.uint64, int]:
    """Draw a new sample. Returns the generator's state and the number of distinct rows."""
    n, n_distinct = len(out_of_bag), 0
    for row in range(n):
        bag.weights[row] = 0
    for _ in range(n):
        if bag.balanced:
            state, label = draw(state, len(bag.totals))
            state, drawn = draw(state, bag.firsts[label + 1] - bag.firsts[label])
            bag.weights[bag.members[bag.firsts[label] + drawn]] += 1
        else:
            state, drawn = draw(state, n)
            bag.weights[drawn] += 1
    for row in range(n):
        out_of_bag[row] = bag.weights[row] == 0
        bag.rows[n_distinct] = row
        n_distinct += bag.weights[row] > 0
    return state, n_distinct


@kernel
def _tally(bag: _Bag, start: int, stop: int) -> tuple[int, int, int]:
    """Count a node's classes. Returns its weight, Σ class weight², and the commonest class."""
    totals = bag.totals
    for label in range(len(totals)):
        totals[label] = 0
    for i in range(start, stop):
        totals[bag.labels[bag.rows[i]]] += bag.weights[bag.rows[i]]
    size, squares, commonest = 0, 0, 0
    for label in range(len(totals)):
        size += totals[label]
        squares += totals[label] ** 2
        if totals[label] > totals[commonest]:
            commonest = label
    return size, squares, commonest


@kernel
def _average(target: Vector, bag: _Bag, start: int, stop: int, size: int) -> tuple[bool, float]:
    """Whether a node's targets differ, and their mean."""
    differ, total = False, 0.0
    for i in range(start, stop):
        differ |= target[bag.rows[i]] != target[bag.rows[start]]
        total += bag.weights[bag.rows[i]] * target[bag.rows[i]]
    return differ, total / size


@kernel
def _sort(sorter: _Sorter, gene: int, rows: Unsigned, start: int, stop: int) -> None:
    """Put a node's rows in the gene's order."""
    places, taken, busy, row_at, ordered = sorter
    one, shift, low_bits = np.uint64(1), np.uint64(6), np.uint64(63)
    # On its own, this loop waits for many cache misses at once.
    for i in range(start, stop):
        ordered[i] = places[gene, rows[i]]
    for i in range(start, stop):
        place = np.uint64(ordered[i])
        row_at[place] = rows[i]
        word = place >> shift
        taken[word] |= one << (place & low_bits)
        busy[word >> shift] |= one << (word & low_bits)
    count = np.uint64(0)
    for block in range(np.uint64(len(busy))):
        words, busy[block] = busy[block], 0
        while words:
            word = block << shift | _trailing_zeros(words)
            words &= words - one
            bits, taken[word] = taken[word], 0
            while bits:
                ordered[count] = row_at[word << shift | _trailing_zeros(bits)]
                bits &= bits - one
                count += one


@kernel
def _best_cut(
    X: Matrix,
    gene: int,
    ordered: Unsigned,
    count: int,
    bag: _Bag,
    size: int,
    squares: int,
    best: float,
) -> tuple[float, int]:
    """The purest cut's purity and its number of rows on the left, which is 0 if none beats `best`.

    Purity is Σ class weight² / weight, summed over the two sides: the weight less Gini's impurity.
    """
    _, weights, labels, totals, left, inverse, _, _, _ = bag
    for label in range(len(left)):
        left[label] = 0
    cut, n_left, left_squares, right_squares = 0, 0, 0, squares
    for i in range(count - 1):
        row = ordered[i]
        label, weight = labels[row], int(np.int64(weights[row]))
        step = 2 * left[label] + weight
        left_squares += weight * step
        right_squares += weight * (step - 2 * totals[label])
        left[label] += weight
        n_left += weight
        purity = left_squares * inverse[np.uint64(n_left)]
        purity += right_squares * inverse[np.uint64(size - n_left)]
        if purity > best and X[row, gene] < X[ordered[i + 1], gene]:
            best, cut = purity, i + 1
    return best, cut


@kernel
def _best_step(
    X: Matrix,
    gene: int,
    ordered: Unsigned,
    count: int,
    bag: _Bag,
    size: int,
    target: Vector,
    mean: float,
    best: float,
) -> tuple[float, int]:
    """As `_best_cut`, where purity is the fall in the target's squared error."""
    weights, inverse = bag.weights, bag.inverse
    cut, n_left, excess = 0, 0, 0.0
    for i in range(count - 1):
        row = ordered[i]
        n_left += int(np.int64(weights[row]))
        excess += weights[row] * (target[row] - mean)
        purity = excess**2 * (inverse[np.uint64(n_left)] + inverse[np.uint64(size - n_left)])
        if purity > best and X[row, gene] < X[ordered[i + 1], gene]:
            best, cut = purity, i + 1
    return best, cut


@kernel
def _partition(sorter: _Sorter, gene: int, last_left: int, rows: Unsigned) -> int:
    """Move the rows up to `last_left` in the gene's order to the front, and return their number.

    Each side stays in ascending order, in which the cache serves it best.
    """
    places, right = sorter.places[gene], sorter.ordered
    n_left, n_right, limit = 0, 0, places[last_left]
    for row in rows:
        rows[np.uint64(n_left)] = right[np.uint64(n_right)] = row
        n_left += places[row] <= limit
        n_right += places[row] > limit
    for i in range(n_right):
        rows[n_left + i] = right[i]
    return n_left
