"""The wrapper searches beside niapy's, from random starts, for the same number of evaluations."""

from functools import partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from gridrun.core.folds import stratified_folds
from gridrun.selectors.plugin import as_selector
from scripts.benchmarks.timing import Absent, Race, cpu_seconds, synthetic, time_selector

SHAPE = (62, 200)
PEERS = {  # our name: the goal, and niapy's class
    "gwo": (4, "basic.GreyWolfOptimizer"),
    "ga": (2, "basic.GeneticAlgorithm"),
    "pso": (2, "basic.ParticleSwarmAlgorithm"),
    "annealing": (2, "other.SimulatedAnnealing"),
    "bee_colony": (2, "basic.ArtificialBeeColonyAlgorithm"),
}


def numpy_fitness(X, y):
    """The same five-fold 5-NN cost for two classes, with one matrix product and no loop."""
    folds = stratified_folds(y, 5, np.random.RandomState(0))
    barrier = np.where(folds[:, None] == folds, np.inf, 0)
    genes = np.ascontiguousarray(X.T)

    def cost(position):
        chosen = genes[position > 0.5]
        if not len(chosen):
            return 1.0
        gram = chosen.T @ chosen
        nearest = np.argpartition(gram.diagonal() - 2 * gram + barrier, 4, axis=1)[:, :5]
        mistakes = np.count_nonzero((y[nearest].sum(axis=1) > 2) != y)
        return 0.99 * mistakes / len(y) + 0.01 * len(chosen) / len(genes)

    return cost


def time_niapy(name, X, y):
    try:
        from niapy.problems import Problem
        from niapy.task import Task
    except ImportError as error:
        raise Absent("niapy") from error

    class Selection(Problem):
        _evaluate = staticmethod(numpy_fitness(X, y))

    ours = as_selector(name, pool="anova")
    family, _, kind = PEERS[name][1].partition(".")
    algorithm = getattr(import_module(f"niapy.algorithms.{family}"), kind)
    size = {} if name == "annealing" else {"population_size": ours.population}
    budget = ours.population * (ours.iterations + 1)

    def search():
        task = Task(Selection(X.shape[1], lower=0, upper=1), max_evals=budget)
        algorithm(seed=0, **size).run(task)
        if task.evals != budget:
            raise RuntimeError(f"niapy made {task.evals} evaluations of {budget}")

    return cpu_seconds(search)


def races():
    try:
        peer = f"niapy {version('niapy')} with a NumPy fitness"
    except PackageNotFoundError:
        peer = "niapy"
    X, y = synthetic(*SHAPE)
    for name, (goal, _) in PEERS.items():
        ours = partial(time_selector, name, X, y, SHAPE[1], pool="anova", start="random")
        yield Race(name, SHAPE, goal, ours, {peer: partial(time_niapy, name, X, y)})
