"""Sums over those still at risk, for Cox's partial likelihood with Breslow's ties."""

from typing import NamedTuple, Self

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.kernels.jit import kernel


class RiskSets(NamedTuple):
    """The rows by block and then by falling time, so that each place joins those before it.

    A block is a set of rows whose times can be compared, such as a cohort or a test fold.
    """

    rows: Indices
    event: Mask  # this and the rest are by place
    deaths: Vector  # the events at a time, at its last place; elsewhere 0
    opens: Mask  # the first place of a block

    @classmethod
    def of(cls, time: Vector, event: Mask, blocks: Indices | None = None) -> Self:
        """At one time the censored come first, as they are known to outlive its events."""
        blocks = np.zeros(len(time), np.int64) if blocks is None else blocks
        rows = np.lexsort((event, -time, blocks))
        opens = np.diff(blocks[rows], prepend=-1) != 0
        firsts = np.flatnonzero(opens | (np.diff(time[rows], prepend=np.inf) != 0))
        deaths = np.zeros(len(rows))
        deaths[np.append(firsts[1:], len(rows)) - 1] = np.add.reduceat(1.0 * event[rows], firsts)
        return cls(rows, event[rows], deaths, opens)


@kernel
def expected_events(sets: RiskSets, log_risk: Vector) -> tuple[Vector, float]:
    """Each row's cumulative hazard at its own time, and the negative partial log-likelihood."""
    n, top = len(log_risk), log_risk.max()
    expected, jumps = np.empty(n), np.zeros(n)
    total, loss = 0.0, 0.0
    for place in range(n):
        row = sets.rows[place]
        shifted = max(log_risk[row] - top, -600.0)  # so that no total is 0
        expected[row] = np.exp(shifted)
        total = expected[row] + (0.0 if sets.opens[place] else total)
        loss -= shifted * sets.event[place]
        if sets.deaths[place]:
            jumps[place] = sets.deaths[place] / total
            loss += sets.deaths[place] * np.log(total)
    hazard = 0.0
    for place in range(n - 1, -1, -1):
        hazard += jumps[place]
        expected[sets.rows[place]] *= hazard
        hazard *= not sets.opens[place]
    return expected, loss


@kernel
def means_at_risk(sets: RiskSets, log_risk: Vector, X: Matrix) -> Matrix:
    """For each time with events: the mean row at risk, weighted by risk, times √events."""
    means = np.empty((np.count_nonzero(sets.deaths), X.shape[1]))
    sums, total, top, done = np.zeros(X.shape[1]), 0.0, log_risk.max(), 0
    for place in range(len(log_risk)):
        row, kept = sets.rows[place], 1.0 - sets.opens[place]
        risk = np.exp(max(log_risk[row] - top, -600.0))
        total = kept * total + risk
        for gene in range(len(sums)):
            sums[gene] = kept * sums[gene] + risk * X[row, gene]
        if sets.deaths[place]:
            factor = np.sqrt(sets.deaths[place]) / total
            for gene in range(len(sums)):
                means[done, gene] = factor * sums[gene]
            done += 1
    return means


@kernel
def score_tests(sets: RiskSets, expected: Vector, X: Matrix, rows: Indices) -> Vector:
    """Each gene's signed score statistic in `X[rows]`. `expected` is for equal risks."""
    n_genes = X.shape[1]
    sums, scores, variances = np.zeros(n_genes), np.zeros(n_genes), np.zeros(n_genes)
    origin, n_at_risk = X[0], 0
    for place in range(len(rows)):
        values, hazard = X[rows[sets.rows[place]]], expected[sets.rows[place]]
        if sets.opens[place]:
            origin, n_at_risk = values, 0  # deviations from a row avoid cancellation
            sums.fill(0)
        n_at_risk += 1
        residual, weight = sets.event[place] - hazard, sets.deaths[place] / n_at_risk**2
        for gene in range(n_genes):
            value = values[gene] - origin[gene]
            total = sums[gene] = sums[gene] + value
            scores[gene] += residual * value
            variances[gene] += hazard * value * value - weight * total * total
    for gene in range(n_genes):
        scores[gene] = scores[gene] / np.sqrt(variances[gene]) if variances[gene] > 0 else 0.0
    return scores


@kernel
def count_pairs(sets: RiskSets, ranks: Indices, weights: Matrix, leads: Vector) -> Matrix:
    """Models × draws: the share of comparable pairs in which the earlier event has the higher rank.

    `ranks` is models × places, from 1 within each block, and a tie counts as half. `weights` is
    places × draws. A pair weighs as its two places do, times `leads` at the earlier event.
    """
    n_places, n_draws = weights.shape
    shares = np.zeros((len(ranks), n_draws))
    size = ranks.max() + 1
    # A Fenwick tree of the weight at each rank, among those who outlive the time at hand.
    tree, level = np.empty((size, n_draws)), np.empty((size, n_draws))
    later, pairs = np.empty(n_draws), np.empty(n_draws)
    for model in range(len(ranks)):
        joined = 0
        pairs.fill(0)
        for place in range(n_places):
            if sets.opens[place]:
                tree.fill(0)
                level.fill(0)
                later.fill(0)
            if sets.event[place]:
                rank, lead = ranks[model, place], leads[place]
                for draw in range(n_draws):
                    shares[model, draw] += lead * weights[place, draw] * level[rank, draw] / 2
                    pairs[draw] += lead * weights[place, draw] * later[draw]
                rank -= 1
                while rank:
                    for draw in range(n_draws):
                        shares[model, draw] += lead * weights[place, draw] * tree[rank, draw]
                    rank &= rank - 1
                if not sets.deaths[place]:
                    continue  # events at one time are not compared
            for other in range(joined, place + 1):
                rank = ranks[model, other]
                for draw in range(n_draws):
                    level[rank, draw] += weights[other, draw]
                    later[draw] += weights[other, draw]
                while rank < size:
                    for draw in range(n_draws):
                        tree[rank, draw] += weights[other, draw]
                    rank += rank & -rank
            joined = place + 1
        for draw in range(n_draws):
            shares[model, draw] /= pairs[draw]
    return shares


def ranks_in_blocks(sets: RiskSets, values: Matrix) -> Indices:
    """For `count_pairs`, from models × rows. Equal values share a rank."""
    ranks = np.empty(values.shape, np.int64)
    for places in np.split(np.arange(len(sets.rows)), np.flatnonzero(sets.opens)[1:]):
        block = values.take(sets.rows[places], axis=1)
        _rank(block, block.argsort(), ranks, places[0])
    return ranks


@kernel
def _rank(values: Matrix, order: Indices, ranks: Indices, start: int) -> None:
    for model in range(len(values)):
        rank, last = 0, np.nan
        for column in order[model]:
            rank += values[model, column] != last
            ranks[model, start + column], last = rank, values[model, column]
