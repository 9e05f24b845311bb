import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale

from gridrun.core.errors import InputError
from gridrun.core.training import Training
from gridrun.selectors.plugin import as_selector
from gridrun.selectors.search import fitness as fitness_module
from tests.helpers import planted, real_data


def fitness_of(train, **parameters):
    return as_selector("gwo", **parameters).fitness(train)


def some_subsets(count, n_genes, seed=0):
    random = np.random.default_rng(seed)
    return random.random((count, n_genes)) < random.uniform(0.2, 0.9, (count, 1))


def scikit_learn_costs(train, subsets, n_neighbors, splits, score=balanced_accuracy_score):
    X, model = minmax_scale(train.X), KNeighborsClassifier(n_neighbors)
    right = [score(train.y, cross_val_predict(model, X[:, s], train.y, cv=splits)) for s in subsets]
    return 0.99 * (1 - np.array(right)) + 0.01 * subsets.mean(axis=1)


@pytest.mark.parametrize(("n_classes", "n_neighbors"), [(2, 5), (2, 4), (4, 1), (4, 5)])
def test_agrees_with_scikit_learn(n_classes, n_neighbors):
    train, subsets = planted(70, 30, n_classes, shift=1.0, seed=3), some_subsets(8, 30)
    splits = StratifiedKFold(5, shuffle=True, random_state=3)
    expected = scikit_learn_costs(train, subsets, n_neighbors, splits)
    assert fitness_of(train, n_neighbors=n_neighbors)(subsets) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("data", ["khan_raw", "colon"])
def test_agrees_with_scikit_learn_on_raw_intensities(data):
    X, y = real_data(data)
    train, subsets = Training.of(X, y), some_subsets(5, X.shape[1])
    splits = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = scikit_learn_costs(train, subsets, 5, splits)
    assert fitness_of(train)(subsets) == pytest.approx(expected, abs=1e-8)


def test_the_error_is_balanced_unless_the_plain_one_is_asked_for():
    y, subsets = np.repeat([0, 1, 2], [45, 15, 8]), some_subsets(8, 30)
    train = Training.of(np.random.default_rng(0).normal(size=(68, 30)) + 0.4 * y[:, None], y)
    splits = StratifiedKFold(5, shuffle=True, random_state=0)
    balanced = scikit_learn_costs(train, subsets, 5, splits)
    plain = scikit_learn_costs(train, subsets, 5, splits, accuracy_score)
    assert (balanced > plain + 0.05).all()
    assert fitness_of(train)(subsets) == pytest.approx(balanced, abs=1e-8)
    assert fitness_of(train, class_weight=None)(subsets) == pytest.approx(plain, abs=1e-8)


def test_equally_near_rows_are_taken_in_order():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 3, (40, 6)).astype(float), random.integers(0, 2, 40)
    fitness = fitness_of(Training.of(X, y), size_weight=0, class_weight=None)
    distances = ((X[:, None] - X) ** 2).sum(axis=2)
    distances[fitness.folds[:, None] == fitness.folds] = np.inf
    votes = y[np.argsort(distances, kind="stable")[:, :5]].sum(axis=1)
    assert fitness(np.ones((1, 6), bool)) == pytest.approx(np.mean((votes > 2) != y), abs=1e-8)


def test_a_cost_does_not_depend_on_what_was_scored_before():
    train, random = planted(45, 60, shift=0.5), np.random.default_rng(0)
    walk = np.logical_xor.accumulate(random.random((40, 60)) < 0.05)
    alone = [fitness_of(train)(subset[None])[0] for subset in walk]
    assert fitness_of(train)(walk).tolist() == alone


def test_a_subset_is_scored_once(monkeypatch):
    scored, costs = [], fitness_module._costs
    monkeypatch.setattr(
        fitness_module, "_costs", lambda new, *rest: scored.append(len(new)) or costs(new, *rest)
    )
    fitness, subsets = fitness_of(planted()), some_subsets(4, 200)
    first = fitness(subsets[[0, 1, 0, 2]])
    assert fitness(subsets)[:3].tolist() == first[[0, 1, 3]].tolist()
    assert scored == [3, 1]


def test_twins_in_one_group_cannot_vouch_for_each_other():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 3)
    X = random.normal(size=(30, 20))[groups] + random.normal(0, 0.01, (90, 20))
    train, everything = Training.of(X, groups % 2, 0, groups), np.ones((1, 20), bool)
    fitness = fitness_of(train, n_neighbors=1)
    expected = scikit_learn_costs(train, everything, 1, PredefinedSplit(fitness.folds))
    assert fitness(everything) == pytest.approx(expected, abs=1e-8)
    assert expected > 0.3
    assert fitness_of(Training.of(X, groups % 2), n_neighbors=1)(everything) < 0.1


def test_one_group_is_refused():
    train = planted()
    with pytest.raises(InputError, match="two groups"):
        fitness_of(Training.of(train.X, train.y, 0, np.zeros(60, int)))


@pytest.mark.parametrize(
    ("counts", "n_neighbors", "error"),
    [((20, 2), 1, 0), ((20, 3), 3, 0), ((20, 20, 1), 5, 1 / 3), ((1, 1), 1, 1)],
)
def test_a_tiny_class_can_win_its_vote(counts, n_neighbors, error):
    y = np.repeat(np.arange(len(counts)), counts)
    fitness = fitness_of(Training.of(y[:, None].astype(float), y), size_weight=0)
    assert fitness.n_neighbors == n_neighbors
    assert fitness(np.ones((1, 1), bool)) == pytest.approx(error, abs=1e-8)


def test_the_earlier_of_two_copies_wins_and_nothing_is_worst():
    train = Training.of(np.array([[0.0, 0], [1, 1]]), np.array([0, 1]))
    first, second, both, neither = fitness_of(train)(np.array([[1, 0], [0, 1], [1, 1], [0, 0]]) > 0)
    assert first < second < both < neither


def test_tall_data_is_sampled_with_every_class():
    y = np.repeat([0, 1, 2], [15_000, 4_999, 1])
    train = Training.of(np.random.default_rng(0).normal(size=(20_000, 5)) + 9 * y[:, None], y)
    fitness_of(planted())(some_subsets(1, 200))  # compiles
    tracemalloc.start()
    fitness = fitness_of(train, size_weight=0)
    cost = fitness(np.ones((1, 5), bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.bincount(fitness.y).tolist() == [374, 125, 1]
    assert cost == pytest.approx(1 / 3, abs=1e-8)
    assert peak < 20e6
