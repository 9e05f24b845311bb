"""What a subset of genes costs: its cross-validated kNN error, and a little for its size."""

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.classifiers.weights import ClassWeight, class_weights
from gridrun.core.errors import InputError
from gridrun.core.folds import stratified_folds
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel

# On a grid of whole numbers every distance is exact. Ties are then real ties, and a subset costs
# the same whichever subset its inner products were updated from.
_LEVELS = 2**16
_ROW_BITS = 12  # a neighbour's row number is stored in the low bits of its distance
MAX_ROWS = 4000
_MAX_GENES = 250_000  # a distance and a row number then fit below `_FAR`
_TIE_BREAK = 1e-9
_EMPTY_COST = 1 + 2 * _TIE_BREAK  # above that of any other subset
_FAR = 2**62
_VECTOR = 32  # rows are padded to a multiple of this, so that no loop has a scalar tail


class Fitness:
    """Scores a population, given as a subsets × genes mask. Lower is better.

    The cost is `(1 - size_weight) * error + size_weight * share of the genes`, and of two equal
    subsets the one with earlier columns wins. Each gene is scaled to its range.
    """

    def __init__(
        self,
        train: Training,
        *,
        n_neighbors: int,
        folds: int,
        size_weight: float,
        max_rows: int,
        class_weight: ClassWeight,
    ) -> None:
        if train.X.shape[1] > _MAX_GENES:
            raise InputError(f"A search takes a pool of at most {_MAX_GENES:,} genes: lower k.")
        random = np.random.RandomState(train.seed)
        if len(train.y) > max_rows:
            train = train.rows(_stratified_sample(train.y, max_rows, random))
        self.y = train.y.astype(np.int64)
        self.folds = stratified_folds(self.y, min(folds, len(self.y)), random, train.groups)
        self.n_neighbors = min(n_neighbors, _most_neighbors(self.y, self.folds))
        self._size_weight = size_weight
        self._row_weights = class_weights(train.counts, class_weight)[self.y]
        self._genes = _on_grid(train.X)
        n_genes, width = self._genes.shape
        self._gram, self._in_gram = np.zeros((width, width)), np.zeros(n_genes, np.bool_)
        self._seen: dict[bytes, float] = {}

    def __call__(self, subsets: Mask) -> Vector:
        keys = [row.tobytes() for row in np.packbits(subsets, axis=1)]
        unseen = {key: row for row, key in enumerate(keys) if key not in self._seen}
        if unseen:
            costs = _costs(
                subsets[list(unseen.values())],
                self._genes,
                self._gram,
                self._in_gram,
                self.y,
                self._row_weights,
                self.folds,
                self.n_neighbors,
                float(self._size_weight),
            )
            self._seen.update(zip(unseen, costs.tolist(), strict=True))
        return np.array([self._seen[key] for key in keys])


def _stratified_sample(y: Indices, size: int, random: np.random.RandomState) -> Indices:
    """`size` rows with the classes in proportion, beginning with one of each."""
    turn = np.empty(len(y))
    for label, count in enumerate(np.bincount(y)):
        turn[y == label] = random.permutation(count) / count
    return np.sort(np.argsort(turn, kind="stable")[:size])


def _most_neighbors(y: Indices, folds: Indices) -> int:
    """The largest vote that the smallest class can still win, in every fold."""
    outside = len(y) - np.bincount(folds)[folds]
    if outside.min() == 0:
        raise InputError("A search needs training samples from two groups or more.")
    cell = folds * (y.max() + 1) + y
    allies = np.bincount(y)[y] - np.bincount(cell)[cell]
    return int((2 * allies[allies > 0] - 1).min(initial=outside.min()))


def _on_grid(X: Matrix) -> Matrix:
    """Genes × padded samples, each gene's range spread over whole numbers."""
    n_samples, n_genes = X.shape
    spread = np.ptp(X, axis=0)
    genes = np.zeros((n_genes, n_samples + -n_samples % _VECTOR))
    shares = (X - X.min(axis=0)) / np.where(spread > 0, spread, 1)
    genes[:, :n_samples] = np.rint(shares * _LEVELS).T
    return genes


