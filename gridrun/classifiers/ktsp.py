"""k top-scoring pairs (Tan et al. 2005): votes on which of two genes is higher within a sample."""

from collections.abc import Iterator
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
            for first, second, is_a in self._contest(ranks[train.y == a], ranks[train.y == b]):
                found.append([[first, second], [a, b] if is_a else [b, a]])
        genes, classes = np.array(found, np.int64).reshape(-1, 2, 2).swapaxes(0, 1).copy()
        return Pairs(genes, classes)

    def _contest(self, A: np.ndarray, B: np.ndarray) -> Iterator[tuple[int, int, bool]]:
        change = A.mean(axis=0) - B.mean(axis=0)
        # Earlier pairs use up fewer genes than this, so each gene's list holds its best free one.
        depth = min(2 * self.n_pairs - 1, len(change))
        scores, partners = _best_partners(A, B, change / (np.ptp(change) + 1), depth)
        merits = np.abs(scores)
        for _ in range(self.n_pairs):
            first, place = divmod(int(merits.argmax()), depth)
            if merits[first, place] < 1:
                return
            second = int(partners[first, place])
            yield first, second, bool(scores[first, place] > 0)
            merits[[first, second]] = merits[(partners == first) | (partners == second)] = 0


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
    A: np.ndarray, B: np.ndarray, change: Vector, depth: int
) -> tuple[Matrix, Indices]:
    """For each gene, the best `depth` of the later genes, with scores that are positive for A.

    A score is a whole number, which the gap in `change`, below 1, moves further from 0.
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
            bar = int(abs(own[-1]))
            for at in range(stop - start):
                lead = in_a[at] * len(B) - in_b[at] * len(A)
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
                    bar = int(abs(own[-1]))
    return scores, partners


@kernel
def _count_lower(ranks: np.ndarray, gene: int, start: int, out: np.ndarray) -> None:
    """For the genes from `start`: in how many rows each is below `gene`, less those above."""
    out.fill(0)
    for row in range(len(ranks)):
        own, others = ranks[row, gene], ranks[row, start:]
        for at in range(len(out)):
            out[at] += np.int16(others[at] < own) - np.int16(others[at] > own)
