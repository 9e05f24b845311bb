"""Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

Each draw chooses a configuration on resampled units, and scores it on the units left out.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from gridrun.analysis.trials import N_DRAWS, Trials
from gridrun.arrays import Indices, Matrix, Vector

METRIC = "balanced_accuracy"
TIE = 1e-9
_TAIL = 0.025
_MOST_SHARED_LUCK, _SPLIT_NOISE_WEIGHT = 1.5, 40
_BLOCK_VALUES = 2**20


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    metric: str
    value: float
    low: float
    high: float


def bias_corrected(
    trials: Trials, hits: Matrix, n_genes: Vector | None = None, slack: float = 0.0
) -> Estimate:
    """What `choose` achieves on samples that had no say in the choice."""
    n_genes = np.zeros(len(hits)) if n_genes is None else n_genes
    scores, (chosen, left_out) = trials.score(hits), _choose_and_test(trials, hits, n_genes, slack)

    optimism = max(scores[chosen].mean() - left_out.mean(), 0)
    unseen = shared_luck(trials) * optimism
    value = np.clip(left_out.mean() - unseen, 0, scores.max()) if len(hits) > 1 else scores[0]
    # The interval holds whether or not the luck was shared. And resampling sees no error that the
    # samples happen to lack, so that 83 right of 83 would give 100% to 100%: hence the exact one.
    low, high = np.quantile(left_out, [_TAIL, 1 - _TAIL])
    ends = [low - unseen, high, *exact_interval(value, trials.n_effective)]
    # The final model trains on more samples than any fold, so it may live up to its own score.
    own = scores[choose(scores[None], n_genes, slack)[0]]
    ends.append(exact_interval(own, trials.n_effective)[1])
    return Estimate(METRIC, *np.clip([value, min(ends), max(ends)], 0, 1).round(12).tolist())


def shared_luck(trials: Trials) -> float:
    """The optimism that the bootstrap misses, as a multiple of what it finds.

    Each sample trained the models that test the others, so a configuration that is lucky on the
    drawn samples tends to be lucky on the rest. That weighs most where the splits add no noise of
    their own: under leave-one-out, or many repeats. The constants are fitted on simulated noise.
    """
    return _MOST_SHARED_LUCK / (1 + _SPLIT_NOISE_WEIGHT * trials.split_noise)


def choose(scores: Matrix, n_genes: Vector, slack: float) -> Indices:
    """In each row, the best of the smallest panels within `slack` of the top. `n_genes` ascends."""
    smallest = _first_within(scores, slack)
    if slack == 0:
        return smallest
    return _first_within(np.where(n_genes == n_genes[smallest, None], scores, -1), 0)


def _first_within(scores: Matrix, slack: float) -> Indices:
    return (scores >= scores.max(axis=1, keepdims=True) - slack - TIE).argmax(axis=1)


def exact_interval(share: float, n: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval."""
    right, wrong = share * n, (1 - share) * n
    return (
        float(betaincinv(right, wrong + 1, _TAIL)) if right > TIE else 0.0,
        float(betaincinv(right + 1, wrong, 1 - _TAIL)) if wrong > TIE else 1.0,
    )


def _choose_and_test(
    trials: Trials, hits: Matrix, n_genes: Vector, slack: float
) -> tuple[Indices, Vector]:
    """Each draw's choice, and its score on the trials left out."""
    by_class = np.argsort(trials.labels, kind="stable")
    units, hits = trials.units[by_class], hits.take(by_class, axis=1)
    chosen, left_out = np.zeros(N_DRAWS, np.int64), np.empty(N_DRAWS)
    step = max(1, _BLOCK_VALUES // max(hits.shape))
    for draws in (slice(start, start + step) for start in range(0, N_DRAWS, step)):
        counts = trials.resamples[draws].take(units, axis=1)
        if len(hits) > 1:
            chosen[draws] = choose(_balanced(trials, counts) @ hits.T, n_genes, slack)
        left_out[draws] = np.vecdot(_balanced(trials, counts == 0), hits[chosen[draws]])
    return chosen, left_out


def _balanced(trials: Trials, counts: np.ndarray) -> Matrix:
    """Weights that sum to 1 in each draw, shared equally by its classes. Trials go by class."""
    sizes = trials.class_sizes
    totals = np.add.reduceat(counts, sizes.cumsum() - sizes, axis=1, dtype=np.int32)
    n_classes = np.count_nonzero(totals, axis=1, keepdims=True)
    weights = np.repeat(1 / np.maximum(totals * n_classes, 1), sizes, axis=1)
    weights *= counts
    return weights
