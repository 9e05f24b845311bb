from itertools import combinations

import numpy as np
import pytest
from scipy.stats import somersd

from gridrun.selectors.multivariate.mrmre import Mrmre
from tests.selectors.filter_helpers import first_best, selected, tangled


def somers(x, y):
    pairs = [np.isin(y, pair) for pair in combinations(np.unique(y), 2)]
    weights = [np.unique(y[rows], return_counts=True)[1].prod() for rows in pairs]
    return np.average([abs(somersd(y[rows], x[rows]).statistic) for rows in pairs], weights=weights)


def plain_paths(train, n_paths, size):
    relevance = -0.5 * np.log(1 - np.array([somers(x, train.y) for x in train.X.T]) ** 2)
    redundancy = -0.5 * np.log(1 - (np.corrcoef(train.X.T) - np.eye(len(relevance))) ** 2)
    paths = [[gene] for gene in np.argsort(-relevance.round(9), kind="stable")[:n_paths]]
    for _ in range(1, size):
        for path in paths:
            held = [set(other) for other in paths]
            free = [g for g in range(len(relevance)) if {*path, g} not in held]
            merits = relevance - redundancy[path].mean(axis=0)
            path.append(first_best(free, merits.__getitem__))
    return paths


@pytest.mark.parametrize("n_classes, n_paths", [(2, 1), (2, 5), (3, 4)])
def test_paths_match_a_plain_ensemble(n_classes, n_paths):
    train = tangled(40, 24, n_classes)
    assert Mrmre(n_paths=n_paths).paths(train, 14).tolist() == plain_paths(train, n_paths, 14)


def test_each_place_goes_to_the_most_voted_then_earliest_gene():
    train = tangled()
    paths, ranking = Mrmre().paths(train, 40), selected("mrmre", train)
    for place, gene in enumerate(ranking):
        seen = paths[:, : place + 1]
        positions = {g: np.nonzero(seen == g)[1] for g in set(seen.flat) - set(ranking[:place])}
        standing = {g: (-len(found), found.mean()) for g, found in positions.items()}
        assert standing[gene] == min(standing.values())


@pytest.mark.parametrize("n_genes", [1, 2, 6])
def test_ranks_every_gene_where_paths_cannot_all_differ(n_genes):
    train = tangled().genes(np.arange(n_genes))
    assert (np.sort(Mrmre().paths(train, n_genes)) == np.arange(n_genes)).all()
