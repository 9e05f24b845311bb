"""Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

Each draw chooses a configuration on resampled units, and scores it on the units left out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from gridrun.analysis.trials import Trials
from gridrun.arrays import Indices, Matrix, Vector

METRIC = "balanced_accuracy"
N_DRAWS = 1000
TIE = 1e-9
_TAIL = 0.025
_MOST_SHARED_LUCK, _SPLIT_NOISE_WEIGHT = 1.5, 40
_BLOCK_VALUES = 2**21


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
    chosen, parts = [], []
    for counts in resamples(trials, max(1, _BLOCK_VALUES // max(hits.shape))):
        chosen.append(choose(_balanced(trials, counts) @ hits.T, n_genes, slack))
        parts.append(np.einsum("dt,dt->d", _balanced(trials, counts == 0), hits[chosen[-1]]))
    scores, left_out = trials.score(hits), np.concatenate(parts)

    optimism = max(scores[np.concatenate(chosen)].mean() - left_out.mean(), 0)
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


def resamples(trials: Trials, block: int) -> Iterator[Indices]:
    """Draws × trials, a block at a time: how often each trial's unit was drawn.

    Units are drawn within their rarest class, and each class leaves at least one out.
    """
    random = np.random.default_rng(0)
    rarity = np.argsort(np.argsort(trials.class_sizes, kind="stable"))[trials.labels]
    stratum = np.full(trials.units.max() + 1, rarity.max())
    np.minimum.at(stratum, trials.units, rarity)
    strata = [np.flatnonzero(stratum == value) for value in np.unique(stratum)]
    for start in range(0, N_DRAWS, block):
        counts = np.zeros((min(block, N_DRAWS - start), len(stratum)), np.int64)
        for members in strata:
            if len(members) > 1:  # a lone unit is only ever left out
                counts[:, members] = _draw(random, len(counts), len(members))
        yield counts[:, trials.units]


def _draw(random: np.random.Generator, n_draws: int, n_units: int) -> Indices:
    picks = random.integers(n_units, size=(n_draws, n_units))
    picks += n_units * np.arange(n_draws)[:, None]
    counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    if (none_left := counts.all(axis=1)).any():
        counts[none_left] = _draw(random, int(none_left.sum()), n_units)
    return counts


def _balanced(trials: Trials, counts: np.ndarray) -> Matrix:
    """Weights that sum to 1 in each draw, shared equally by the classes that it holds."""
    totals = counts @ np.eye(len(trials.class_sizes))[trials.labels]
    n_classes = np.count_nonzero(totals, axis=1, keepdims=True)
    return counts / np.maximum(totals * n_classes, 1)[:, trials.labels]
