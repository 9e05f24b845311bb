"""Correlation-based feature selection, of Hall (1999)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridrun.arrays import Indices, Vector
from gridrun.core.method import Count
from gridrun.core.training import Training
from gridrun.selectors.base import SubsetSelector, best_first
from gridrun.selectors.multivariate.fcbf import add_predominant
from gridrun.selectors.statistics.bins import Binning, Bins
from gridrun.selectors.statistics.information import uncertainty_with

_LEAST_GAIN = 1e-5  # Weka's


class _Subset(NamedTuple):
    merit: float
    genes: tuple[int, ...]  # in the order added
    relevance: float  # summed over the genes
    redundancy: float  # summed over all ordered pairs, a gene with itself included
    links: Vector  # each candidate's summed uncertainty with all the genes but the last


@dataclass(frozen=True, kw_only=True)
class Cfs(Binning, SubsetSelector):
    """Searches for genes that are close to the class and far from each other.

    A subset's merit is ΣSU(gene, class) / √ΣSU(gene, gene), with SU the symmetric uncertainty. As
    in Weka, the search is forward and best first, ends after `patience` expansions without gain,
    and is followed by adding the `locally_predictive` genes.

    Interpreted: a gene that tells nothing about the class is never added, nor afterwards one that
    is just as close to a kept gene as to the class. At least one gene is kept.
    """

    cost = 30.0

    patience: Count = 5
    locally_predictive: bool = True

    def choose(self, candidates: Training) -> Indices:
        bins = self.discretise(candidates)
        relevance = uncertainty_with(bins, bins.label)
        relevant = np.flatnonzero(relevance)
        if len(relevant) == 0:
            return np.array([0])
        if len(relevant) < len(relevance):
            bins, relevance = self.discretise(candidates.genes(relevant)), relevance[relevant]
        genes = np.array(self._search(bins, relevance).genes or [0])
        if self.locally_predictive:
            genes = add_predominant(bins, relevance, genes, 0.0)
        return relevant[genes]

    def _search(self, bins: Bins, relevance: Vector) -> _Subset:
        best = _Subset(0.0, (), 0.0, 0.0, np.zeros(len(relevance)))
        frontier, expanded, stale = [best], list[set[int]](), 0
        while frontier and stale < self.patience:
            parent = frontier.pop(0)
            members = set(parent.genes)
            # Adding one of these would give a subset that an earlier expansion has made.
            repeats = [
                gene
                for other in expanded
                if len(other) == len(members) and len(other - members) == 1
                for gene in other - members
            ]
            expanded.append(members)
            children = self._children(parent, bins, relevance, repeats)
            stale += 1
            if children and children[0].merit > best.merit + _LEAST_GAIN:
                best, stale = children[0], 0
            frontier = sorted(frontier + children, key=lambda one: -one.merit)[: self.patience]
        return best

    def _children(
        self, parent: _Subset, bins: Bins, relevance: Vector, barred: list[int]
    ) -> list[_Subset]:
        """The best subsets with one more gene: as many as could still be expanded."""
        links = parent.links + (uncertainty_with(bins, parent.genes[-1]) if parent.genes else 0)
        relevances, redundancies = parent.relevance + relevance, parent.redundancy + 1 + 2 * links
        merits = relevances / np.sqrt(redundancies)
        merits[[*parent.genes, *barred]] = 0
        return [
            _Subset(
                merits[gene], (*parent.genes, gene), relevances[gene], redundancies[gene], links
            )
            for gene in best_first(merits, min(self.patience, len(merits))).tolist()
            if merits[gene] > 0
        ]
