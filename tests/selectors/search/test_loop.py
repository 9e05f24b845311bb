from itertools import product

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import gridrun.selectors
from gridrun.core.errors import InputError
from gridrun.core.training import Training
from gridrun.selectors.base import select
from gridrun.selectors.plugin import as_selector
from gridrun.selectors.search.loop import Record, random_subsets, roulette
from tests.helpers import planted

RULES = ["gwo", "ga", "pso", "annealing", "bee_colony", "grasshopper", "black_hole", "mimaga"]
every_rule = pytest.mark.parametrize("name", RULES)


def search(name, **parameters):
    return as_selector(name, pool="anova", **parameters)


@every_rule
def test_finds_the_optimum_of_small_problems(name):
    selector, subsets = search(name, start="random"), np.array([*product([False, True], repeat=8)])
    found = 0
    for seed in range(10):
        train = planted(50, 8, 3, 4, shift=1.2, seed=seed)
        optimum = subsets[selector.fitness(train)(subsets).argmin()]
        found += selector.choose(train).tolist() == np.flatnonzero(optimum).tolist()
    assert found >= 8  # a search may stop at a local optimum now and then


@every_rule
def test_beats_random_search_at_an_equal_budget(name):
    selector, margins = search(name, start="random"), []
    for seed in range(4):
        fitness = selector.fitness(planted(60, 120, 2, 12, shift=0.8, seed=seed))
        random = np.random.default_rng(seed)
        blind = random_subsets(selector.population * (selector.iterations + 1), 120, random)
        margins.append(fitness(blind).min() - selector.minimise(fitness, 120, random).costs[0])
    assert np.mean(margins) > 0.01


@every_rule
@pytest.mark.parametrize("population", [1, 7])
def test_spends_its_budget_exactly_and_returns_the_best_seen(name, population):
    weights, seen = np.random.default_rng(0).normal(size=15) / 20, []

    def fitness(subsets):
        seen.extend(1 + subsets @ weights)
        return 1 + subsets @ weights

    selector = search(name, population=population, iterations=20)
    record = selector.minimise(fitness, 15, np.random.default_rng(0))
    assert len(seen) == population * 21
    assert 1 + record.best @ weights == pytest.approx(min(seen))


@every_rule
@pytest.mark.parametrize("counts", [(20, 20), (25, 2), (15, 15, 1), (12, 3, 9, 2)])
def test_keeps_only_a_gene_equal_to_the_label(name, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(0).integers(0, 3, (len(y), 30)) * 1000.0
    X[:, 3], X[:, 11], X[:, 17] = 7, y, y
    assert select(search(name, iterations=10), Training.of(X, y), 30).tolist() == [11]


@every_rule
def test_follows_the_seed(name):
    train, selector = planted(shift=0.5), search(name, start="random", iterations=5)
    first, again, other = (
        select(selector, Training.of(train.X, train.y, seed), 50).tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_passes_check_estimator():
    check_estimator(gridrun.selectors.GwoSelector(iterations=3), on_skip=None)


@pytest.mark.parametrize("parameter", [{"population": 10**6}, {"folds": 1}, {"max_rows": 10**5}])
def test_refuses_bad_parameters(parameter):
    with pytest.raises(InputError, match=next(iter(parameter))):
        search("gwo", **parameter)


def test_the_leaders_are_the_three_best_distinct_subsets():
    subsets = np.eye(5, dtype=bool)
    record = Record(subsets[:2], np.array([0.5, 0.2]))
    record.note(subsets[[1, 2, 3, 4]], np.array([0.2, 0.9, 0.1, 0.3]))
    assert record.leaders.argmax(axis=1).tolist() == [3, 1, 4]


def test_roulette_gives_each_member_its_share_of_the_wheel():
    picks = roulette(np.array([0.0, 1.0, 1.0]), np.array([0.0, 0.49, 0.51, 0.74, 0.76, 0.999]))
    assert picks.tolist() == [0, 0, 1, 1, 2, 2]
