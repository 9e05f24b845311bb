"""The loop that every search runs. Subclass `Search` and write `moves`."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from gridrun.arrays import Indices, Mask, Matrix, Vector
from gridrun.classifiers.weights import ClassWeight
from gridrun.core.method import Count, Folds, Fraction, Rule
from gridrun.core.training import Training
from gridrun.selectors.base import SubsetSelector
from gridrun.selectors.search.fitness import MAX_ROWS, Fitness

Moves = Generator[Mask, Vector, None]  # yields subsets × genes, and is sent their costs
Population = Annotated[int, Rule("a whole number from 1 to 1,000", lambda n: 1 <= n <= 1000)]
Rows = Annotated[
    int, Rule(f"a whole number from 10 to {MAX_ROWS:,}", lambda n: 10 <= n <= MAX_ROWS)
]


class Record:
    """The three best subsets so far, and the share of the budget spent."""

    def __init__(self, subsets: Mask, costs: Vector) -> None:
        self.progress = 0.0
        self.leaders, self.costs = subsets[:0], costs[:0]
        self.note(subsets, costs)

    @property
    def best(self) -> Mask:
        return self.leaders[0]

    def note(self, subsets: Mask, costs: Vector) -> None:
        if len(self.costs) == 3 and costs.min() >= self.costs[-1]:
            return
        # A subset that is seen again has the same cost, and so does not lead twice.
        distinct, first = np.unique(np.concatenate([self.costs, costs]), return_index=True)
        self.leaders, self.costs = np.concatenate([self.leaders, subsets])[first[:3]], distinct[:3]


@dataclass(frozen=True, kw_only=True)
class Search(SubsetSelector):
    """Scores `population × (iterations + 1)` subsets of the pool and keeps the best."""

    cost = 2000.0

    population: Population = 30
    iterations: Count = 100
    start: Literal["ranked", "random"] = "ranked"
    n_neighbors: Count = 5
    folds: Folds = 5
    size_weight: Fraction = 0.01
    max_rows: Rows = 500  # the fitness takes a stratified sample of more training rows than this
    class_weight: ClassWeight = "balanced"  # in the error; the neighbours vote unweighted

    def moves(
        self, subsets: Mask, costs: Vector, record: Record, random: np.random.Generator
    ) -> Moves:
        """The update rule: from the first population, propose subsets without end."""
        raise NotImplementedError

    def choose(self, candidates: Training) -> Indices:
        random = np.random.default_rng(candidates.seed)
        record = self.minimise(self.fitness(candidates), candidates.X.shape[1], random)
        return np.flatnonzero(record.best)

    def fitness(self, candidates: Training) -> Fitness:
        return Fitness(
            candidates,
            n_neighbors=self.n_neighbors,
            folds=self.folds,
            size_weight=self.size_weight,
            max_rows=self.max_rows,
            class_weight=self.class_weight,
        )

    def minimise(
        self, fitness: Callable[[Mask], Vector], n_genes: int, random: np.random.Generator
    ) -> Record:
        subsets = self._first_population(n_genes, random)
        costs = fitness(subsets)
        record = Record(subsets, costs)
        moves = self.moves(subsets, costs, record, random)
        budget, spent = self.population * self.iterations, 0
        subsets = next(moves)
        while True:
            subsets = subsets[: budget - spent]
            costs = fitness(subsets)
            record.note(subsets, costs)
            spent += len(subsets)
            if spent == budget:
                return record
            record.progress = spent / budget
            subsets = moves.send(costs)

    def _first_population(self, n_genes: int, random: np.random.Generator) -> Mask:
        """Random subsets, of which `ranked` replaces up to half by the pool's best 1, 2, 4, ..."""
        subsets = random_subsets(self.population, n_genes, random)
        if self.start == "ranked":
            sizes = np.unique(np.geomspace(1, n_genes, (self.population + 1) // 2).round())
            subsets[: len(sizes)] = np.arange(n_genes) < sizes[:, None]
        return subsets


def random_subsets(count: int, n_genes: int, random: np.random.Generator) -> Mask:
    """Subsets of about half the genes, none of them empty."""
    draws = random.random((count, n_genes))
    return (draws > 0.5) | (draws == draws.max(axis=1, keepdims=True))


def as_positions(subsets: Mask, random: np.random.Generator) -> Matrix:
    """Points from 0 to 1 for a continuous search, in which a gene is selected above 0.5."""
    return (subsets + random.random(subsets.shape)) / 2


def roulette(costs: Vector, draws: Vector) -> Indices:
    """A member for each uniform draw, picked with a chance in proportion to 1 / (1 + cost)."""
    wheel = np.cumsum(1 / (1 + costs))
    return np.searchsorted(wheel, draws * wheel[-1])
