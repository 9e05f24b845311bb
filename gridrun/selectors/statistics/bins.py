"""Discretised genes as bit sets of samples, on which a contingency table is a few popcounts."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from gridrun.arrays import Indices, Matrix, Vector
from gridrun.core.method import Method, Positive
from gridrun.core.training import Training, shared
from gridrun.kernels.entropy import entropy_terms
from gridrun.kernels.jit import inlined, kernel
from gridrun.selectors.statistics.mdl import mdl_cuts
from gridrun.selectors.statistics.three_state import three_state_cuts

Words = NDArray[np.uint64]


class Bins(NamedTuple):
    """The bins of every gene and, as if it were one more gene, the classes."""

    members: Words  # bins × words, with a bit for each sample
    first: Indices  # gene g has the bins from first[g] up to first[g + 1]
    bits: Vector  # by gene: its entropy times the number of samples
    terms: Vector  # see `entropy_terms`

    @property
    def label(self) -> int:
        return len(self.bits) - 1


@dataclass(frozen=True, kw_only=True)
class Binning(Method):
    """The parameters of a method that works on discretised genes."""

    bins: Literal["mdl", "three_state"] = "mdl"
    deviations: Positive = 0.5  # from the mean to either edge of three_state's middle bin

    def discretise(self, train: Training) -> Bins:
        return _discretise(train, None if self.bins == "mdl" else self.deviations)


@shared
def _discretise(train: Training, deviations: float | None) -> Bins:
    cuts = mdl_cuts(train) if deviations is None else three_state_cuts(train, deviations)
    class_cuts = np.arange(len(train.counts) - 1.0)[:, None]
    terms = entropy_terms(len(train.y))
    n_bins = np.append(np.isfinite(cuts).sum(axis=0), len(class_cuts)) + 1
    first = np.append(0, n_bins.cumsum())
    members = np.empty((first[-1], -(-len(train.y) // 64)), np.uint64)
    _fill(members, first[:-1], train.X, cuts)
    _fill(members, first[-2:], train.y[:, None].astype(float), class_cuts)
    return Bins(members, first, _bits(members, first, terms), terms)


@kernel
def _fill(members: Words, first: Indices, X: Matrix, cuts: Matrix) -> None:
    n_samples, n_genes = X.shape
    above = np.zeros((len(cuts), n_genes), np.uint64)
    for word in range(members.shape[1]):
        n_rows = min(n_samples - 64 * word, 64)
        everyone = ~np.uint64(0) >> np.uint64(64 - n_rows)
        # Four rows for each store, repeating the last if need be.
        for offset in range(0, n_rows, 4):
            row, last = 64 * word + offset, n_samples - 1
            a, b, c, d = X[row], X[min(row + 1, last)], X[min(row + 2, last)], X[min(row + 3, last)]
            for level in range(len(cuts)):
                for gene in range(n_genes):
                    cut = cuts[level, gene]
                    four = (
                        (a[gene] > cut)
                        + 2 * (b[gene] > cut)
                        + 4 * (c[gene] > cut)
                        + 8 * (d[gene] > cut)
                    )
                    above[level, gene] |= np.uint64(four << offset)
        for gene in range(n_genes):
            rest = everyone
            for level in range(first[gene + 1] - first[gene] - 1):
                members[first[gene] + level, word] = rest & ~above[level, gene]
                rest, above[level, gene] = rest & above[level, gene], 0
            members[first[gene + 1] - 1, word] = rest


@kernel
def _bits(members: Words, first: Indices, terms: Vector) -> Vector:
    bits = np.zeros(len(first) - 1)
    for gene in range(len(bits)):
        bits[gene] = terms[-1]
        for state in range(first[gene], first[gene + 1]):
            bits[gene] -= terms[overlap(members, state, state)]
    return bits


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@inlined
def overlap(members: Words, one: int, other: int) -> np.uint64:
    """The number of samples in both of two bins."""
    count = np.uint64(0)
    for word in range(members.shape[1]):
        count += _popcount(members[one, word] & members[other, word])  # type: ignore
    return count
