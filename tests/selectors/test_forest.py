import numpy as np
from sklearn.ensemble import RandomForestClassifier

from gridrun.core.training import Training
from gridrun.selectors.plugin import as_selector
from tests.helpers import planted, real_data

SEEDS = range(3)


def assert_within_noise(ours, theirs):
    """Two runs from different sides differ no more than two from the same side."""
    noise = np.sqrt(np.var(theirs, axis=0, ddof=1).mean())
    assert np.sqrt((np.subtract(ours, theirs) ** 2).mean() / 2) < 1.4 * noise
    assert noise < np.std(theirs) / 2  # or else any scores would pass


def test_gini_importance_is_scikit_learns_before_normalising():
    X, y = real_data("khan")
    X = X[:, :100].copy()
    theirs = []
    for seed in SEEDS:
        forest = RandomForestClassifier(300, random_state=seed).fit(X, y)
        decreases = [tree.tree_.compute_feature_importances(normalize=False) for tree in forest]
        theirs.append(len(y) * np.mean(decreases, axis=0))
    selector = as_selector("rf_gini", n_trees=300)
    assert_within_noise([selector.score(Training.of(X, y, seed)) for seed in SEEDS], theirs)


def permutation_losses(X, y, seed):
    """Trees × genes: the out-of-bag accuracy that scikit-learn's trees lose to a permutation."""
    random = np.random.default_rng(seed)
    forest = RandomForestClassifier(300, random_state=seed).fit(X, y)
    losses = np.zeros((len(forest), X.shape[1]))
    for loss, tree, drawn in zip(losses, forest, forest.estimators_samples_, strict=True):
        unseen, truth = np.delete(X, drawn, axis=0).astype(np.float32), np.delete(y, drawn)
        accuracy = (tree.predict(unseen, check_input=False) == truth).mean()
        for gene in set(tree.tree_.feature) - {-2}:
            scrambled = unseen.copy()
            random.shuffle(scrambled[:, gene])
            loss[gene] = accuracy - (tree.predict(scrambled, check_input=False) == truth).mean()
    return losses


def test_permutation_importance_is_that_of_scikit_learns_trees():
    X, y = real_data("khan")
    X = X[:, :40].copy()
    losses = np.array([permutation_losses(X, y, seed) for seed in SEEDS])
    means, errors = losses.mean(axis=1), losses.std(axis=1) / np.sqrt(300)
    for scale, theirs in [(False, means), (True, means / errors)]:
        selector = as_selector("rf_permutation", n_trees=300, scale=scale)
        assert_within_noise([selector.score(Training.of(X, y, seed)) for seed in SEEDS], theirs)


def test_a_copy_neither_takes_from_its_original_nor_differs_from_it():
    train, selector = planted(), as_selector("rf_gini", n_trees=50)
    columns = np.append(np.arange(200), [199, 3])
    assert np.array_equal(selector.score(train.genes(columns)), selector.score(train)[columns])