@kernel
def _costs(
    subsets: Mask,
    genes: Matrix,
    gram: Matrix,
    in_gram: Mask,
    y: Indices,
    row_weights: Vector,
    folds: Indices,
    n_neighbors: int,
    size_weight: float,
) -> Vector:
    n_subsets, n_genes = subsets.shape
    costs = np.empty(n_subsets)
    for row in range(n_subsets):
        subset = subsets[row]
        size = places = 0
        for gene in range(n_genes):
            size += subset[gene]
            places += subset[gene] * (gene + 1)
        if size == 0:
            costs[row] = _EMPTY_COST
            continue
        _move_gram(gram, in_gram, subset, size, genes)
        error = _mistakes(_nearest(gram, folds, n_neighbors), y, row_weights) / len(y)
        costs[row] = (1 - size_weight) * error + size_weight * size / n_genes
        costs[row] += _TIE_BREAK * places / n_genes**2
    return costs


@kernel
def _move_gram(gram: Matrix, in_gram: Mask, subset: Mask, size: int, genes: Matrix) -> None:
    """Make `gram` that of `subset`: by the genes that differ, or afresh if that is less work."""
    n_genes, width = genes.shape
    n_changes = 0
    for gene in range(n_genes):
        n_changes += subset[gene] != in_gram[gene]
    afresh = size <= n_changes
    changed = np.empty((min(size, n_changes), width))
    signed = changed if afresh else np.empty_like(changed)
    filled = 0
    for gene in range(n_genes):
        if subset[gene] != (in_gram[gene] and not afresh):
            sign = 1.0 if subset[gene] else -1.0
            for sample in range(width):
                changed[filled, sample] = genes[gene, sample]
            if not afresh:
                for sample in range(width):
                    signed[filled, sample] = sign * genes[gene, sample]
            filled += 1
        in_gram[gene] = subset[gene]
    if afresh:
        np.dot(signed.T, changed, gram)
    elif filled:
        total, change = gram.reshape(-1), np.dot(signed.T, changed).reshape(-1)
        for i in range(len(total)):
            total[i] += change[i]


@kernel
def _nearest(gram: Matrix, folds: Indices, n_neighbors: int) -> Indices:
    """Neighbours × samples: sort keys of the nearest rows of other folds, earlier rows first."""
    width = len(gram)
    nearest = np.full((n_neighbors, width), _FAR)
    keys, fold_of = np.empty(width, np.int64), np.zeros(width, np.int64)
    for row in range(len(folds)):
        fold_of[row] = folds[row]
    # Each row is offered to all samples at once: an insertion sort with no branches.
    for row in range(len(folds)):
        norm, fold = gram[row, row], folds[row]
        for sample in range(width):
            key = (np.int64(norm - 2 * gram[row, sample]) << _ROW_BITS) + row
            keys[sample] = _FAR if fold_of[sample] == fold else key
        for place in range(n_neighbors):
            for sample in range(width):
                held, key = nearest[place, sample], keys[sample]
                nearest[place, sample], keys[sample] = min(held, key), max(held, key)
    return nearest


@kernel
def _mistakes(nearest: Indices, y: Indices, row_weights: Vector) -> float:
    """The weight of the samples that are outvoted. A tied vote goes to the first class."""
    n_classes = 0
    for label in y:
        n_classes = max(n_classes, label + 1)
    votes = np.zeros((len(y), n_classes), np.int64)
    for keys in nearest:
        for sample in range(len(y)):
            votes[sample, y[keys[sample] & (2**_ROW_BITS - 1)]] += 1
    mistakes = 0.0
    for sample in range(len(y)):
        own, beaten = y[sample], False
        for label in range(n_classes):
            beaten |= votes[sample, label] + (label < own) > votes[sample, own]
        mistakes += beaten * row_weights[sample]
    return mistakes
