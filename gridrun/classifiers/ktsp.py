"""k top-scoring pairs (Tan et al. 2005): votes on which of two genes is higher within a sample."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.classifiers.base import Classifier, Prediction
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.kernels.jit import kernel

_BLOCK = 1024  # genes, whose ranks in every sample stay in the CPU's cache
_FIRST_TRY = 200  # genes


class _Pair(NamedTuple):
    first: int
    second: int
    score: float  # positive if the first gene is more often the higher in the first class


class Pairs(NamedTuple):
    """A pair votes for its first class if its first gene is higher, and for the other if lower."""

    genes: Indices  # pairs × 2
    classes: Indices  # pairs × 2

    def is_sound(self, n_classes: int) -> bool:
        return bool(np.isin(self.classes, range(n_classes)).all())

    def predict(self, X: Matrix, n_classes: int) -> Prediction:
        """Scores are shares of the votes. A tie or a missing value splits its pair's vote."""
        signs = np.nan_to_num(np.sign(X[:, self.genes[:, 0]] - X[:, self.genes[:, 1]]))
        sides = np.eye(n_classes)[self.classes]
        # Each contest between two classes has an equal say, however many pairs it found.
        contests = self.classes.min(axis=1) * n_classes + self.classes.max(axis=1)
        leads = signs / np.bincount(contests)[contests] @ (sides[:, 0] - sides[:, 1])
        scores = ((1 + leads / (n_classes - 1)) / n_classes).round(12)
        return Prediction(scores.argmax(axis=1), scores)


@dataclass(frozen=True, kw_only=True)
class TopScoringPairs(Classifier):
    """For every two classes, the `n_pairs` disjoint pairs whose order best tells them apart.

    A pair's score is the difference between the classes in how often its first gene is the higher,
    where equal values count half. Of equal scores, the larger change in rank wins.

    Interpreted: the number of pairs is fixed, at the most that the paper tries.
    """

    cost = 200.0
    unprocessed = True

    n_pairs: Count = 9

    def classify(self, train: Training, test: Matrix) -> Prediction:
        return self.pairs(train).predict(test, len(train.counts))

    def pairs(self, train: Training) -> Pairs:
        ranks, found = _ranks(train.X), []
        for a, b in combinations(range(len(train.counts)), 2):
            for first, second, score in self._contest(ranks[train.y == a], ranks[train.y == b]):
                found.append([[first, second], [a, b] if score > 0 else [b, a]])
        genes, classes = np.array(found, np.int64).reshape(-1, 2, 2).swapaxes(0, 1).copy()
        return Pairs(genes, classes)

    def _contest(self, A: np.ndarray, B: np.ndarray) -> list[_Pair]:
        change = A.mean(axis=0) - B.mean(axis=0)
        change /= np.ptp(change) + 1
        # The genes that change most give a score that the last pair is sure to reach: each of the
        # best pairs takes a gene from at most two of theirs.
        few, floor = np.argsort(-abs(change))[:_FIRST_TRY], 1
        if len(few) < len(change):
            found = _disjoint(A[:, few], B[:, few], change[few], 2 * self.n_pairs - 1, floor)
            floor = int(abs(found[-1].score)) if len(found) == 2 * self.n_pairs - 1 else floor
        return _disjoint(A, B, change, self.n_pairs, floor)


def _disjoint(
    A: np.ndarray, B: np.ndarray, change: Vector, n_pairs: int, floor: int
) -> list[_Pair]:
    """The best pair, then the best of the other genes, and so on."""
    # Earlier pairs use up fewer genes than this, so each gene's list holds its best free partner.
    depth = min(2 * n_pairs - 1, len(change))
    # An even number of rows, in one layout. A row of ties adds nothing.
    a, b = (np.ascontiguousarray(np.pad(X, [(0, len(X) % 2), (0, 0)])) for X in (A, B))
    scores, partners = _best_partners(a, b, len(A), len(B), change, depth, floor)
    genes, places = np.nonzero(scores)
    pairs, used = list[_Pair](), set[int]()
    for at in np.argsort(-abs(scores[genes, places]), kind="stable"):
        place = genes[at], places[at]
        if used.isdisjoint(both := (int(genes[at]), int(partners[place]))):
            pairs.append(_Pair(*both, scores[place]))
            used.update(both)
        if len(pairs) == n_pairs:
            break
    return pairs


def _ranks(X: Matrix) -> np.ndarray:
    """Whole numbers in each row's order, small enough to compare many at once.

    They are middle ranks, doubled and centred. A missing value gets its gene's mean.
    """
    n_genes, ranks = X.shape[1], np.empty(X.shape, np.float32)
    for row, values in zip(ranks, X, strict=True):
        order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
        known, row[:] = values[order], np.nan
        doubled = known.searchsorted(known) + known.searchsorted(known, "right") - len(known)
        row[order] = np.rint(doubled * (n_genes / max(len(known), 1)))
    if (gaps := np.isnan(ranks)).any():
        means = np.nansum(ranks, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        ranks = np.where(gaps, np.rint(means), ranks)
    return ranks.astype(np.int16 if max(X.shape) < 2**15 else np.int32)


@kernel
def _best_partners(
    A: np.ndarray, B: np.ndarray, n_a: int, n_b: int, change: Vector, depth: int, floor: int
) -> tuple[Matrix, Indices]:
    """For each gene, the best `depth` of the later genes, with scores that are positive for A.

    A score is a whole number, which the gap in `change`, below 1, moves further from 0. Those
    under `floor` are left out.
    """
    n_genes = len(change)
    scores, partners = np.zeros((n_genes, depth)), np.zeros((n_genes, depth), np.int64)
    in_a, in_b = np.empty(_BLOCK, A.dtype), np.empty(_BLOCK, A.dtype)
    for block in range(0, n_genes, _BLOCK):
        stop = min(block + _BLOCK, n_genes)
        for gene in range(stop - 1):
            start, own = max(block, gene + 1), scores[gene]
            _count_lower(A, gene, start, in_a[: stop - start])
            _count_lower(B, gene, start, in_b[: stop - start])
            bar, most = max(int(abs(own[-1])), floor), 0
            for at in range(stop - start):
                most = max(most, abs(in_a[at] * n_b - in_b[at] * n_a))
            for at in range(stop - start if most >= bar else 0):
                lead = in_a[at] * n_b - in_b[at] * n_a
                if abs(lead) < bar:
                    continue
                merit, place = abs(lead) + abs(change[gene] - change[start + at]), depth
                while place > 0 and merit > abs(own[place - 1]):
                    place -= 1
                    if place + 1 < depth:
                        own[place + 1], partners[gene, place + 1] = (
                            own[place],
                            partners[gene, place],
                        )
                if place < depth:
                    own[place], partners[gene, place] = merit if lead > 0 else -merit, start + at
                    bar = max(int(abs(own[-1])), floor)
    return scores, partners


@kernel
def _count_lower(ranks: np.ndarray, gene: int, start: int, out: np.ndarray) -> None:
    """For the genes from `start`: in how many rows each is below `gene`, less those above.

    The number of rows is even.
    """
    out.fill(0)
    small = out.dtype.type  # without the casts, sums are widened and a vector holds a quarter
    for row in range(0, len(ranks), 2):
        p, q, a, b = (
            ranks[row, gene],
            ranks[row + 1, gene],
            ranks[row, start:],
            ranks[row + 1, start:],
        )
        for at in range(len(out)):
            below = small(small(out[at] + (a[at] < p)) + (b[at] < q))
            out[at] = small(below - (a[at] > p)) - (b[at] > q)
