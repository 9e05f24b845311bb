"""Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis, 2018).

Each draw chooses a configuration on resampled units, and scores it on the units left out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from gridrun.analysis.chunks import Summaries
from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.metrics.base import BLOCK_VALUES, Metric
from gridrun.metrics.trials import N_DRAWS, Trials

TIE = 1e-9
_TAIL = 0.025
_AT_ONCE = BLOCK_VALUES // N_DRAWS  # configurations
_COHORT_DRAWS = 200
_SPREAD_OF_ALL = 1 / np.sqrt(np.expm1(1))  # a score's on all samples, over that on those left out
_MOST_SHARED_LUCK, _SPLIT_NOISE_WEIGHT = 1.5, 40


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    metric: str
    value: float
    low: float
    high: float

    def beats(self, chance: float, metric: Metric) -> bool:
        """Whether the whole interval is better than `chance`."""
        return self.low > chance if metric.sign > 0 else self.high < chance


def bias_corrected(
    trials: Trials,
    summary: np.ndarray | Summaries,
    n_genes: Vector | None = None,
    slack: float = 0.0,
) -> Estimate:
    """The score of what `choose` picks, on samples that took no part in the choice."""
    summary = Summaries.of(summary)
    metric, n_genes = trials.metric, np.zeros(len(summary)) if n_genes is None else n_genes
    # Until the last lines, values are multiplied by the metric's sign, so that higher is better.
    scores = metric.sign * summary.map(trials.score)
    worst, best = np.sort(np.multiply(metric.sign, metric.limits))
    chosen, left_out, overall = _choose_and_test(trials, summary, n_genes, slack)

    optimism = max(scores[chosen].mean() - overall, 0)
    unseen = metric.luck * shared_luck(trials) * optimism
    value = np.clip(overall - unseen, worst, scores.max()) if len(scores) > 1 else scores[0]
    # The interval must hold with and without the correction for shared luck.
    low, high = np.quantile(left_out, [_TAIL, 1 - _TAIL])
    ends = [low - unseen, value, high]
    # Shared luck makes the trials agree, so they count as fewer; the half is fitted on noise.
    n = trials.n_effective / (1 + shared_luck(trials) / 2)
    ends += [metric.sign * end for end in metric.least_interval(metric.sign * value, n)]
    if np.isfinite(span := best - worst):
        # Resampling 83 right of 83 gives 100% to 100%, so a binomial interval is included.
        # The final model trains on more samples than any fold, so it may reach its own score.
        own = scores[choose(scores[None], n_genes, slack)[0]]
        limits = [jeffreys_interval((v - worst) / span, n) for v in (value, own)]
        ends += [worst + span * share for share in (*limits[0], limits[1][1])]
    if margin := cohort_margin(trials, summary[choose(scores[None], n_genes, slack)]):
        ends = [
            value - np.hypot(value - min(ends), margin),
            value + np.hypot(max(ends) - value, margin),
        ]
    value, *ends = (
        np.clip(metric.sign * np.array([value, *ends]), *metric.limits).round(12).tolist()
    )
    return Estimate(metric.name, value, min(ends), max(ends))


def corrected_gain(
    trials: Trials, summary: Summaries, n_genes: Vector, slack: float, rival: np.ndarray
) -> list[float]:
    """The ends of the 95% interval for the score of what `choose` picks, less that of `rival`."""
    sign = trials.metric.sign
    chosen, left_out, overall = _choose_and_test(trials, summary, n_genes, slack)
    optimism = max(sign * summary.take(chosen).map(trials.score).mean() - overall, 0)
    gains = left_out - _choose_and_test(trials, Summaries.of(rival), np.zeros(1), 0)[1]
    low, high = np.quantile(gains, [_TAIL, 1 - _TAIL]).tolist()
    # The samples left out are few, and overstate the spread. That is kept above the estimate,
    # which errs low since the folds train on fewer samples.
    low = gains.mean() - _SPREAD_OF_ALL * (gains.mean() - low)
    return [sign * float(low - trials.metric.luck * shared_luck(trials) * optimism), sign * high]


def cohort_margin(trials: Trials, summary: np.ndarray) -> float:
    """How much further the score in a new cohort may lie, because cohorts differ.

    Their variance is that of their scores, less what sampling explains. It counts once for the new
    cohort and once more, in part, for the mean (Higgins, Thompson and Spiegelhalter 2009). Sampling
    can also hide a difference, so its variance is added too.
    """
    if not trials.cohorts_are_new:
        return 0.0
    scores = trials.by_cohort(summary, np.ones((1, len(trials.units)))).ravel()
    if (n := np.count_nonzero(known := ~np.isnan(scores))) < 2:
        return 0.0
    redrawn = trials.by_cohort(summary, trials.weights(trials.resamples[:_COHORT_DRAWS]))[known]
    sampling = np.nanvar(redrawn, axis=1).mean()
    between = max(scores[known].var(ddof=1) - sampling, 0)
    seen = stdtrit(n - 1, 1 - _TAIL) * np.sqrt(between * (1 + 1 / n))
    return float(np.hypot(seen, ndtri(1 - _TAIL) * np.sqrt(sampling)))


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
    return _first_within(np.where(n_genes == n_genes[smallest, None], scores, -np.inf), 0)


def _first_within(scores: Matrix, slack: float) -> Indices:
    return (scores >= scores.max(axis=1, keepdims=True) - slack - TIE).argmax(axis=1)


def jeffreys_interval(share: float, n: float) -> tuple[float, float]:
    """Jeffreys' 95% interval for a share of `n` trials."""
    right, wrong = share * n, (1 - share) * n
    low, high = betaincinv(right + 0.5, wrong + 0.5, [_TAIL, 1 - _TAIL]).tolist()
    return low if right > TIE else 0.0, high if wrong > TIE else 1.0


