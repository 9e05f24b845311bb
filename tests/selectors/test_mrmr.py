from functools import cache

import numpy as np
import pytest
from scipy.io import loadmat
from sklearn.feature_selection import f_classif

from gridrun.core.training import Training
from tests.helpers import real_data, shared_file
from tests.selectors.filter_helpers import (
    first_best,
    information,
    peer_result,
    scored,
    selected,
    tangled,
    three_states,
)


def plain_mrmr(train, criterion, max_steps):
    states = three_states(train.X).T
    if criterion == "fcq":
        relevance, correlations = f_classif(train.X, train.y)[0], abs(np.corrcoef(train.X.T))
    else:
        relevance = [information(x, train.y) for x in states]

    @cache
    def redundancy(a, b):
        return correlations[a, b] if criterion == "fcq" else information(states[a], states[b])

    def merit(gene):
        mean = np.mean([redundancy(gene, other) for other in path[:max_steps]])
        return relevance[gene] - mean if criterion == "mid" else relevance[gene] / (mean + 1e-4)

    path = [int(np.argmax(relevance))]
    while rest := [gene for gene in range(len(states)) if gene not in path]:
        path.append(first_best(rest, merit))
    return path


@pytest.mark.parametrize("criterion", ["mid", "miq"])
def test_matches_pymrmr_on_khan(criterion):
    train = Training.of(*real_data("khan")).genes(np.arange(600))
    assert selected("mrmr", train, 20, criterion=criterion) == peer_result(f"mrmr_{criterion}")


def test_reproduces_pymrmrs_published_list():
    colon = loadmat(shared_file("data/formats/mat/colon.mat"))
    train = Training.of(
        np.ascontiguousarray(colon["X"], float), (colon["Y"].ravel() > 0).astype(int)
    )
    published = [765, 1123, 1772, 286, 467, 377, 513, 1325, 1972, 1412]
    assert [gene + 1 for gene in selected("mrmr", train, 10, criterion="miq")] == published
    relevance = scored("mutual_info", train)[[764, 1422, 512, 248]]
    np.testing.assert_allclose(relevance, [0.375, 0.337, 0.321, 0.309], atol=5e-4)


@pytest.mark.parametrize("criterion", ["mid", "miq", "fcq"])
@pytest.mark.parametrize("n_classes, max_steps", [(2, 2000), (3, 2000), (3, 6), (2, 1)])
def test_matches_a_search_that_skips_nothing(criterion, n_classes, max_steps):
    train = tangled(n_classes=n_classes).genes(np.r_[:40, 39, 38, 0])
    actual = selected("mrmr", train, criterion=criterion, max_steps=max_steps)
    assert actual == plain_mrmr(train, criterion, max_steps)
    assert selected("mrmr", train, 15, criterion=criterion, max_steps=max_steps) == actual[:15]
