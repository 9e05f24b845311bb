"""Finding one specimen in two cohorts, though it has another name and another platform."""

from itertools import combinations

import numpy as np

from gridrun.arrays import Indices, Matrix

_FEWEST_GENES, _MOST_GENES, _MOST_RANKED = 100, 1000, 4000
_MOST_PATTERNS, _PATTERN_ROWS = 20, 300
_LEAST_DEVIATIONS = 9  # of a pair's correlation, among those between the two cohorts
_SURELY_ALIKE = 0.7
_LEAD = 1.7  # over the next best correlation
_BLOCK = 2**22  # correlations


def twins(expression: Matrix, cohort: Indices) -> list[list[int]]:
    """The pairs of rows from two cohorts that are far more alike than either is to any other."""
    if expression.shape[1] < _FEWEST_GENES:
        return []
    members = [np.flatnonzero(cohort == number) for number in np.unique(cohort)]
    own, pairs = _peculiarities(expression, members), []
    for some, others in combinations(members, 2):
        some, others = sorted((some, others), key=len)
        if len(others) < 3:
            continue
        for rows in np.array_split(some, 1 + len(some) * len(others) // _BLOCK):
            correlations = own[rows] @ own[others].T
            noise = max(1.48 * np.median(abs(correlations)), own.shape[1] ** -0.5)
            bar = min(_LEAST_DEVIATIONS * noise, _SURELY_ALIKE)
            for at in np.flatnonzero(correlations.max(axis=1) > bar):
                match = others[correlations[at].argmax()]
                rivals = np.append(correlations[at], own[some] @ own[match])
                second, _, best = np.sort(rivals)[-3:]  # the pair itself is there twice
                if correlations[at].max() > max(_LEAD * second, best - 1e-3):
                    pairs.append([int(rows[at]), int(match)])
    return pairs


def _peculiarities(expression: Matrix, members: list[Indices]) -> Matrix:
    """What sets each sample apart in its cohort, as a row of length 1.

    Subtypes make unrelated samples alike, so the strongest patterns are damped.
    """
    step = -(-expression.shape[1] // _MOST_RANKED)
    Z = np.empty(expression[:, ::step].shape, np.float32)
    spreads = []
    for rows in members:
        values = expression[rows, ::step]
        gaps = np.isnan(values)
        ranks = values.argsort(kind="stable").argsort() / np.maximum((~gaps).sum(1), 1)[:, None]
        ranks[gaps] = 0
        ranks -= ranks.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        ranks[gaps] = 0
        spreads.append(ranks.std(axis=0) + 1e-6)
        Z[rows] = ranks / spreads[-1]
    Z = Z[:, np.argsort(np.log(spreads).sum(axis=0))[-_MOST_GENES:]]
    glimpse = Z[:: -(-len(Z) // _PATTERN_ROWS)]
    _, strengths, patterns = np.linalg.svd(glimpse, full_matrices=False)
    n = min(_MOST_PATTERNS, len(glimpse) // 8)
    Z -= Z @ patterns[:n].T * (1 - strengths[n] / (strengths[:n] + 1e-6)) @ patterns[:n]
    return Z / (np.linalg.norm(Z, axis=1, keepdims=True) + 1e-6)
