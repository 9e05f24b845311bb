"""Taking out how deeply each sample was sequenced, or how brightly it was scanned."""

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector, row_blocks
from gridrun.kernels.jit import kernel
from gridrun.preprocess.base import MASK, SOME_GENES, THEIR_VALUES, Constants, State, Step
from gridrun.preprocess.filters import count_reaching

_POSITIVE = 1e-100  # less counts as zero, so that no ratio overflows
_FEWEST_REFERENCE_GENES = 100
_MOST_THINNING = 8  # of the median sample, so that one failed library does not ruin the rest


class MedianRatio(Step):
    """Divide each sample by its median ratio to the training rows' geometric means.

    This is DESeq2's size factor (Anders and Huber 2010). Unlike a total, it does not follow a few
    abundant genes. A gene that is constant in the training rows becomes 0.
    """

    cost = 15.0
    takes_missing = True
    across_genes = True
    layout = (SOME_GENES, THEIR_VALUES, MASK)

    def fit(self, X: Matrix) -> State:
        return *_reference(X), _varies(X)

    def apply(self, X: Matrix, state: State) -> None:
        genes, means, varies = state
        X /= _size_factors(X, genes, means)[:, None]
        X *= varies

    def constants(self, state: State) -> Constants:
        genes, means, varies = state
        return {"reference": dict(zip(genes, means, strict=True)), "keep": varies}

    def lowest(self, lowest_input: float) -> float:
        return 0.0 if lowest_input >= 0 else -np.inf


class Thin(Step):
    """Drop reads at random from the training rows, until all are as shallow as the shallowest.

    Dividing by depth leaves a shallow sample noisier, with more zeros, and a model can learn that.
    New samples are left whole: a model that has seen one depth knows nothing of depth.
    """

    cost = 25.0
    takes_missing = True
    needs_non_negative = True
    remedy = "these are not counts, so leave thin out"
    layout = ()

    def fit(self, X: Matrix) -> State:
        depths = size_factors(X)
        target = max(depths.min(), float(np.median(depths)) / _MOST_THINNING)
        _thin(X, target / depths, _varies(X), np.random.default_rng(0))
        return ()

    def apply(self, X: Matrix, state: State) -> None:
        pass

    def constants(self, state: State) -> Constants:
        return {}

    def lowest(self, lowest_input: float) -> float:
        return 0.0


def size_factors(X: Matrix) -> Vector:
    """Each sample's depth relative to the others of `X`, as `MedianRatio` measures it."""
    return _size_factors(X, *_reference(X))


def _varies(X: Matrix) -> Mask:
    """A constant gene must stay so, or it would mirror the depths."""
    return np.fmax.reduce(X) > np.fmin.reduce(X)


def _reference(X: Matrix) -> tuple[Indices, Vector]:
    """The genes that every row has, or else those that most have, and their geometric means."""
    n_rows = count_reaching(X, _POSITIVE)
    enough = min(_FEWEST_REFERENCE_GENES, (len(n_rows) + 1) // 2)
    genes = np.flatnonzero(n_rows >= max(np.partition(n_rows, -enough)[-enough], 1))
    logs = np.zeros(len(genes))
    for rows in row_blocks(X):
        values = rows.take(genes, axis=1)
        logs += np.log(np.where(values >= _POSITIVE, values, 1.0)).sum(axis=0)
    return genes, np.exp(logs / n_rows[genes])


def _size_factors(X: Matrix, genes: Indices, means: Vector) -> Vector:
    factors = np.ones(len(X))
    for row, values in enumerate(X):
        ratios = values.take(genes)
        ratios = (ratios / means)[ratios >= _POSITIVE]
        if n := len(ratios):
            ratios.partition(n // 2)
            # Of an even number, the geometric mean of the middle two.
            factors[row] = np.sqrt(ratios[n // 2] * ratios[: (n + 1) // 2].max())
    return factors


@kernel
def _thin(X: Matrix, shares: Vector, varies: Mask, random: np.random.Generator) -> None:
    # A rounded normal draw has the binomial's mean and spread, in a tenth of the time.
    for row in range(len(X)):
        values, share = X[row], shares[row]
        if share >= 1:
            continue
        for gene in range(len(values)):
            if values[gene] > 0 and varies[gene]:
                mean = share * values[gene]
                drawn = mean + np.sqrt(mean * (1 - share)) * random.standard_normal()
                values[gene] = max(np.rint(drawn), 0.0)