def _choose_and_test(
    trials: Trials, summary: Summaries, n_genes: Vector, slack: float
) -> tuple[Indices, Vector, float]:
    """Each draw's choice and its signed score on the trials left out, where these have a score.

    Also returns the signed score of all the draws together.
    """

    def score(rows: np.ndarray, left_out: bool) -> Matrix:
        step = max(1, BLOCK_VALUES // max(len(rows), len(trials.units)))
        parts = (trials.resamples[start : start + step] for start in range(0, N_DRAWS, step))
        weights = (trials.weights(counts == 0 if left_out else counts) for counts in parts)
        return trials.metric.sign * np.vstack([trials.weighted(rows, each) for each in weights])

    kept, scores = np.zeros(0, np.int64), np.zeros((N_DRAWS, 0))
    for at, rows in summary.batches() if len(summary) > 1 else ():
        for some in (slice(start, start + _AT_ONCE) for start in range(0, len(at), _AT_ONCE)):
            may_win = _may_win(scores, slack)
            kept = np.append(kept[may_win], at[some])
            scores = np.hstack([scores[:, may_win], score(rows[some], left_out=False)])
            kept, scores = np.sort(kept), scores.take(kept.argsort(), axis=1)
    chosen = (
        kept[choose(scores, n_genes[kept], slack)] if len(kept) else np.zeros(N_DRAWS, np.int64)
    )
    winners, which = np.unique(chosen, return_inverse=True)
    tested = summary.take(winners).map(lambda rows: score(rows, left_out=True).T)
    left_out = tested[which, np.arange(N_DRAWS)]
    scored = ~np.isnan(left_out)
    overall = left_out[scored].mean()
    if trials.metric.averages and not trials.metric.is_bounded:
        overall = trials.metric.sign * _pooled(trials, summary.take(winners), which)
    return chosen[scored], left_out[scored], overall


def _pooled(trials: Trials, winners: Summaries, which: Indices) -> float:
    """The score of each trial's mean error in the draws that left it out (Efron 1983).

    The draws' mean R² would be far too low for a skewed target: many draws miss its large values.
    """
    is_left_out, errors = trials.resamples == 0, np.zeros(())
    for at, rows in winners.batches():
        for winner, row in zip(at, rows, strict=True):
            errors = errors + row * is_left_out[which == winner].sum(axis=0)[trials.units]
    return trials.score(errors[None] / is_left_out.sum(axis=0)[trials.units])[0]


def _may_win(scores: Matrix, slack: float) -> Mask:
    """The columns that `choose` can still pick or go by, whatever columns are put among them.

    In some draw, such a one is within `slack` of the top, and above all that come before it.
    """
    highest = np.maximum.accumulate(scores, axis=1)
    leads = np.diff(highest, axis=1, prepend=-np.inf) > 0
    may_win: Any = (leads & (scores >= highest[:, -1:] - slack - 2 * TIE)).any(axis=0)
    may_win[:1] = True  # a draw without scores picks the first
    return may_win
