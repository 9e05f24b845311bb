import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from gridrun.classifiers.plugin import as_classifier
from gridrun.classifiers.trees import draw, grow
from gridrun.core.training import Training
from tests.helpers import planted, real_data


def bootstrap_weights(n_samples, seed):
    state, weights = seed, np.zeros(n_samples)
    for _ in range(n_samples):
        state, row = draw(np.uint64(state), n_samples)
        weights[row] += 1
    return weights


@pytest.mark.parametrize(("n_samples", "n_classes"), [(40, 2), (300, 4), (5000, 3)])
@pytest.mark.parametrize("decimals", [0, 3])
def test_a_tree_is_scikit_learns_on_the_same_bootstrap_sample(n_samples, n_classes, decimals):
    train = planted(n_samples, 6, n_classes, shift=1.0, seed=3)
    X, weights = train.X.round(decimals), bootstrap_weights(n_samples, 3)
    trees = grow(Training.of(X, train.y, 3), n_trees=1, n_tried=6)
    oracle = DecisionTreeClassifier(random_state=0).fit(X, train.y, sample_weight=weights).tree_

    assert np.array_equal(trees.out_of_bag[0], weights == 0)
    assert trees.genes[0] == oracle.feature[0]
    assert trees.thresholds[0] == pytest.approx(oracle.threshold[0])
    # Deeper nodes may break ties another way, but grown out, the trees remove the same impurity.
    removed = oracle.compute_feature_importances(normalize=False).sum() * n_samples
    assert trees.gini_decrease.sum() == pytest.approx(removed)


@pytest.mark.parametrize(
    ("name", "data", "n_genes", "max_features"),
    [
        ("rf", "khan_raw", 2000, "sqrt"),
        ("rf", "khan", 30, "sqrt"),
        ("bagging", "khan_raw", 60, None),
    ],
)
def test_votes_and_error_differ_from_scikit_learns_as_seeds_do(name, data, n_genes, max_features):
    X, y = real_data(data)
    X, known, test = X[::2, :n_genes].copy(), y[::2], X[1::2, :n_genes].copy()
    forest = as_classifier(name, n_trees=200)
    ours = np.array(
        [forest.classify(Training.of(X, known, seed), test).scores for seed in range(4)]
    )
    oracle = RandomForestClassifier(200, max_features=max_features)
    theirs = np.array(
        [oracle.set_params(random_state=s).fit(X, known).predict_proba(test) for s in range(4)]
    )

    noise = np.sqrt(theirs.var(axis=0, ddof=1).mean())
    assert np.sqrt(((ours - theirs) ** 2).mean() / 2) < 1.25 * noise
    errors = [(votes.argmax(axis=2) != y[1::2]).mean() for votes in (ours, theirs)]
    assert errors[0] == pytest.approx(errors[1], abs=0.05)


def test_only_the_seed_changes_the_votes():
    train, forest = planted(), as_classifier("rf", n_trees=50)
    first, again, other = (
        forest.classify(Training.of(train.X, train.y, seed), train.X).scores for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_constant_genes_do_not_stop_a_tree():
    y = np.arange(20) % 2
    X = np.column_stack([np.ones((20, 99)), y])
    assert (
        as_classifier("rf").classify(Training.of(X, y), X).scores[np.arange(20), y] > 0.99
    ).all()


def test_neighbouring_floats_are_told_apart():
    y = np.arange(20) % 2
    X = 1 + np.finfo(float).eps * (1 + y[:, None])
    assert np.array_equal(as_classifier("rf").classify(Training.of(X, y), X).labels, y)
