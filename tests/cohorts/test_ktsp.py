"""k top-scoring pairs, against the definition written plainly."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from gridrun.classifiers.plugin import as_classifier
from gridrun.core.training import Training
from gridrun.model import fit_panel, predict
from gridrun.model.printable import printed_rows
from tests.cubes import opened
from tests.helpers import planted
from tests.laboratories import laboratory


def by_definition(A, B, n_pairs):
    """Tan et al. (2005): the best disjoint pairs, each with the gene that is higher in A first."""
    leads = [np.sign(X[:, :, None] - X[:, None]).sum(axis=0) for X in (A, B)]
    score = leads[0] * len(B) - leads[1] * len(A)
    change = rankdata(A, axis=1).mean(axis=0) - rankdata(B, axis=1).mean(axis=0)
    second_score = abs(change[:, None] - change).round(9)
    pairs, used = [], set()
    for at in np.lexsort((-second_score.ravel(), -score.ravel())):
        pair = divmod(int(at), len(score))
        if score[pair] > 0 and len(pairs) < n_pairs and not used.intersection(pair):
            pairs.append(pair)
            used.update(pair)
    return pairs


@pytest.mark.parametrize(("n_genes", "n_classes"), [(5, 2), (60, 2), (60, 4), (1030, 2)])
@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "no ties"])
def test_pairs_and_votes_follow_the_definition(n_genes, n_classes, decimals):
    data = planted(93, n_genes, n_classes, shift=1.0)
    X, y, test = data.X[:73].round(decimals), data.y[:73], data.X[73:].round(decimals)
    expected, votes = [], np.zeros((20, n_classes))
    for a, b in combinations(range(n_classes), 2):
        pairs = by_definition(X[y == a], X[y == b], 7)
        expected += [sorted(pair) for pair in pairs]
        for_a = np.mean([(1 + np.sign(test[:, i] - test[:, j])) / 2 for i, j in pairs], axis=0)
        votes[:, [a, b]] += np.column_stack([for_a, 1 - for_a])
    method, train = as_classifier("ktsp", n_pairs=7), Training.of(X, y)
    assert method.pairs(train).genes.tolist() == expected
    scores = method.classify(train, test).scores
    np.testing.assert_allclose(scores, votes / votes.sum(axis=1, keepdims=True), atol=1e-9)


def test_a_model_takes_one_patient_on_any_scale_and_only_its_own_genes(run):
    table, new = laboratory(0, [30, 30, 30], effect=2), laboratory(1, [9, 9, 9], 2, shift=0.2)
    cube = run(table, label="class", classifier="ktsp", k=60, folds=3)
    assert cube.balanced_accuracy.mean() > 0.9
    fit_panel(cube.encoding["output"]).save("pairs.npz")
    model = fit_panel(cube.encoding["output"])
    assert len(model.panel) <= 3 * 9 * 2
    own = new[model.symbols]
    whole = predict("pairs.npz", new)
    assert np.mean(whole.predicted.values == new["class"].to_numpy()) > 0.9
    assert predict(model, 1000 * 2 ** own[:1]).equals(whole.isel(sample=[0]))

    rows = pd.DataFrame(printed_rows(model)).groupby(0)
    wins = np.zeros((len(new), 3))
    for _, pair in rows:
        is_higher = new[pair[3]].to_numpy() @ pair[7].to_numpy() > 0
        winners = np.where(is_higher, pair[5].iloc[0], pair[6].iloc[0])
        wins += winners[:, None] == np.array(model.classes)
    np.testing.assert_allclose(wins / len(rows), whole.score)


def test_the_grid_gives_it_the_values_as_read_whatever_the_steps(run):
    table = laboratory(0)
    table.iloc[::7, 3] = np.nan
    cube = run(
        table, label="class", selector="none", classifier="ktsp", preprocess=["none", "zscore"]
    )
    assert cube.accuracy.min() > 0.7
    np.testing.assert_array_equal(*opened(cube, "data").score.values)
