from itertools import combinations

import numpy as np
import pytest

from gridrun.core.training import Training
from tests.helpers import real_data
from tests.selectors.filter_helpers import (
    peer_result,
    selected,
    tangled,
    three_states,
    uncertainty,
    weka_iris,
)

# From 1, by Weka 3.6.14: CfsSubsetEval with BestFirst.
COLON = """143 249 258 279 377 467 576 625 682 763 765 897 1042 1153 1200 1227 1325 1328 1412 1423
    1560 1562 1635 1671 1772 1917"""
SRBCT = """1 2 67 107 108 129 141 151 153 187 188 229 236 246 247 255 260 262 276 326 338 365 368
    373 380 390 400 412 430 437 500 509 521 545 554 555 566 572 575"""
SRBCT_LOCAL = " 9 127 156 159 165 235 251 256 257 314 335 397 417 419 424 442 490 510 558 597"


def test_picks_the_petals_of_iris_as_weka_does():
    assert sorted(selected("cfs", weka_iris())) == [2, 3]


@pytest.mark.parametrize("local", [False, True])
def test_matches_weka_on_khan(local):
    train = Training.of(*real_data("khan")).genes(np.arange(600))
    expected = peer_result("cfs_locally_predictive" if local else "cfs")
    assert sorted(selected("cfs", train, locally_predictive=local)) == expected


@pytest.mark.parametrize(
    "name, n_genes, local, expected",
    [
        ("colon", 2000, True, COLON),
        ("srbct", 600, False, SRBCT),
        ("srbct", 600, True, SRBCT + SRBCT_LOCAL),
    ],
    ids=["colon", "srbct", "srbct-locally-predictive"],
)
def test_matches_weka_on_real_data(name, n_genes, local, expected):
    train = Training.of(*real_data(name)).genes(np.arange(n_genes))
    actual = selected("cfs", train, locally_predictive=local)
    assert {gene + 1 for gene in actual} == set(map(int, expected.split()))


@pytest.mark.parametrize("seed", range(3))
def test_enough_patience_finds_the_best_of_all_subsets(seed):
    train = tangled(60, 8, 3, seed)
    states = three_states(train.X).T
    relevance = np.array([uncertainty(x, train.y) for x in states])
    links = np.array([[uncertainty(a, b) for a in states] for b in states])
    subsets = [list(genes) for size in range(1, 9) for genes in combinations(range(8), size)]
    best = max(subsets, key=lambda s: relevance[s].sum() / np.sqrt(links[np.ix_(s, s)].sum()))
    actual = selected("cfs", train, bins="three_state", patience=256, locally_predictive=False)
    assert sorted(actual) == best
