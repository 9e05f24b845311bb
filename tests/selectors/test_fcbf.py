import numpy as np
import pytest

from gridrun.core.training import Training
from tests.selectors.filter_helpers import selected, tangled, three_states, uncertainty


def plain_fcbf(train, threshold):
    states = three_states(train.X).T
    relevance = [uncertainty(x, train.y) for x in states]
    queue = [g for g in np.argsort(-np.array(relevance), kind="stable") if relevance[g] > threshold]
    kept = []
    while queue:
        kept.append(queue.pop(0))
        queue = [g for g in queue if uncertainty(states[kept[-1]], states[g]) < relevance[g]]
    return kept


@pytest.mark.parametrize("n_classes, threshold", [(2, 0), (3, 0), (4, 0), (4, 0.1)])
def test_matches_yu_and_lius_algorithm(n_classes, threshold):
    train = tangled(150, 60, n_classes)
    expected = plain_fcbf(train, threshold)
    assert len(expected) > 1
    assert selected("fcbf", train, bins="three_state", threshold=threshold) == expected


def test_drops_copies():
    train = tangled(150)
    assert selected("fcbf", train.genes(np.r_[:40, :40])) == selected("fcbf", train)


def test_keeps_one_gene_when_none_is_relevant():
    assert selected("fcbf", Training.of(tangled().X[:, :5].copy(), np.arange(70) % 2)) == [0]
